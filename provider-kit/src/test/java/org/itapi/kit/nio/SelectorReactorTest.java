package org.itapi.kit.nio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.io.IOException;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.testing.Deadline;
import org.junit.jupiter.api.Test;

class SelectorReactorTest {
    @Test
    void aWakeUpSurvivesASweep() {
        var reactor = new SelectorReactor();
        try {
            reactor.wakeUp();
            reactor.sweep();
            assertTimeoutPreemptively(
                    Duration.ofSeconds(Long.getLong("chaos.wait", 60)), () -> reactor.await(Integer.MAX_VALUE));
        } finally {
            reactor.close();
        }
    }

    /** A poller that takes a socket over never selects again, and must not be left with short steps. */
    @Test
    void stepsAreShortOnlyWhileSeveralChannelsAreServed() throws IOException {
        var reactor = new SelectorReactor();
        var served = new AtomicInteger();
        Pipe first = Pipe.open();
        Pipe second = Pipe.open();
        try (var _ = first.source();
                var _ = second.source();
                var one = first.sink().configureBlocking(false);
                var other = second.sink().configureBlocking(false)) {
            reactor.register(one, served::incrementAndGet).interestOps(SelectionKey.OP_WRITE);
            reactor.await(0);
            assertEquals(1, served.get());
            assertFalse(reactor.isShared());

            reactor.register(other, served::incrementAndGet).interestOps(SelectionKey.OP_WRITE);
            Deadline.await("short steps", () -> {
                reactor.await(0);
                return reactor.isShared();
            });
            Deadline.await("long steps, with no further selection", () -> !reactor.isShared());
        } finally {
            reactor.close();
        }
    }
}
