package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.net.ProtocolException;
import java.nio.charset.StandardCharsets;

/** Whatever a peer sends is either refused, or read back exactly. */
class MessagesFuzz {
    @FuzzTest
    void anyBytes(byte[] message) {
        check(message);
    }

    static void check(byte[] message) {
        try {
            assertArrayEquals(message, Messages.Request.parse(message).toBytes());
        } catch (ProtocolException refused) {
            assertNotNull(refused.getMessage());
        }
        try {
            assertArrayEquals(message, Messages.Reply.parse(message).toBytes());
        } catch (ProtocolException refused) {
            assertNotNull(refused.getMessage());
        }
        BlockRange named = BlockRange.parse("shuffle_" + new String(message, StandardCharsets.ISO_8859_1));
        assertTrue(named == null || named.isValid());
    }
}
