package org.itapi.it.place;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.examples.LogReplica;
import org.itapi.examples.LogWriter;
import org.itapi.testing.Child;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SIGKILL spares the page cache, so this shows the order of effects. {@link StalledForceTest} shows the forcing. */
@EnabledOnOs(OS.LINUX)
@Tag("slow")
class KilledReplicaTest {
    private static final int KILLS = Integer.getInteger("chaos.kills", 15);
    private static StagedPrograms programs;

    @TempDir
    Path folder;

    @BeforeAll
    static void stage(@TempDir Path jars) throws Exception {
        programs = StagedPrograms.in(jars);
    }

    @ParameterizedTest
    @CsvSource({"shm, 1", "iwarp, 2"})
    void everyAcknowledgedRecordIsInTheFile(String name, long seed) throws Exception {
        var moments = new SplittableRandom(seed);
        Path file = folder.resolve("copy.log");
        try (var adapter = InterfaceAdapter.open(name)) {
            // One orderly run leaves a class-data archive, from which the others start.
            try (var replica = start(name, file, "-XX:ArchiveClassesAtExit=")) {
                try (var writer = new LogWriter(adapter, StagedPrograms.awaitAddress(replica))) {
                    writer.append(record(0));
                }
                replica.stop();
            }
            int inFile = 1;
            for (int kill = 0; kill < KILLS; kill++) {
                int acknowledged;
                try (var replica = start(name, file, "-XX:SharedArchiveFile=");
                        var writer = new LogWriter(adapter, StagedPrograms.awaitAddress(replica))) {
                    acknowledged = appendUntilKilled(writer, replica, inFile, moments);
                }
                List<byte[]> records = LogReplica.records(file);
                inFile = records.size();
                String where = "kill %d of seed %d: %d acknowledged, %d in the file"
                        .formatted(kill, seed, acknowledged, inFile);
                // The record in flight may have been committed, but only whole.
                assertTrue(inFile == acknowledged || inFile == acknowledged + 1, where);
                for (int i = 0; i < inFile; i++) {
                    assertArrayEquals(record(i), records.get(i), where);
                }
            }
            assertTrue(inFile > KILLS, "too few records were acknowledged to show anything: " + inFile);
        }
    }

    /** Returns how many records the log must hold. The kill comes a random time after a random acknowledgement. */
    private static int appendUntilKilled(LogWriter writer, Child replica, int first, SplittableRandom moments)
            throws InterruptedException {
        int next = first;
        for (int sure = moments.nextInt(6); sure > 0; sure--) {
            writer.append(record(next++));
        }
        long delayNs = moments.nextLong(10_000_000);
        Thread killer = Thread.ofPlatform().start(() -> {
            LockSupport.parkNanos(delayNs);
            replica.close();
        });
        try {
            // Bounded, so that a killer that is slow to be scheduled does not let the log fill.
            for (; next < first + 250; next++) {
                writer.append(record(next));
            }
        } catch (ItException e) {
            assertEquals(Status.PEER_LOST, e.status(), e::getMessage);
        }
        killer.join();
        return next;
    }

    private Child start(String adapter, Path file, String archiveFlag) throws IOException {
        ProcessBuilder command = programs.java(LogReplica.class, adapter, "127.0.0.1", 0, file, "127.0.0.1");
        command.command().add(1, archiveFlag + folder.resolve("replica.jsa"));
        return new Child(command);
    }

    private static byte[] record(int index) {
        var random = new SplittableRandom(index);
        byte[] record = new byte[random.nextInt(2000)];
        random.nextBytes(record);
        return record;
    }
}
