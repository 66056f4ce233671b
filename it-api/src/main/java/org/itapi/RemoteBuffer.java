package org.itapi;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Objects;
import org.itapi.runtime.handle.Ranges;
import org.jspecify.annotations.Nullable;

/**
 * A range of a peer's memory: key, address and length. Immutable.
 *
 * <p>Its bytes are the address (8), the key (4) and the length (8), big-endian. That layout never changes; another
 * would come under another method's name.
 *
 * <p>Manual: {@code it_buffer(3)}.
 */
public final class RemoteBuffer {
    /** The size of {@link #toBytes()}. */
    public static final int BYTES = 20;

    /** No bytes, for an empty Write or Read. */
    public static final RemoteBuffer EMPTY = new RemoteBuffer(0, 0, 0);

    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final long KEY = 8;
    private static final long LENGTH = 12;

    private final int key;
    private final long address;
    private final long length;

    private RemoteBuffer(int key, long address, long length) {
        this.key = key;
        this.address = address;
        this.length = length;
    }

    /** Makes a buffer from the numbers that a peer written in C would send. The address is unsigned. */
    public static RemoteBuffer of(int key, long address, long length) {
        Ranges.checkRemote(address, length);
        return new RemoteBuffer(key, address, length);
    }

    /** Reads what {@link #toBytes()} wrote, and ignores what follows, because InfiniBand pads private data. */
    public static RemoteBuffer fromBytes(byte[] bytes) {
        if (bytes.length < BYTES) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "A remote buffer takes %d bytes, but there are %d. Have the peer send remoteBuffer().toBytes()."
                            .formatted(BYTES, bytes.length));
        }
        return readFrom(MemorySegment.ofArray(bytes), 0);
    }

    /** Reads the {@link #BYTES} bytes at a position in memory. */
    public static RemoteBuffer readFrom(MemorySegment memory, long position) {
        return of(keyAt(memory, position), addressAt(memory, position), lengthAt(memory, position));
    }

    /** Reads only the key of the buffer at a position, and allocates nothing. */
    public static int keyAt(MemorySegment memory, long position) {
        return memory.get(INT, within(memory, position) + KEY);
    }

    /** Reads only the address of the buffer at a position, and allocates nothing. */
    public static long addressAt(MemorySegment memory, long position) {
        return memory.get(LONG, within(memory, position));
    }

    /** Reads only the length of the buffer at a position, and allocates nothing. It throws if that is no valid range. */
    public static long lengthAt(MemorySegment memory, long position) {
        long length = memory.get(LONG, within(memory, position) + LENGTH);
        Ranges.checkRemote(addressAt(memory, position), length);
        return length;
    }

    private static long within(MemorySegment memory, long position) {
        Ranges.check("segment", position, BYTES, memory.byteSize());
        return position;
    }

    /** Returns the bytes to send to a peer. */
    public byte[] toBytes() {
        byte[] bytes = new byte[BYTES];
        writeTo(MemorySegment.ofArray(bytes), 0);
        return bytes;
    }

    /** Stores the {@link #BYTES} bytes at a position in memory, and allocates nothing. */
    public void writeTo(MemorySegment memory, long position) {
        writeSliceTo(memory, position, 0, length);
    }

    /** Stores the bytes of {@link #slice slice(offset, length)} at a position in memory, and allocates nothing. */
    public void writeSliceTo(MemorySegment memory, long position, long offset, long length) {
        Ranges.check("remote buffer", offset, length, this.length);
        memory.set(LONG, within(memory, position), address + offset);
        memory.set(INT, position + KEY, key);
        memory.set(LONG, position + LENGTH, length);
    }

    /** Returns the key: an STag or R_Key. */
    public int key() {
        return key;
    }

    /** Returns the address of the first byte. */
    public long address() {
        return address;
    }

    /** Returns the size in bytes. */
    public long length() {
        return length;
    }

    /** Returns part of this buffer. */
    public RemoteBuffer slice(long offset, long length) {
        Ranges.check("remote buffer", offset, length, this.length);
        return new RemoteBuffer(key, address + offset, length);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RemoteBuffer that
                && key == that.key
                && address == that.address
                && length == that.length;
    }

    @Override
    public int hashCode() {
        return Objects.hash(key, address, length);
    }

    /** Leaves the key out, so that it stays out of logs. */
    @Override
    public String toString() {
        return "RemoteBuffer[%d bytes at 0x%x]".formatted(length, address);
    }
}
