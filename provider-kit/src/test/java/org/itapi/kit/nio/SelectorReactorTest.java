package org.itapi.kit.nio;

import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.time.Duration;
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
}
