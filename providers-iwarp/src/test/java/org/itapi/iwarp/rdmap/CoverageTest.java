package org.itapi.iwarp.rdmap;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CoverageTest {
    @Test
    void agreesWithABitForEachByte() {
        var random = new Random(5041);
        var coverage = new Coverage();
        for (int message = 0; message < 2000; message++) {
            var model = new BitSet();
            coverage.clear();
            for (int segment = 0; segment < 40; segment++) {
                int offset = random.nextInt(60);
                int end = offset + random.nextInt(9);
                model.set(offset, end);
                assertTrue(coverage.add(offset, end));
                assertEquals(model.nextClearBit(0), coverage.whole());
                assertEquals(model.isEmpty(), coverage.isEmpty());
            }
        }
    }

    @Test
    void refusesOneHoleTooMany() {
        var coverage = new Coverage();
        for (long hole = 0; hole < Coverage.MOST_HOLES; hole++) {
            assertTrue(coverage.add(2 * hole + 1, 2 * hole + 2));
        }
        assertFalse(coverage.add(1 << 20, 1 + (1 << 20)));
    }
}
