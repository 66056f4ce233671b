package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.SplittableRandom;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import org.junit.jupiter.api.Test;

class MessagesTest {
    @Test
    void seededMessagesOfEveryLength() {
        var random = new SplittableRandom(1);
        for (int length = 0; length < Messages.LARGEST + 30; length++) {
            byte[] message = new byte[length];
            for (int i = 3; i < length; i++) {
                message[i] = (byte) (random.nextInt(50) == 0 ? random.nextInt() : random.nextInt(4));
            }
            MessagesFuzz.check(message);
        }
    }

    @Test
    void sparksNamesOfBlocks() {
        assertEquals(new BlockRange(1, 1L << 40, 3, 4), BlockRange.parse(new ShuffleBlockId(1, 1L << 40, 3).name()));
        assertEquals(new BlockRange(1, 2, 3, 9), BlockRange.parse(new ShuffleBlockBatchId(1, 2, 3, 9).name()));
        assertNull(BlockRange.parse("shuffleChunk_1_2_3_4"));
        assertNull(BlockRange.parse("shuffle_1_2_0.data"));
    }
}
