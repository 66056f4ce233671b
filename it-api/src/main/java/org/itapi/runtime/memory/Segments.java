package org.itapi.runtime.memory;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.EnumSet;
import java.util.concurrent.locks.LockSupport;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Log;
import org.itapi.runtime.handle.Ranges;
import org.itapi.runtime.jvm.Daemons;

/** Where a region's memory comes from, and which memory will do. */
public final class Segments {
    private static final Thread OTHER_THREAD = Daemons.virtual("itapi-probe").newThread(() -> {});

    private Segments() {}

    static void requireShareable(MemorySegment segment) {
        if (!segment.isNative()) {
            throw Errors.of(
                    Status.UNSUITABLE_MEMORY,
                    "These %d bytes are on the Java heap, where the collector moves them. Use ProtectionZone.allocate, Arena.ofShared() or a direct buffer.",
                    segment.byteSize());
        }
        if (!segment.isAccessibleBy(OTHER_THREAD)) {
            throw Errors.of(
                    Status.UNSUITABLE_MEMORY,
                    "These %d bytes are confined to one thread, but any thread may carry out an operation. Use Arena.ofShared() or ProtectionZone.allocate.",
                    segment.byteSize());
        }
        requireAlive(segment);
    }

    static void requireAlive(MemorySegment segment) {
        if (!segment.scope().isAlive()) {
            throw Errors.of(
                    Status.CLOSED,
                    "The arena of these %d bytes is closed. Keep it open until the region is closed.",
                    segment.byteSize());
        }
    }

    public static MemorySegment map(Path file, long offset, long length, FileChannel.MapMode mode, Arena arena) {
        boolean grows = mode.equals(FileChannel.MapMode.READ_WRITE);
        var options = EnumSet.of(StandardOpenOption.READ);
        if (!mode.equals(FileChannel.MapMode.READ_ONLY)) {
            options.add(StandardOpenOption.WRITE);
        }
        if (grows) {
            options.add(StandardOpenOption.CREATE);
        }
        // A set flag would close the channel, though nothing here waits.
        boolean interrupted = Thread.interrupted();
        try (FileChannel channel = FileChannel.open(file, options)) {
            if (!grows) {
                Ranges.check("file", offset, length, channel.size());
            }
            return channel.map(mode, offset, length, arena);
        } catch (ClosedByInterruptException e) {
            throw new ItException(
                    Status.INTERRUPTED,
                    "The thread was interrupted while it mapped %s. Map it again.".formatted(file),
                    e);
        } catch (IOException | UnsupportedOperationException e) {
            throw new ItException(
                    e instanceof java.nio.file.AccessDeniedException ? Status.PERMISSION_DENIED : Status.STORAGE_ERROR,
                    "Cannot map %d bytes at offset %d of %s (%s). Check the path, its permissions and the free space."
                            .formatted(length, offset, file, e),
                    e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Frees a zone's memory. The application may have it in a channel's read or write just now. */
    static void free(Arena arena) {
        for (int tries = 0; ; tries++) {
            try {
                arena.close();
                return;
            } catch (IllegalStateException e) {
                if (tries == 1000) {
                    Log.LOG.log(
                            System.Logger.Level.WARNING,
                            "A closed region's memory is still in an I/O call, and stays allocated",
                            e);
                    return;
                }
                LockSupport.parkNanos(100_000);
            }
        }
    }
}
