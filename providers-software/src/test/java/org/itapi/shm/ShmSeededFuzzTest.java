package org.itapi.shm;

import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The shm fuzz targets, on the same inputs in every run. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class ShmSeededFuzzTest {
    @Test
    void handshake() {
        new ShmHandshakeFuzz().runSeeded(Status.PEER_LOST, Status.REJECTED, Status.PROTOCOL_ERROR);
    }

    @Test
    void rings() {
        new ShmRingFuzz()
                .runSeeded(
                        Status.SUCCESS,
                        Status.PROTOCOL_ERROR,
                        Status.INVALID_KEY,
                        Status.BOUNDS_VIOLATION,
                        Status.ACCESS_VIOLATION);
    }
}
