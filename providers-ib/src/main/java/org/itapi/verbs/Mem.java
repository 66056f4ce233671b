package org.itapi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import org.itapi.runtime.jvm.GuardedMemory;

/**
 * Loads and stores by address, so that following a C pointer makes no segment. Nothing is checked: the caller holds the
 * memory, through an {@link Owned}, a lock or an open arena. Application memory is never reached this way.
 */
final class Mem {
    @SuppressWarnings("restricted")
    private static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final boolean LITTLE = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN;

    private Mem() {}

    /** Returns the address of zeroed memory that lives as long as the arena. */
    static long allocate(Arena arena, long size) {
        return arena.allocate(size, Long.BYTES).address();
    }

    static int getByte(long address) {
        return Byte.toUnsignedInt(ALL.get(JAVA_BYTE, address));
    }

    static int getShort(long address) {
        return Short.toUnsignedInt(ALL.get(JAVA_SHORT_UNALIGNED, address));
    }

    static int getInt(long address) {
        return ALL.get(JAVA_INT_UNALIGNED, address);
    }

    static long getLong(long address) {
        return ALL.get(JAVA_LONG_UNALIGNED, address);
    }

    static byte[] getBytes(long address, int length) {
        return ALL.asSlice(address, length).toArray(JAVA_BYTE);
    }

    static String getString(long address) {
        return ALL.getString(address);
    }

    static void putByte(long address, int value) {
        ALL.set(JAVA_BYTE, address, (byte) value);
    }

    static void putShort(long address, int value) {
        ALL.set(JAVA_SHORT_UNALIGNED, address, (short) value);
    }

    static void putInt(long address, int value) {
        ALL.set(JAVA_INT_UNALIGNED, address, value);
    }

    static void putLong(long address, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, address, value);
    }

    static void putBytes(long address, byte[] bytes) {
        MemorySegment.copy(bytes, 0, ALL, JAVA_BYTE, address, bytes.length);
    }

    /** Copies from a segment, which throws if its arena is closed. */
    static void copy(MemorySegment source, long offset, long address, long length) {
        GuardedMemory.copy(source, offset, ALL, address, length);
    }

    /** Converts 16 bits to or from network byte order. */
    static int network16(int value) {
        return LITTLE ? Short.toUnsignedInt(Short.reverseBytes((short) value)) : value;
    }

    static int network32(int value) {
        return LITTLE ? Integer.reverseBytes(value) : value;
    }

    static long network64(long value) {
        return LITTLE ? Long.reverseBytes(value) : value;
    }
}
