package org.itapi.examples;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.itapi.Access;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.RdmaSocket;
import org.itapi.sockets.RdmaSockets;

/**
 * Data that comes and goes while peers read it. The server replaces its snapshot a hundred times a second, and clients fetch
 * the latest by one-sided Reads. A key stays valid from a client's request until it gives the snapshot back.
 */
public final class Snapshots {
    private static final Duration LOAN = Duration.ofSeconds(30);

    /** Memory that is freed when the server and its last borrower have let go. */
    private static final class Snapshot {
        final Arena arena = Arena.ofShared();
        final MemorySegment memory;
        final AtomicInteger holders = new AtomicInteger(1);

        /** Its size and each of its bytes follow from its version, so that a client can check them. */
        Snapshot(byte version) {
            memory = arena.allocate(sizeOf(version)).fill(version);
        }

        void release() {
            if (holders.decrementAndGet() == 0) {
                arena.close();
            }
        }
    }

    private Snapshot latest = new Snapshot((byte) 0);

    private Snapshots() {}

    public static void main(String[] args) {
        Program.run(
                args,
                "  Snapshots serve ADAPTER HOST PORT\n  Snapshots fetch ADAPTER HOST PORT VERSIONS",
                Map.of("serve", (rdma, address, _) -> new Snapshots().serve(rdma, address), "fetch", Snapshots::fetch));
    }

    private static int sizeOf(byte version) {
        return 100_000 + 1000 * Byte.toUnsignedInt(version);
    }

    private void serve(RdmaSockets rdma, InetSocketAddress address) throws IOException {
        Thread.startVirtualThread(() -> {
            for (byte version = 1; ; version++) {
                LockSupport.parkNanos(10_000_000);
                replace(new Snapshot(version)).release();
            }
        });
        Program.serve(rdma, address, socket -> {
            while (socket.getInputStream().read() >= 0) {
                lend(socket);
            }
        });
    }

    private synchronized Snapshot replace(Snapshot next) {
        Snapshot old = latest;
        latest = next;
        return old;
    }

    private synchronized Snapshot holdLatest() {
        latest.holders.incrementAndGet();
        return latest;
    }

    private void lend(RdmaSocket socket) throws IOException {
        Snapshot snapshot = holdLatest();
        try (var region = socket.expose(snapshot.memory, Access.REMOTE_READ)) {
            socket.getOutputStream().write(region.remoteBuffer().toBytes());
            socket.setSoTimeout((int) LOAN.toMillis());
            socket.getInputStream().read(); // The client is done, or gone.
            socket.setSoTimeout(0);
        } finally {
            snapshot.release();
        }
    }

    private static void fetch(RdmaSockets rdma, InetSocketAddress address, List<String> rest)
            throws IOException, InterruptedException, ExecutionException {
        Program.require(rest.size() == 1);
        int versions = Integer.parseInt(rest.getFirst());
        try (RdmaSocket socket = Program.connect(rdma, address)) {
            for (int seen = 0, last = -1; seen < versions; ) {
                byte[] bytes = borrow(socket);
                byte[] expected = new byte[sizeOf(bytes[0])];
                Arrays.fill(expected, bytes[0]);
                if (!Arrays.equals(expected, bytes)) {
                    throw new IOException("A snapshot changed while it was lent.");
                }
                seen += bytes.length == last ? 0 : 1;
                last = bytes.length;
            }
        }
        System.out.println(versions + " versions fetched whole");
    }

    private static byte[] borrow(RdmaSocket socket) throws IOException, InterruptedException, ExecutionException {
        socket.getOutputStream().write('?');
        var remote = RemoteBuffer.fromBytes(socket.getInputStream().readNBytes(RemoteBuffer.BYTES));
        byte[] bytes = new byte[Math.toIntExact(remote.length())];
        socket.readRemote(remote, ByteBuffer.wrap(bytes)).get();
        socket.getOutputStream().write('!');
        return bytes;
    }
}
