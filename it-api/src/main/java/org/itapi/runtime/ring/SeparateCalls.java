package org.itapi.runtime.ring;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Calls that the JIT must not inline. It cannot see through a method handle in an instance field, so it compiles the target
 * by itself, for about 2 ns a call. Inlined, a provider's work would be compiled again in each caller, which takes seconds,
 * and its memory accesses would lie beyond the inlining depth, where each becomes several calls.
 */
public final class SeparateCalls {
    private SeparateCalls() {}

    /** Finds an instance method. Keep the result in an instance field, and call it with {@code invokeExact}. */
    public static MethodHandle find(
            MethodHandles.Lookup lookup, Class<?> owner, String name, Class<?> result, Class<?>... parameters) {
        try {
            return lookup.findVirtual(owner, name, MethodType.methodType(result, parameters));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }

    /** Throws what such a call threw, which is never a checked exception. */
    public static RuntimeException rethrow(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        throw (RuntimeException) thrown;
    }
}
