package org.itapi.tools.perf;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HexFormat;
import org.itapi.RemoteBuffer;
import org.junit.jupiter.api.Test;

class PlanTest {
    private static final String AFTER_THE_VERSION = "01000001" + "00000008" + "00000040" + "00000000";

    private static void assertOffer(String version, boolean exclusive) {
        var plan = new Plan(Workload.SEND_BW, 8, 64, Plan.Waiting.POLL, false, 0, Plan.Placement.PINNED, exclusive);
        byte[] offer = plan.offer(RemoteBuffer.EMPTY);

        assertEquals(
                "707266" + version + AFTER_THE_VERSION + "00".repeat(RemoteBuffer.BYTES),
                HexFormat.of().formatHex(offer));
        assertEquals(plan, Plan.parse(offer).plan());
    }

    @Test
    void aPlainPlanHasTheBytesOfTheFirstVersion() {
        assertOffer("01", false);
    }

    @Test
    void anExclusivePlanHasAVersionThatOlderServersRefuse() {
        assertOffer("02", true);
    }
}
