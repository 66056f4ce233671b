package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A poller looks at a channel without its lock, so the close must neither throw in its thread nor interrupt it. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class WatchedMappingTest {
    @Test
    void aReaderThatRacesTheCloseSeesZerosAndTheFileIsLetGo() throws Exception {
        try (var reader = Executors.newSingleThreadExecutor()) {
            for (int round = 0; round < 50; round++) {
                int file = SharedFile.create("watched", Channel.SIZE);
                var watched = SharedFile.Watched.of(file, Channel.SIZE);
                Libc.close(file);
                watched.mapping().memory().set(JAVA_LONG, 0, 7);
                var reading = new CountDownLatch(1);
                var interrupted = reader.submit(() -> {
                    long first = watched.view().get(JAVA_LONG, 0);
                    reading.countDown();
                    while ((long) Channel.LONG.getAcquire(watched.view(), 0L) != 0) {
                        Thread.onSpinWait();
                    }
                    assertEquals(7, first);
                    return Thread.interrupted();
                });
                reading.await();
                watched.mapping().close();

                assertFalse(interrupted.get());
                assertThrows(
                        IllegalStateException.class,
                        () -> watched.mapping().memory().get(JAVA_LONG, 0));
            }
        }
        assertFalse(Files.readString(Path.of("/proc/self/maps")).contains("itapi-watched"));
    }
}
