package org.itapi.it.roce;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.FlushMode;
import org.itapi.LocalMemoryRegion;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;

/** The roce end of {@code lab/placement-peer.c}. Takes that program's address and port. */
final class PlacementRun {
    private PlacementRun() {}

    public static void main(String[] arguments) {
        try (var node = new Node("roce")) {
            node.adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withPlacement());
            LocalMemoryRegion memory = node.zone.allocate(64, Access.REMOTE_ATOMIC_WRITE);
            memory.segment().setString(8, "flushed");
            RemoteBuffer own = memory.remoteBuffer();
            Endpoint endpoint = node.endpoint(Node.patient());
            endpoint.connect(
                    new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1])),
                    ConnectOptions.defaults()
                            .withTimeout(Node.WAIT)
                            .withPrivateData(ByteBuffer.allocate(12)
                                    .putLong(own.address())
                                    .putInt(own.key())
                                    .array()));
            ByteBuffer grant = ByteBuffer.wrap(
                    node.expect(ConnectionEvent.Kind.ESTABLISHED).privateData());
            RemoteBuffer theirs = RemoteBuffer.of(grant.getInt(8), grant.getLong(0), 64);

            endpoint.postWrite(memory.slice(8, 8), theirs.slice(8, 8), 0);
            endpoint.postFlush(theirs, FlushMode.VISIBLE, 1);
            endpoint.postAtomicWrite(theirs.slice(0, 8), 0x0102030405060708L, 2);
            endpoint.postFlush(theirs.slice(0, 8), FlushMode.VISIBLE, 3);
            for (int cookie = 0; cookie < 4; cookie++) {
                assertEquals(cookie, node.completions.take(Node.WAIT).orThrow().cookie());
            }
            Deadline.await(
                    "rxe's atomic write", () -> memory.segment().get(ValueLayout.JAVA_LONG, 0) == 0x1112131415161718L);

            // The region is ordinary memory, which grants no durable flush.
            endpoint.postFlush(theirs, FlushMode.DURABLE, 4);
            assertEquals(
                    Status.ACCESS_VIOLATION, node.completions.take(Node.WAIT).status());
            System.out.println("roce: flush and atomic write work");
        }
    }
}
