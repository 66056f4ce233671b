package org.itapi.sockets.core;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Choices;
import org.junit.jupiter.api.Test;

class StreamProtocolTest {
    @Test
    void seededPeersMeetEveryCheckAndCauseNothingElse() {
        try (var fuzz = new StreamProtocolFuzz()) {
            Choices.seeded(1500).forEach(fuzz::stream);
            List<String> checks = List.of(
                    "it announced",
                    "it changed this side's credits from",
                    "it gave back a buffer while it had none",
                    "it offered a buffer of",
                    "it offered a buffer while its last two were unfilled",
                    "it sent a message of",
                    "it sent a message of the reserved type",
                    "it sent data after the end of its stream",
                    "it sent more messages than its",
                    "its greeting has",
                    "its greeting has version");
            assertEquals(checks, List.copyOf(fuzz.errors));
        }
    }

    @Test
    void theGreetingHasTheLayoutOfRdmaCore() {
        byte[] bytes = HexFormat.of()
                .parseHex("0102018000000000" + "00007f0000001000" + "00000a0100000002" + "00007f0000020000"
                        + "00000b0200010000");
        Handshake greeting = Handshake.parse(Arrays.copyOf(bytes, 56));
        assertEquals(
                new Handshake(
                        ByteOrder.LITTLE_ENDIAN,
                        false,
                        384,
                        RemoteBuffer.of(0xa01, 0x7f0000001000L, 32),
                        RemoteBuffer.of(0xb02, 0x7f0000020000L, 65536)),
                greeting);
        // This side does not offer riomap.
        bytes[1] = 0;
        assertArrayEquals(bytes, greeting.toBytes());
    }
}
