package org.itapi.storage;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.storage.engine.Disk;

/** The application's device as the protocols see it: in blocks, and with its exceptions logged. */
final class ReportingDisk implements Disk {
    private interface Call {
        void run() throws IOException;
    }

    private static final System.Logger LOG = System.getLogger("org.itapi.storage");

    private final BlockDevice device;
    private final String name;
    private final long blocks;
    private final boolean readOnly;
    private final AtomicLong failures = new AtomicLong();

    ReportingDisk(BlockDevice device, String name) {
        long size = device.size();
        if (size <= 0 || size % BLOCK != 0) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "A disk cannot have %d bytes. Give it a positive multiple of %d.".formatted(size, BLOCK));
        }
        this.device = device;
        this.name = name;
        blocks = size / BLOCK;
        readOnly = device.isReadOnly();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public long blocks() {
        return blocks;
    }

    @Override
    public boolean isReadOnly() {
        return readOnly;
    }

    @Override
    public boolean read(long block, MemorySegment sink) {
        return sink.byteSize() == 0 || attempt("read", () -> device.read(block * BLOCK, sink));
    }

    @Override
    public boolean write(long block, MemorySegment source) {
        return source.byteSize() == 0 || attempt("write", () -> device.write(block * BLOCK, source));
    }

    @Override
    public boolean flush() {
        return readOnly || attempt("flush", device::flush);
    }

    @Override
    public boolean discard(Extent extent) {
        return extent.count() == 0
                || attempt("discard", () -> device.discard(extent.block() * BLOCK, extent.count() * BLOCK));
    }

    private boolean attempt(String what, Call call) {
        try {
            call.run();
            return true;
        } catch (IOException | RuntimeException | Error e) {
            long count = failures.incrementAndGet();
            // Ever more rarely, because a broken device fails each command.
            if (Long.bitCount(count) == 1) {
                LOG.log(Level.WARNING, "A %s of %s failed (failure %d): %s".formatted(what, name, count, e));
                LOG.log(Level.DEBUG, "The device threw", e);
            }
            return false;
        }
    }
}
