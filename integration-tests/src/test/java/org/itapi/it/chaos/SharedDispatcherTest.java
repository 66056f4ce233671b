package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionFields;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.testing.Node;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SharedDispatcherTest {
    private static final long OURS = 1;

    enum Call {
        POLL,
        DRAIN,
        TRY_TAKE
    }

    /** An ended endpoint completes a post at once, so the dispatcher cannot be empty until that completion is taken. */
    @ParameterizedTest
    @EnumSource
    void aCompletionThatAnotherThreadIsAddingHidesNoLaterOne(Call call) throws Exception {
        try (var node = new Node("shm");
                var threads = Executors.newSingleThreadExecutor()) {
            Endpoint ours = node.endpoint(Node.patient());
            Endpoint theirs = node.endpoint(Node.patient());
            node.connect(ours, node, node.listen(), theirs);
            ours.disconnect();
            node.expect(ConnectionEvent.Kind.DISCONNECTED);
            node.expect(ConnectionEvent.Kind.DISCONNECTED);

            var done = new AtomicBoolean();
            Future<?> other = threads.submit(() -> {
                while (!done.get()) {
                    if (node.completions.pending() < 2) {
                        theirs.postReceive(LocalBuffer.EMPTY, OURS + 1);
                    }
                }
            });
            try {
                var seen = new AtomicBoolean();
                for (int round = 0; round < 200_000; round++) {
                    ours.postReceive(LocalBuffer.EMPTY, OURS);
                    while (!seen.getAndSet(false)) {
                        assertEquals(1, takeOne(call, node.completions, taken -> seen.set(taken.cookie() == OURS)));
                    }
                }
            } finally {
                done.set(true);
            }
            other.get();
        }
    }

    private static int takeOne(Call call, CompletionDispatcher dispatcher, Consumer<CompletionFields> handler) {
        return switch (call) {
            case POLL -> dispatcher.poll(handler, 1);
            case DRAIN -> dispatcher.drain(handler, 1);
            case TRY_TAKE -> {
                var taken = dispatcher.tryTake();
                taken.ifPresent(handler);
                yield taken.isPresent() ? 1 : 0;
            }
        };
    }
}
