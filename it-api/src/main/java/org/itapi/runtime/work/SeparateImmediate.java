package org.itapi.runtime.work;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.itapi.runtime.ring.Immediate;
import org.itapi.runtime.ring.SeparateCalls;

/** Calls an {@link Immediate} as {@link SeparateCalls} says. */
final class SeparateImmediate implements Immediate {
    private static final MethodHandle SEND = SeparateCalls.find(
            MethodHandles.lookup(), Immediate.class, "send", boolean.class, long.class, long.class, boolean.class);
    private static final MethodHandle TRANSFER = SeparateCalls.find(
            MethodHandles.lookup(),
            Immediate.class,
            "transfer",
            boolean.class,
            boolean.class,
            long.class,
            long.class,
            int.class,
            long.class);

    private final MethodHandle send = SEND;
    private final MethodHandle transfer = TRANSFER;
    private final Immediate provider;

    SeparateImmediate(Immediate provider) {
        this.provider = provider;
    }

    @Override
    public boolean send(long from, long length, boolean solicited) {
        try {
            return (boolean) send.invokeExact(provider, from, length, solicited);
        } catch (Throwable thrown) {
            throw SeparateCalls.rethrow(thrown);
        }
    }

    @Override
    public boolean transfer(boolean write, long local, long length, int key, long remoteAddress) {
        try {
            return (boolean) transfer.invokeExact(provider, write, local, length, key, remoteAddress);
        } catch (Throwable thrown) {
            throw SeparateCalls.rethrow(thrown);
        }
    }
}
