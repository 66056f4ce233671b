package org.itapi.runtime.jvm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/**
 * Access to memory whose pages may be missing, as those of a file that was cut short. Compiled code skips such an access,
 * goes on, and throws its {@link InternalError} some time later, when the bytes may have been sent. These methods throw it
 * at once. That rests on how JDK 25 behaves and on no specification, so {@code GuardedMemoryTest} guards it.
 */
public final class GuardedMemory {
    private GuardedMemory() {}

    /** Copies as far as the first missing page, and stores nothing that it has not read. */
    public static void copy(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long length) {
        // The form without layouts copies short runs by loads and stores, and so stores what a failed load left.
        MemorySegment.copy(from, JAVA_BYTE, fromOffset, to, JAVA_BYTE, toOffset, length);
        throwIfFaulted();
    }

    /** Throws if an access just before met a missing page. The JVM does that on the way back from any native method. */
    @SuppressWarnings("ReturnValueIgnored")
    public static void throwIfFaulted() {
        Runtime.getRuntime().maxMemory();
    }
}
