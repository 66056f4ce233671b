package org.itapi.examples;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.itapi.Access;
import org.itapi.Counter;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LatencyDomain;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.PeerTable;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;

/** Changes a server's peer table while it runs, and prints what a client on this host meets. Argument: ADAPTER. */
public final class PeerTableTour {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final InetAddress HOST = InetAddress.getLoopbackAddress();

    private PeerTableTour() {}

    public static void main(String[] args) {
        if (args.length != 1) {
            System.err.println("Usage: PeerTableTour ADAPTER, such as: iwarp");
            System.exit(2);
        }
        try (var server = InterfaceAdapter.open(args[0]);
                var client = InterfaceAdapter.open(args[0])) {
            var zone = server.createProtectionZone();
            var memory = zone.allocate(4096, Access.REMOTE_READ, Access.REMOTE_WRITE);
            var completions = server.createCompletionDispatcher(16);
            var connections = server.createConnectionDispatcher(16);
            var requests = server.createRequestDispatcher(16);
            requests.attachCallback(request -> request.accept(
                    zone.createEndpoint(completions, connections),
                    memory.remoteBuffer().toBytes()));
            var address =
                    server.listen(new InetSocketAddress(HOST, 0), requests).address();
            PeerTable peers = server.peers();

            peers.put(PeerMatch.any(), PeerAttributes.defaults().withAdmission(PeerAttributes.Admission.DENY));
            System.out.println("Everyone denied: " + tryToWrite(client, address));
            System.out.println("Peers turned away: " + server.statistics().count(Counter.DENIED_PEERS));

            // The key grants a Write, but the table does not.
            peers.put(PeerMatch.prefix(HOST, 8), PeerAttributes.defaults().withOperations(Operation.READ));
            System.out.println("This network may read: " + tryToWrite(client, address));

            // The longest prefix wins.
            peers.put(PeerMatch.address(HOST), PeerAttributes.defaults().withLatencyDomain(LatencyDomain.WIDE));
            System.out.println("This host may write: " + tryToWrite(client, address));

            try {
                peers.put(PeerMatch.address(HOST), PeerAttributes.defaults().withAccessKey(7));
                System.out.println("An access key that the client lacks: " + tryToWrite(client, address));
            } catch (ItException e) {
                System.out.println("An access key on this adapter: " + e.status());
            }
        }
    }

    private static Status tryToWrite(InterfaceAdapter adapter, InetSocketAddress server) {
        try (var zone = adapter.createProtectionZone();
                var completions = adapter.createCompletionDispatcher(16);
                var connections = adapter.createConnectionDispatcher(16)) {
            var memory = zone.allocate(8, Access.REMOTE_WRITE);
            var endpoint = zone.createEndpoint(completions, connections);
            endpoint.connect(server);
            var target =
                    RemoteBuffer.fromBytes(connections.take(TIMEOUT).orThrow().privateData());
            // A Write's completion says only that its buffer is free. The Read behind it shows that it was taken.
            endpoint.postWrite(memory.slice(0, 8), target, 1, PostFlags.UNSIGNALLED);
            endpoint.postRead(memory.slice(0, 8), target, 2);
            return completions.take(TIMEOUT).isSuccess()
                    ? Status.SUCCESS
                    : connections.take(TIMEOUT).status();
        } catch (ItException e) {
            return e.status();
        }
    }
}
