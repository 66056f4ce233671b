package org.itapi.sockets.core;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class MemoryPoolTest {
    @Test
    void manyChunksShareFewArenasAndComeBackZeroed() {
        var pool = new MemoryPool(0);
        List<MemoryPool.Chunk> chunks = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            chunks.clear();
            for (int i = 0; i < 6000; i++) {
                MemoryPool.Chunk chunk = pool.take(4096 << (i & 1));
                assertEquals(0, chunk.memory().get(JAVA_INT, 4092));
                chunk.memory().fill((byte) 1);
                chunks.add(chunk);
            }
            assertTrue(chunks.stream().map(MemoryPool.Chunk::slab).distinct().count() < 100);
            Collections.shuffle(chunks, new Random(round));
            chunks.forEach(pool::give);
            assertTrue(pool.kept() <= 16 << 20);
        }
        MemoryPool.Chunk late = pool.take(4096);
        pool.close();
        assertTrue(late.memory().scope().isAlive());
        pool.give(late);
        assertEquals(0, pool.kept());
        chunks.forEach(chunk -> assertFalse(chunk.memory().scope().isAlive()));
    }
}
