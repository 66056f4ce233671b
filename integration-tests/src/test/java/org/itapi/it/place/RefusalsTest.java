package org.itapi.it.place;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Counter;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalBuffer;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Node;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each refusal of the peer table has its own cause and moves no byte, although the peer holds a good key. */
class RefusalsTest {
    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource({
        "shm, SUCCESS",
        "shm, ADDRESS_DENIED",
        "shm, ACCESS_KEY_MISMATCH",
        "shm, OPERATION_NOT_ALLOWED",
        "iwarp, SUCCESS",
        "iwarp, ADDRESS_DENIED",
        "iwarp, OPERATION_NOT_ALLOWED"
    })
    void onlyAnAllowedWriteMovesBytes(String name, Status refusal) {
        assumeTrue(!name.equals("shm") || OS.LINUX.isCurrentOs(), "shm needs Linux.");
        try (var server = InterfaceAdapter.open(name);
                var client = InterfaceAdapter.open(name)) {
            PeerAttributes plain = PeerAttributes.defaults();
            server.peers()
                    .put(
                            PeerMatch.address(Node.LOOPBACK),
                            switch (refusal) {
                                case ADDRESS_DENIED -> plain.withAdmission(Admission.DENY);
                                case ACCESS_KEY_MISMATCH -> plain.withAccessKey(7);
                                case OPERATION_NOT_ALLOWED -> plain.withOperations(Operation.READ);
                                default -> plain;
                            });
            var zone = server.createProtectionZone();
            var target = zone.allocate(8, Access.REMOTE_READ, Access.REMOTE_WRITE);
            var endpoint =
                    zone.createEndpoint(server.createCompletionDispatcher(4), server.createConnectionDispatcher(4));
            var requests = server.createRequestDispatcher(4);
            requests.attachCallback(request -> request.accept(endpoint));
            var address = server.listen(new InetSocketAddress(Node.LOOPBACK, 0), requests)
                    .address();

            assertEquals(refusal, write(client, address, target.remoteBuffer()));
            assertEquals(refusal == Status.SUCCESS ? -1 : 0, target.segment().get(ValueLayout.JAVA_LONG, 0));
            boolean turnedAway = refusal == Status.ADDRESS_DENIED || refusal == Status.ACCESS_KEY_MISMATCH;
            assertEquals(turnedAway ? 1 : 0, server.statistics().count(Counter.DENIED_PEERS));
        }
    }

    private static Status write(InterfaceAdapter adapter, InetSocketAddress server, RemoteBuffer target) {
        var zone = adapter.createProtectionZone();
        var completions = adapter.createCompletionDispatcher(4);
        var connections = adapter.createConnectionDispatcher(4);
        LocalBuffer ones = zone.allocate(8).slice(0, 8);
        ones.segment().fill((byte) -1);
        var endpoint = zone.createEndpoint(completions, connections);
        endpoint.connect(server, ConnectOptions.defaults().withTimeout(Node.WAIT));
        ConnectionEvent outcome = connections.take(Node.WAIT);
        if (outcome.isTerminal()) {
            return outcome.status();
        }
        endpoint.postWrite(ones, target, 1, PostFlags.UNSIGNALLED);
        endpoint.postRead(ones, target, 2);
        return completions.take(Node.WAIT).isSuccess()
                ? Status.SUCCESS
                : connections.take(Node.WAIT).status();
    }
}
