package org.itapi.shm;

import java.nio.file.Path;
import org.itapi.testing.Races;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link ShmRaces} under jcstress. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class ShmRacesTest {
    @Test
    void noForbiddenOutcomeOccurs(@TempDir Path folder) throws Exception {
        Races.run(ShmRaces.class, 4, folder, "-XX:-TieredCompilation");
    }
}
