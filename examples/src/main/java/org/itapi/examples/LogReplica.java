package org.itapi.examples;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.itapi.Access;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.HashAlgorithm;
import org.itapi.InterfaceAdapter;
import org.itapi.Listener;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.RemoteBuffer;

/**
 * Keeps a copy of a log in a file, which a {@link LogWriter} appends to while this program sleeps. Arguments: ADAPTER
 * HOST PORT FILE WRITER-HOST.
 *
 * <p>The file starts with the commit pointer: the number of bytes of records that count, as a long in this host's byte
 * order. Each record is a big-endian int, its length, and then its bytes. What lies beyond the pointer means nothing.
 */
public final class LogReplica {
    /** Where the records start. The pointer has a page to itself, so that forcing it rewrites no record. */
    static final long RECORDS = 4096;

    private static final long FILE_SIZE = 16 << 20;
    private static final Duration FOREVER = Duration.ofDays(36_500);

    private final LocalMemoryRegion log;
    private final EventDispatcher<ConnectionRequest> requests;
    private final EventDispatcher<ConnectionEvent> connections;
    private final CompletionDispatcher completions;
    private final Listener listener;

    /** Opens or creates the file, and listens for one host's writers. It all closes with the adapter. */
    public LogReplica(InterfaceAdapter adapter, InetSocketAddress address, Path file, InetAddress writer) {
        // tag::replica[]
        adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withAdmission(PeerAttributes.Admission.DENY));
        adapter.peers().put(PeerMatch.address(writer), PeerAttributes.defaults().withPlacement());
        var rights = MemoryOptions.of(
                        Access.REMOTE_WRITE,
                        Access.REMOTE_DURABLE_FLUSH,
                        Access.REMOTE_VERIFY,
                        Access.REMOTE_ATOMIC_WRITE)
                .withHash(HashAlgorithm.CRC32C);
        log = adapter.createProtectionZone().map(file, 0, FILE_SIZE, FileChannel.MapMode.READ_WRITE, rights);
        // end::replica[]
        requests = adapter.createRequestDispatcher(16);
        connections = adapter.createConnectionDispatcher(16);
        completions = adapter.createCompletionDispatcher(16);
        listener = adapter.listen(address, requests);
    }

    public static void main(String[] args) {
        if (args.length != 5) {
            System.err.println(
                    "Usage: LogReplica ADAPTER HOST PORT FILE WRITER-HOST, such as: iwarp 127.0.0.1 7471 copy.log 127.0.0.1");
            System.exit(2);
        }
        try (var adapter = InterfaceAdapter.open(args[0])) {
            var address = new InetSocketAddress(args[1], Integer.parseInt(args[2]));
            var writer = new InetSocketAddress(args[4], 0).getAddress();
            var replica = new LogReplica(
                    adapter, address, Path.of(args[3]), Objects.requireNonNull(writer, "Unknown writer host"));
            System.out.println("Listening on port " + replica.address().getPort());
            while (true) {
                System.out.println(
                        "The writer left: " + replica.serveOneWriter().status());
            }
        }
    }

    /** Returns where writers connect. */
    public InetSocketAddress address() {
        return listener.address();
    }

    /** Tells the next writer where the log ends, and returns how its connection ended. Other writers wait meanwhile. */
    public ConnectionEvent serveOneWriter() {
        ConnectionRequest request = requests.take(FOREVER);
        try (var endpoint = log.zone().createEndpoint(completions, connections)) {
            request.accept(
                    endpoint,
                    ByteBuffer.allocate(RemoteBuffer.BYTES + Long.BYTES)
                            .put(log.remoteBuffer().toBytes())
                            .putLong(log.segment().get(ValueLayout.JAVA_LONG, 0))
                            .array());
            ConnectionEvent event;
            do {
                event = connections.take(FOREVER);
            } while (!event.isTerminal());
            return event;
        }
    }

    /** Reads the committed records of a replica's file, as recovery would. */
    public static List<byte[]> records(Path file) throws IOException {
        try (var channel = FileChannel.open(file);
                var arena = Arena.ofConfined()) {
            MemorySegment all = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
            ByteBuffer committed =
                    all.asSlice(RECORDS, all.get(ValueLayout.JAVA_LONG, 0)).asByteBuffer();
            var records = new ArrayList<byte[]>();
            while (committed.hasRemaining()) {
                byte[] record = new byte[committed.getInt()];
                committed.get(record);
                records.add(record);
            }
            return records;
        }
    }
}
