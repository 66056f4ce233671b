package org.itapi.iwarp.rdmap;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.ValueLayout;
import java.util.Collections;
import org.itapi.AdapterOptions;
import org.itapi.Operation;
import org.itapi.iwarp.IwarpProvider;
import org.itapi.kit.SoftDevice;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RdmapStreamTest {
    private static final int ROUNDS = 8;

    /** RFC 5041, section 4.3: a sequence number wraps to 0. It is unsigned, so its sign may change too. */
    @ParameterizedTest
    @ValueSource(ints = {1, Integer.MAX_VALUE - 3, -4})
    void everyQueueCountsOnThroughTheWrap(int firstSequence) {
        try (var device = (SoftDevice) new IwarpProvider().open("iwarp", AdapterOptions.defaults(), null);
                var a = MemoryPair.on(device, true, firstSequence);
                var b = MemoryPair.on(device, false, firstSequence)) {
            a.memory.asSlice(0, 1000).fill((byte) 7);
            for (int round = 0; round < ROUNDS; round++) {
                b.post(Operation.RECEIVE, 0, 1000, a, 0);
                a.post(Operation.SEND, 0, 1000, b, 0);
                a.post(Operation.READ, 1000, 1000, b, 0);
                a.post(Operation.FETCH_ADD, 2000, 8, b, 2000);
            }
            for (int turn = 0; turn < ROUNDS; turn++) {
                a.deliverTo(b);
                b.deliverTo(a);
            }
            assertEquals(Collections.nCopies(ROUNDS, 1000L), b.reports.receivedLengths);
            assertEquals(3 * ROUNDS, a.reports.sendsCompleted);
            assertEquals(-1, a.memory.asSlice(0, 1000).mismatch(a.memory.asSlice(1000, 1000)));
            assertEquals(ROUNDS - 1, a.memory.get(ValueLayout.JAVA_LONG, 2000));
            assertEquals(ROUNDS, b.memory.get(ValueLayout.JAVA_LONG, 2000));
        }
    }
}
