package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.itapi.EndpointOptions;
import org.itapi.PathInfo;
import org.junit.jupiter.api.Test;

/** An endpoint's options reach the device. */
class TuningTest {
    private final Map<String, Integer> seen = new ConcurrentHashMap<>();

    private int record(Call call, long[] a) {
        if (call == Call.IBV_MODIFY_QP && Mem.getInt(a[1] + Ibv.QpAttr.STATE) == C.IBV_QPS_RTR) {
            seen.put("rnr timer", Mem.getByte(a[1] + Ibv.QpAttr.MIN_RNR_TIMER));
            seen.put("level", Mem.getByte(a[1] + Ibv.QpAttr.AH + Ibv.AhAttr.SL));
            seen.put("class", Mem.getByte(a[1] + Ibv.QpAttr.AH + Ibv.AhAttr.GRH + Ibv.GlobalRoute.TRAFFIC_CLASS));
        } else if (call == Call.IBV_MODIFY_QP && Mem.getInt(a[1] + Ibv.QpAttr.STATE) == C.IBV_QPS_RTS) {
            seen.put("retries", Mem.getByte(a[1] + Ibv.QpAttr.RETRY_COUNT));
            seen.put("ack timeout", Mem.getByte(a[1] + Ibv.QpAttr.TIMEOUT));
        } else if (call == Call.RDMA_SET_OPTION && a[2] == C.RDMA_OPTION_ID_TOS) {
            seen.put("route's class", Mem.getByte(a[3]));
        } else if (call == Call.RDMA_CONNECT || call == Call.RDMA_ACCEPT) {
            seen.put("rnr retries", Mem.getByte(a[1] + Rdma.ConnParam.RNR_RETRY_COUNT));
        }
        return 0;
    }

    @Test
    void bothSidesPassTheirOptionsDown() {
        var options = EndpointOptions.defaults()
                .withServiceLevel(5)
                .withTrafficClass(106)
                .withRetryCount(3)
                .withPeerTimeout(Duration.ofMillis(300))
                .withReceiverTimeout(Duration.ofMillis(4));
        // Code 12 is 0.64 ms, and 4.096 us times 2 to the 12th is 17 ms, which a card may make 67.
        var expected = new HashMap<>(
                Map.of("rnr timer", 12, "rnr retries", 6, "level", 5, "class", 106, "retries", 3, "ack timeout", 12));
        try (var rig = new Rig()) {
            rig.verbs.interceptor = this::record;
            rig.request().accept(rig.endpoint(options));
            rig.connections.take(Rig.PATIENCE).orThrow();
            assertEquals(expected, seen);

            seen.clear();
            PathInfo path =
                    rig.connect(options).connection().orElseThrow().path().orElseThrow();
            expected.put("route's class", 106);
            assertEquals(expected, seen);
            assertEquals(OptionalInt.of(5), path.serviceLevel());
            assertEquals(OptionalInt.of(106), path.trafficClass());
        }
    }

    @Test
    void theDefaultTimerIsShorterThanTheKernelsAndZeroMeansNoRetry() {
        try (var rig = new Rig()) {
            rig.verbs.interceptor = this::record;
            rig.connect(EndpointOptions.defaults());
            assertEquals(163_840, Tuning.timerMicros(seen.get("rnr timer")));

            rig.connect(EndpointOptions.defaults().withReceiverTimeout(Duration.ZERO));
            assertEquals(0, seen.get("rnr retries"));
        }
    }

    @Test
    void timerCodesFollowInfiniBandsTable() {
        assertEquals(
                List.of(655_360L, 10L, 20L, 30L, 40L, 60L, 640L, 491_520L),
                IntStream.of(0, 1, 2, 3, 4, 5, 12, 31)
                        .mapToObj(Tuning::timerMicros)
                        .toList());
        assertEquals(0, Tuning.timerCode(Long.MAX_VALUE));
        assertEquals(1, Tuning.ackExponent(Duration.ofNanos(1), 7));
        assertEquals(31, Tuning.ackExponent(Duration.ofSeconds(Long.MAX_VALUE), 0));
    }
}
