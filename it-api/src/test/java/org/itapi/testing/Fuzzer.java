package org.itapi.testing;

import com.code_intelligence.jazzer.api.BugDetectors;
import java.io.IOException;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.itapi.Status;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;

/**
 * A fuzz target with its victim. Its name ends in Fuzz, so the ordinary suite leaves it out, and Jazzer's agent stays out of
 * the other tests' JVM; {@link #runSeeded} gives it a short run there.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class Fuzzer implements AutoCloseable {
    private static final int INPUTS = Integer.getInteger("chaos.inputs", 300);

    public final Victim victim;

    protected Fuzzer(String adapter) {
        victim = new Victim(adapter);
    }

    protected static Stream<byte[]> seeds() {
        return Choices.seeded(32);
    }

    /** Plays a misbehaving peer for one input, and throws if the victim does wrong. */
    protected abstract void play(Choices choices) throws IOException;

    /** Runs an input under Jazzer, which would otherwise report the connection to the victim as a finding. */
    protected final void fuzz(byte[] input) throws IOException {
        try (var _ = BugDetectors.allowNetworkConnections(
                (host, _) -> host.equals("localhost") || host.equals(Node.LOOPBACK.getHostAddress()))) {
            play(new Choices(input));
        }
    }

    /** Plays the same few hundred inputs, and closes. They must reach the ends named, so that the peer cannot go stale. */
    public final void runSeeded(Status... ends) {
        try (this) {
            Choices.seeded(INPUTS).forEach(input -> {
                try {
                    play(new Choices(input));
                } catch (IOException | RuntimeException | AssertionError e) {
                    throw new AssertionError("Input " + HexFormat.of().formatHex(input), e);
                }
            });
            victim.assertReached(ends);
        }
    }

    @AfterAll
    @Override
    public void close() {
        victim.close();
    }
}
