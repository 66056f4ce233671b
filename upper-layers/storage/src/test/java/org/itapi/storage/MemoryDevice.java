package org.itapi.storage;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.testing.Deadline;

/** A disk in an array, which notes its calls, and can fail them or hold them up. */
final class MemoryDevice implements BlockDevice {
    static final int BLOCKS = 8192;

    final byte[] bytes = new byte[BLOCKS * BLOCK_SIZE];
    final List<String> calls = new CopyOnWriteArrayList<>();
    volatile boolean readOnly;

    /** The calls whose names match fail. */
    volatile String failing = "";

    private final AtomicInteger held = new AtomicInteger();
    private volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);

    /** Holds up calls from now on, until the result is completed. */
    CompletableFuture<Void> hold() {
        gate = new CompletableFuture<>();
        return gate;
    }

    /** Lets new calls through, and leaves those that are held. */
    void stopHolding() {
        gate = CompletableFuture.completedFuture(null);
    }

    void awaitHeld(int count) {
        Deadline.await(count + " calls inside the device", () -> held.get() == count);
    }

    @Override
    public long size() {
        return bytes.length;
    }

    @Override
    public boolean isReadOnly() {
        return readOnly;
    }

    @Override
    public void read(long offset, MemorySegment sink) throws IOException {
        enter("read", offset, sink.byteSize());
        sink.copyFrom(MemorySegment.ofArray(bytes).asSlice(offset, sink.byteSize()));
    }

    @Override
    public void write(long offset, MemorySegment source) throws IOException {
        enter("write", offset, source.byteSize());
        MemorySegment.ofArray(bytes).asSlice(offset).copyFrom(source);
    }

    @Override
    public void flush() throws IOException {
        enter("flush", 0, 0);
    }

    @Override
    public void discard(long offset, long length) throws IOException {
        enter("discard", offset, length);
        Arrays.fill(bytes, (int) offset, (int) (offset + length), (byte) 0);
    }

    private void enter(String call, long offset, long length) throws IOException {
        boolean legal = offset >= 0
                && length >= 0
                && offset + length <= bytes.length
                && (offset | length) % BLOCK_SIZE == 0
                && (!readOnly || call.equals("read"));
        calls.add(legal ? call : "illegal " + call);
        CompletableFuture<Void> now = gate;
        held.incrementAndGet();
        now.join();
        held.decrementAndGet();
        if (call.matches(failing)) {
            throw new IOException("No space left on device");
        }
    }
}
