package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.HexFormat;
import org.itapi.Counter;
import org.itapi.Status;
import org.itapi.shm.ShmHandshakeFuzz;
import org.itapi.shm.ShmRingFuzz;
import org.junit.jupiter.api.Test;

/** Each fuzz target on the same few hundred inputs. Each must reach the ends named, so that its peer cannot go stale. */
class SeededFuzzTest {
    private static final int INPUTS = Integer.getInteger("chaos.inputs", 300);

    @Test
    void iwarpStartup() {
        run(new IwarpStartupFuzz(), Status.SUCCESS, Status.REJECTED, Status.PROTOCOL_ERROR);
    }

    @Test
    void iwarpStream() {
        run(
                new IwarpStreamFuzz(),
                Status.SUCCESS,
                Status.PROTOCOL_ERROR,
                Status.INVALID_KEY,
                Status.BOUNDS_VIOLATION,
                Status.ACCESS_VIOLATION);
    }

    @Test
    void shmHandshake() {
        run(new ShmHandshakeFuzz(), Status.PEER_LOST, Status.REJECTED, Status.PROTOCOL_ERROR);
    }

    @Test
    void shmRings() {
        run(
                new ShmRingFuzz(),
                Status.SUCCESS,
                Status.PROTOCOL_ERROR,
                Status.INVALID_KEY,
                Status.BOUNDS_VIOLATION,
                Status.ACCESS_VIOLATION);
    }

    @Test
    void datagrams() {
        var fuzzer = new DatagramFuzz();
        run(fuzzer);
        assertTrue(
                fuzzer.victim.adapter.statistics().count(Counter.DROPPED_DATAGRAMS) > 0, "no datagram was malformed");
    }

    private static void run(Fuzzer fuzzer, Status... ends) {
        try (fuzzer) {
            Choices.seeded(INPUTS).forEach(input -> {
                try {
                    fuzzer.play(new Choices(input));
                } catch (IOException | RuntimeException | AssertionError e) {
                    throw new AssertionError("Input " + HexFormat.of().formatHex(input), e);
                }
            });
            fuzzer.victim.assertReached(ends);
        }
    }
}
