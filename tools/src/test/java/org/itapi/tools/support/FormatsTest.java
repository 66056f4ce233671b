package org.itapi.tools.support;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FormatsTest {
    @Test
    void jsonEscapesTextAndHasNoExponentOrInfinity() {
        Object value = Map.of("a\"b", List.of("\\\né", 1.5e7, 1.23456789e-4, Double.NaN, Long.MAX_VALUE, true));

        assertEquals(
                "{\"a\\\"b\":[\"\\\\\\n\\u00e9\",15000000,0.000123457,null,9223372036854775807,true]}", Json.of(value));
    }

    @Test
    void aPeersTextCannotSteerATerminal() {
        assertEquals("a\\x1b[2J\\x0d\\x9b", Text.printable("a\033[2J\r\233"));
    }

    @Test
    void addressesOfBothFamiliesSurviveTheCommandLine() {
        for (String host : List.of("127.0.0.1", "::1")) {
            var address = new InetSocketAddress(InetAddress.ofLiteral(host), 65_535);
            String text = Addresses.format(address);

            assertTrue(Addresses.isHostAndPort(text), text);
            assertEquals(address, Addresses.parse(text));
        }
        for (String wrong : List.of("", "host", "host:", ":1", "host:0", "host:65536", "::1:7", "host:7x")) {
            assertFalse(Addresses.isHostAndPort(wrong), wrong);
        }
    }
}
