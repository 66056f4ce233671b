package org.itapi.runtime.events;

import java.nio.file.Path;
import org.itapi.testing.Races;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link RuntimeRaces} under jcstress. */
class RuntimeRacesTest {
    @Test
    void noForbiddenOutcomeOccurs(@TempDir Path folder) throws Exception {
        Races.run(RuntimeRaces.class, 3, folder, "-XX:-TieredCompilation");
    }
}
