package org.itapi.sockets;

import java.lang.foreign.MemorySegment;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.core.Connection;
import org.itapi.sockets.core.Threads;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of a one-sided operation, and starts it. A socket that is not connected has no connection. */
final class OneSided {
    private static final Thread ANOTHER_THREAD = Threads.unstarted("itapi-never-started", () -> {});

    private OneSided() {}

    static CompletableFuture<Long> copy(
            @Nullable Connection connection, Operation operation, RemoteBuffer remote, MemorySegment local) {
        if (local.byteSize() > remote.length()) {
            throw new IllegalArgumentException(
                    "The local memory has %d bytes, and the remote buffer only %d. Pass a slice."
                            .formatted(local.byteSize(), remote.length()));
        }
        if (!local.isAccessibleBy(ANOTHER_THREAD)) {
            throw new IllegalArgumentException(
                    "The local memory is confined to a thread, and any may copy it. Use the heap or a shared arena.");
        }
        if (operation == Operation.READ && local.isReadOnly()) {
            throw new IllegalArgumentException("The sink is read-only. Pass memory that can be written.");
        }
        return connection == null ? unconnected() : connection.transfer(operation, remote, local, 0, 0);
    }

    static CompletableFuture<Long> atomic(
            @Nullable Connection connection, Operation operation, RemoteBuffer target, long operand, long expected) {
        if (target.length() < Long.BYTES || (target.address() & 7) != 0) {
            throw new IllegalArgumentException(
                    "An atomic operation needs 8 bytes at a multiple of 8, and got %s.".formatted(target));
        }
        return connection == null
                ? unconnected()
                : connection.transfer(operation, target, MemorySegment.NULL, operand, expected);
    }

    private static CompletableFuture<Long> unconnected() {
        return CompletableFuture.failedFuture(new SocketException("Socket is not connected"));
    }
}
