package org.itapi.runtime.events;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.testing.Background;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each case runs in a JVM with one carrier, since a second would hide the starvation. */
class VirtualYieldTest {
    @ParameterizedTest
    @ValueSource(classes = {LateThreadsRun.class, APinnedThreadIsWoken.class})
    void onOneCarrier(Class<?> scene) throws IOException, InterruptedException {
        try (var child = new Child(List.of(), List.of("-Djdk.virtualThreadScheduler.parallelism=1"), scene)) {
            assertEquals("done", child.awaitReply());
        }
    }

    static final class LateThreadsRun {
        public static void main(String[] arguments) {
            var turns = new AtomicInteger();
            var stop = new AtomicBoolean();
            List<Background<Boolean>> yielders = Stream.generate(() -> Background.callVirtual(() -> {
                        while (!stop.get()) {
                            turns.incrementAndGet();
                            VirtualYield.letOthersRun(System.nanoTime());
                        }
                        return true;
                    }))
                    .limit(16)
                    .toList();
            Deadline.await("the threads to yield", () -> turns.get() > 1000);
            for (int i = 0; i < 20; i++) {
                assertTrue(Background.callVirtual(() -> true).join());
            }
            stop.set(true);
            yielders.forEach(yielder -> assertTrue(yielder.join()));
            Child.reply("done");
        }

        private LateThreadsRun() {}
    }

    static final class APinnedThreadIsWoken {
        /** A thread is pinned to its carrier while it initializes a class. */
        private static final class Pinning {
            static final boolean RESTED = takeBreak();
        }

        public static void main(String[] arguments) {
            RunClock.retain();
            Background<Boolean> first = Background.callVirtual(() -> {
                Background<Boolean> second = Background.callVirtual(() -> Pinning.RESTED);
                return takeBreak() && second.join();
            });
            assertTrue(first.join());
            Child.reply("done");
        }

        private static boolean takeBreak() {
            VirtualYield.letOthersRun(System.nanoTime() + Duration.ofHours(1).toNanos());
            return true;
        }

        private APinnedThreadIsWoken() {}
    }
}
