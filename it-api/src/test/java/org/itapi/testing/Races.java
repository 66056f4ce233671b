package org.itapi.testing;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Runs jcstress from a JUnit test, for chaos.races milliseconds a race. */
public final class Races {
    private Races() {}

    /**
     * Runs the races nested in a class, and fails on a forbidden outcome.
     *
     * @param count how many there are, so that the test fails if jcstress finds too few
     * @param folder where jcstress leaves its reports
     * @param jvmFlags for the JVMs that race, such as the choice of compiler
     */
    public static void run(Class<?> races, int count, Path folder, String... jvmFlags)
            throws IOException, InterruptedException {
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "jcstress needs a processor for each actor");
        String arguments = "-t " + Pattern.quote(races.getCanonicalName() + ".")
                + " -v -c 2 -f 1 -fsm 1 -iters 1 -sc false -af NONE -pth false -hs 64"
                + " -strideSize 64 -strideCount 2 -time " + Integer.getInteger("chaos.races", 500)
                + " -jvmArgs --enable-native-access=ALL-UNNAMED";
        // jcstress hands its own flags on to the JVMs that it starts.
        var flags = new ArrayList<>(List.of(jvmFlags));
        flags.add("-Xmx128m");

        String log =
                Child.run(List.of("env", "-C", folder.toString()), flags, org.openjdk.jcstress.Main.class, (Object[])
                        arguments.split(" ", -1));

        assertTrue(
                log.contains(
                        "(Results: %d planned; %d passed, 0 failed, 0 soft errs, 0 hard errs".formatted(count, count)),
                log);
        log.substring(log.indexOf("RUN RESULTS"))
                .lines()
                .filter(line -> line.contains(races.getSimpleName()) || line.contains("%"))
                .forEach(System.out::println);
    }
}
