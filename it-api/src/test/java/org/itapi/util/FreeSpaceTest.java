package org.itapi.util;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FreeSpaceTest {
    private static final int CHUNK = 500;

    /** Each chunk is its own model: a bit for each byte that is taken. */
    @Test
    void takesTheSmallestGapThatFitsAndJoinsAllAgain() {
        var random = new Random(1);
        var space = new FreeSpace<BitSet>();
        var chunks = new ArrayList<BitSet>();
        var taken = new ArrayList<FreeSpace.Block<BitSet>>();
        for (int step = 0; step < 20_000; step++) {
            if (random.nextInt(100) < taken.size()) {
                var block = taken.remove(random.nextInt(taken.size()));
                block.chunk.clear((int) block.offset, (int) (block.offset + block.size()));
                space.give(block);
                continue;
            }
            int size = 1 + random.nextInt(random.nextBoolean() ? 20 : CHUNK);
            int best = smallestGap(chunks, size);
            var block = space.take(size);
            if (best > CHUNK) {
                assertNull(block);
                chunks.add(new BitSet());
                block = space.addAndTake(chunks.getLast(), CHUNK, size);
            } else {
                assertEquals(best, gapAt(block.chunk, (int) block.offset));
            }
            assertEquals(size, block.size());
            block.chunk.set((int) block.offset, (int) block.offset + size);
            taken.add(block);
        }
        taken.forEach(space::give);
        assertEquals(chunks.size(), space.removeEmpty().size());
        assertNull(space.take(1));
    }

    @Test
    void aChunkIsIdleOnlyIfUnusedBetweenTwoLooks() {
        var space = new FreeSpace<String>();
        space.give(space.addAndTake("a", 10, 1));
        assertEquals(List.of(), space.removeIdle());
        space.give(space.take(1));
        assertEquals(List.of(), space.removeIdle());
        assertTrue(space.hasEmptyChunk());
        assertEquals(List.of("a"), space.removeIdle());
    }

    private static int smallestGap(List<BitSet> chunks, int size) {
        int best = CHUNK + 1;
        for (BitSet chunk : chunks) {
            for (int at = chunk.nextClearBit(0); at < CHUNK; at = chunk.nextClearBit(at + gapAt(chunk, at))) {
                best = gapAt(chunk, at) >= size ? Math.min(best, gapAt(chunk, at)) : best;
            }
        }
        return best;
    }

    private static int gapAt(BitSet chunk, int offset) {
        int end = chunk.nextSetBit(offset);
        return (end < 0 ? CHUNK : end) - offset;
    }
}
