package org.itapi.it.sdk;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.Status;
import org.itapi.testing.Node;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With the thread's interrupt flag set, a call that does not wait works, and the flag stays set. */
class InterruptFlagTest {
    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp", "roce"})
    void callsThatDoNotWaitWork(String adapter, @TempDir Path folder) {
        assertFalse(flagged(InterfaceAdapter::list).isEmpty());
        try (Node client = flagged(() -> new Node(adapter));
                Node server = flagged(() -> new Node(adapter))) {
            var address = flagged(server::listen);
            assertTrue(flagged(client.completions::channel).isOpen());
            Endpoint sender = flagged(() -> client.endpoint(Node.patient()));
            Endpoint receiver = server.endpoint(Node.patient());
            run(() -> client.adapter.path(Node.LOOPBACK));
            run(() -> sender.connect(address));
            ConnectionRequest request = server.requests.take(Node.WAIT);
            run(() -> request.accept(receiver));
            client.expect(Kind.ESTABLISHED);

            Path file = folder.resolve("mapped");
            LocalMemoryRegion source = flagged(() -> client.zone.map(file, 0, 4096, MapMode.READ_WRITE));
            LocalMemoryRegion sink = flagged(() -> server.zone.allocate(4096));
            source.segment().set(ValueLayout.JAVA_LONG, 8, 42);
            run(() -> receiver.postReceive(sink.buffer(), 1));
            run(() -> sender.postSend(source.buffer(), 2));
            server.completions.take(Node.WAIT).orThrow();
            client.completions.take(Node.WAIT).orThrow();
            assertEquals(42, sink.segment().get(ValueLayout.JAVA_LONG, 8));

            assertEquals(
                    4096,
                    flagged(() -> client.zone.map(file, 0, 4096, MapMode.READ_ONLY))
                            .length());
            ItException missing = flagged(() -> assertThrows(
                    ItException.class, () -> client.zone.map(folder.resolve("none"), 0, 1, MapMode.READ_ONLY)));
            assertEquals(Status.STORAGE_ERROR, missing.status());
            run(() -> sink.modify(Access.REMOTE_READ));
            run(sender::disconnect);
            client.expect(Kind.DISCONNECTED);
            run(client::close);
            run(server::close);
        }
    }

    private static void run(Runnable call) {
        flagged(() -> {
            call.run();
            return call;
        });
    }

    private static <T> T flagged(Supplier<T> call) {
        Thread.currentThread().interrupt();
        try {
            T result = call.get();
            assertTrue(Thread.currentThread().isInterrupted(), "The flag stays set");
            return result;
        } finally {
            Thread.interrupted();
        }
    }
}
