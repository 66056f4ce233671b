package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertTrue;

import org.itapi.Counter;
import org.itapi.Status;
import org.junit.jupiter.api.Test;

/** The iwarp and datagram fuzz targets, on the same inputs in every run. */
class SeededFuzzTest {
    @Test
    void iwarpStartup() {
        new IwarpStartupFuzz().runSeeded(Status.SUCCESS, Status.REJECTED, Status.PROTOCOL_ERROR);
    }

    @Test
    void iwarpStream() {
        new IwarpStreamFuzz()
                .runSeeded(
                        Status.SUCCESS,
                        Status.PROTOCOL_ERROR,
                        Status.INVALID_KEY,
                        Status.BOUNDS_VIOLATION,
                        Status.ACCESS_VIOLATION);
    }

    @Test
    void datagrams() {
        var fuzzer = new DatagramFuzz();
        fuzzer.runSeeded();
        assertTrue(
                fuzzer.victim.adapter.statistics().count(Counter.DROPPED_DATAGRAMS) > 0, "no datagram was malformed");
    }
}
