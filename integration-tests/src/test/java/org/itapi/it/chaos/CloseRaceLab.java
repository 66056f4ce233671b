package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import org.itapi.it.lab.LabRun;
import org.junit.jupiter.api.Test;

/** On a verbs device a handle has native memory behind it, so a lost race would crash the JVM. */
class CloseRaceLab {
    @Test
    void closingAnyHandleUnderPostsAndPollsGivesOnlyDocumentedErrors() throws Exception {
        int rounds = Integer.getInteger("chaos.closes", 1);
        String output = LabRun.guest("lab-java " + CloseRace.class.getName() + " verbs:rxe0 $LAB_ROCE " + rounds)
                .timeout(Duration.ofMinutes(4 + rounds))
                .run()
                .orFail();

        assertTrue(output.contains("verbs:rxe0: " + rounds + " closes of each"), output);
    }
}
