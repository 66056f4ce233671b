package org.itapi.shm;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;
import org.itapi.it.chaos.Child;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link ShmRaces} under jcstress, for chaos.races milliseconds each. */
class ShmRacesTest {
    @Test
    void noForbiddenOutcomeOccurs(@TempDir Path folder) throws Exception {
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "jcstress needs a processor for each actor");
        String arguments = "-t ShmRaces -v -c 2 -f 1 -fsm 1 -iters 1 -sc false -af NONE -pth false -hs 64"
                + " -strideSize 64 -strideCount 2 -time " + Integer.getInteger("chaos.races", 500)
                + " -jvmArgs --enable-native-access=ALL-UNNAMED";

        String log = Child.run(
                List.of("env", "-C", folder.toString()),
                List.of("-XX:TieredStopAtLevel=1", "-Xmx128m"),
                org.openjdk.jcstress.Main.class,
                (Object[]) arguments.split(" ", -1));

        assertTrue(log.contains("4 planned; 4 passed, 0 failed, 0 soft errs, 0 hard errs"), log);
        log.substring(log.indexOf("RUN RESULTS"))
                .lines()
                .filter(line -> line.contains("ShmRaces") || line.contains("%"))
                .forEach(System.out::println);
    }
}
