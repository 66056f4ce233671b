package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * Memory by address, through one constant segment, whose checks the JIT removes. It is only for memory that this adapter
 * mapped and that cannot shrink: channels, key tables and allocations. The caller checks the bounds, and keeps the memory
 * mapped, as a rule by holding the endpoint's lock.
 */
@SuppressWarnings("restricted")
final class Raw {
    static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    /** From this size libc's copy is worth a call: it picks instructions to suit the processor. */
    private static final long LIBC_BYTES = 16 << 10;

    private static final VarHandle INT = JAVA_INT.varHandle();
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    private Raw() {}

    static int getInt(long address) {
        return ALL.get(JAVA_INT_UNALIGNED, address);
    }

    static long getLong(long address) {
        return ALL.get(JAVA_LONG_UNALIGNED, address);
    }

    static void putInt(long address, int value) {
        ALL.set(JAVA_INT_UNALIGNED, address, value);
    }

    static void putLong(long address, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, address, value);
    }

    static int getIntVolatile(long address) {
        return (int) INT.getVolatile(ALL, address);
    }

    static long getLongVolatile(long address) {
        return (long) LONG.getVolatile(ALL, address);
    }

    static void putIntVolatile(long address, int value) {
        INT.setVolatile(ALL, address, value);
    }

    static void putIntRelease(long address, int value) {
        INT.setRelease(ALL, address, value);
    }

    static void putLongRelease(long address, long value) {
        LONG.setRelease(ALL, address, value);
    }

    static int exchangeInt(long address, int value) {
        return (int) INT.getAndSet(ALL, address, value);
    }

    static long fetchAdd(long address, long addend) {
        return (long) LONG.getAndAdd(ALL, address, addend);
    }

    static long compareSwap(long address, long expected, long desired) {
        return (long) LONG.compareAndExchange(ALL, address, expected, desired);
    }

    static void copy(long from, long to, long length) {
        if (length >= Long.BYTES && length <= 2 * Long.BYTES) {
            long first = getLong(from);
            long last = getLong(from + length - Long.BYTES);
            putLong(to, first);
            putLong(to + length - Long.BYTES, last);
        } else {
            copyOtherLength(from, to, length);
        }
    }

    private static void copyOtherLength(long from, long to, long length) {
        if (length < LIBC_BYTES) {
            MemorySegment.copy(ALL, from, ALL, to, length);
        } else {
            Libc.move(to, from, length);
        }
    }
}
