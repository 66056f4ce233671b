package org.itapi.tools.perf;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.itapi.Access;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.tools.support.CommandFailure;

/**
 * One side's memory: a page for the server's report, a source and a sink. Every operation uses the same source and
 * sink, as in ucx_perftest, and both sides have the same layout.
 */
final class Buffers implements AutoCloseable {
    private static final int PAGE = 4096;

    static final long REPORT = 0;
    static final long SOURCE = PAGE;

    /** The seed of the pattern in the server's source, which never changes. */
    static final long SERVER_SEED = 0;

    final LocalMemoryRegion region;
    final MemorySegment segment;
    final long sink;
    private final int size;
    private final Arena arena = Arena.ofShared();

    Buffers(ProtectionZone zone, Plan plan) {
        size = plan.size();
        long pages = Math.ceilDiv((long) size, PAGE) * PAGE;
        sink = SOURCE + pages;
        MemoryOptions options = plan.workload() == Workload.ATOMIC_LAT
                ? MemoryOptions.of(Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC)
                : MemoryOptions.of(Access.REMOTE_READ, Access.REMOTE_WRITE);
        try {
            region = plan.registered()
                    ? zone.register(arena.allocate(sink + pages, PAGE), options)
                    : zone.allocate(sink + pages, options);
        } catch (OutOfMemoryError e) {
            throw new CommandFailure("Cannot allocate %d bytes. Use a smaller --size.".formatted(sink + pages), e);
        } catch (ItException e) {
            arena.close();
            throw e;
        }
        segment = region.segment();
        segment.fill((byte) 0);
        fillSource(SERVER_SEED);
    }

    /** Writes a pattern that has no zero, and differs in every byte from that of the previous seed. */
    void fillSource(long seed) {
        for (int i = 0; i < size; i++) {
            segment.set(ValueLayout.JAVA_BYTE, SOURCE + i, pattern(seed, i));
        }
    }

    void clearSink() {
        segment.asSlice(sink, size).fill((byte) 0);
    }

    /** Checks the first bytes of the sink against a pattern. */
    void checkSink(long seed, int length, String whose) {
        for (int i = 0; i < length; i++) {
            byte found = segment.get(ValueLayout.JAVA_BYTE, sink + i);
            if (found != pattern(seed, i)) {
                throw new CommandFailure("Data mismatch: byte %d of %d that the %s got is 0x%02x, not 0x%02x."
                        .formatted(i, size, whose, found, pattern(seed, i)));
            }
        }
    }

    /** Sets the source's last byte, by which the peer of a write-lat test sees the Write arrive. */
    void setFlag(byte flag) {
        segment.set(ValueLayout.JAVA_BYTE, SOURCE + size - 1, flag);
    }

    /** Returns the sink's last byte. */
    byte flag() {
        region.refreshFromMemory();
        return segment.get(ValueLayout.JAVA_BYTE, sink + size - 1);
    }

    /** Counts from 1 to 127 and round again, leaving out the 0 of a cleared sink. */
    static byte nextFlag(byte flag) {
        return (byte) (flag == Byte.MAX_VALUE ? 1 : flag + 1);
    }

    private static byte pattern(long seed, int index) {
        return (byte) (1 + (seed + ((index * 0x9E3779B9) >>> 8)) % 255);
    }

    @Override
    public void close() {
        region.close();
        arena.close();
    }
}
