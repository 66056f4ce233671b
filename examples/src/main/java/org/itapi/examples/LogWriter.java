package org.itapi.examples;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.FlushMode;
import org.itapi.Handle;
import org.itapi.HashAlgorithm;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;

/**
 * Appends records to a {@link LogReplica}, each in one round trip, with no help from the replica's application.
 * Arguments: ADAPTER HOST PORT RECORD... For one thread.
 */
public final class LogWriter implements AutoCloseable {
    private static final int LONGEST_RECORD = 1 << 16;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final HashAlgorithm HASH = HashAlgorithm.CRC32C;

    private final ProtectionZone zone;
    private final EventDispatcher<ConnectionEvent> connections;
    private final CompletionDispatcher completions;
    private final Endpoint endpoint;
    private final LocalMemoryRegion memory;
    private final RemoteBuffer log;
    private long committed;

    /** Connects, and learns where the log ends. */
    public LogWriter(InterfaceAdapter adapter, InetSocketAddress replica) {
        adapter.peers()
                .put(
                        PeerMatch.address(replica.getAddress()),
                        PeerAttributes.defaults().withPlacement());
        zone = adapter.createProtectionZone();
        connections = adapter.createConnectionDispatcher(16);
        completions = adapter.createCompletionDispatcher(16);
        try {
            memory = zone.allocate(HASH.length() + Integer.BYTES + LONGEST_RECORD);
            endpoint = zone.createEndpoint(completions, connections);
            endpoint.connect(replica, ConnectOptions.defaults().withTimeout(TIMEOUT));
            byte[] welcome = connections.take(TIMEOUT.multipliedBy(2)).orThrow().privateData();
            log = RemoteBuffer.fromBytes(welcome);
            committed = ByteBuffer.wrap(welcome).getLong(RemoteBuffer.BYTES);
        } catch (RuntimeException e) {
            List.of(zone, connections, completions).forEach(Handle::close);
            throw e;
        }
    }

    public static void main(String[] args) {
        if (args.length < 4) {
            System.err.println("Usage: LogWriter ADAPTER HOST PORT RECORD..., such as: iwarp 127.0.0.1 7471 one two");
            System.exit(2);
        }
        try (var adapter = InterfaceAdapter.open(args[0]);
                var writer = new LogWriter(adapter, new InetSocketAddress(args[1], Integer.parseInt(args[2])))) {
            for (String record : Arrays.copyOfRange(args, 3, args.length)) {
                System.out.println("Committed through byte " + writer.append(record.getBytes(StandardCharsets.UTF_8)));
            }
        }
    }

    /**
     * Returns the new commit pointer, once it and the record are on the replica's storage.
     *
     * @throws ItException with the cause, if the connection broke. The record is then committed whole or not at all,
     *     and a new writer is told where the log ends.
     */
    public long append(byte[] record) {
        long size = Integer.BYTES + (long) record.length;
        long room = Math.min(LONGEST_RECORD, log.length() - LogReplica.RECORDS - committed - Integer.BYTES);
        if (record.length > room) {
            throw new IllegalArgumentException(
                    "The record has %d bytes, but there is room for %d. Split it, or start a new log."
                            .formatted(record.length, Math.max(0, room)));
        }
        LocalBuffer hash = memory.slice(0, HASH.length());
        LocalBuffer entry = memory.slice(HASH.length(), size);
        entry.segment().asByteBuffer().putInt(record.length).put(record);
        hash.segment().asByteBuffer().put(HASH.hash(entry.segment()));
        RemoteBuffer place = log.slice(LogReplica.RECORDS + committed, size);
        RemoteBuffer pointer = log.slice(0, Long.BYTES);

        // tag::append[]
        // The replica takes these in order and stops at a failure, so the pointer passes only what is safe and right.
        PostFlags chained = PostFlags.UNSIGNALLED.with(PostFlags.MORE);
        endpoint.postWrite(entry, place, 1, chained);
        endpoint.postFlush(place, FlushMode.DURABLE, 2, chained);
        endpoint.postVerifyCheck(hash, place, 3, chained);
        endpoint.postAtomicWrite(pointer, committed + size, 4, chained);
        endpoint.postFlush(pointer, FlushMode.DURABLE, 5);
        // end::append[]
        try {
            Completion completion = completions.take(TIMEOUT);
            if (!completion.isSuccess()) {
                // An operation may say only that it was flushed. The connection's last event has the cause.
                connections.take(TIMEOUT).orThrow();
                completion.orThrow();
            }
        } catch (ItException e) {
            endpoint.close(); // After a timeout the operations are still posted, and must not meet the next record's.
            throw e;
        }
        committed += size;
        return committed;
    }

    @Override
    public void close() {
        if (endpoint.isOpen()) {
            endpoint.disconnect();
            connections.await(TIMEOUT);
        }
        List.of(zone, connections, completions).forEach(Handle::close);
    }
}
