package org.itapi.verbs;

import static org.itapi.verbs.Rig.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.itapi.Access;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.MemoryOptions;
import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each setting reaches the device, or is refused by name. */
class SettingsTest {
    private final FakeVerbs verbs = new FakeVerbs(Personality.MLX5);

    @Test
    void aLargerInlineSizeIsUsedAndCostsDepth() {
        try (var rig = new Rig(verbs, Map.of("inline-size", " 220\r\n"))) {
            assertEquals(220, rig.adapter.info().limit(Limit.INLINE_DATA));
            assertEquals(4680, rig.adapter.info().limit(Limit.QUEUE_DEPTH));
            Endpoint endpoint = rig.connect(EndpointOptions.defaults());

            endpoint.postSend(rig.region.slice(0, 220), 1);
            endpoint.postSend(rig.region.slice(0, 221), 2);

            assertEquals(
                    List.of(220, 0),
                    verbs.data.posted.stream()
                            .map(post -> post.inline().length())
                            .toList());
        }
    }

    /** Only {@code ibv_reg_mr_iova2} takes the optional flags: {@code libibverbs/verbs.h}, {@code __ibv_reg_mr}. */
    @Test
    void relaxedOrderingIsAskedOfEveryRegistration() {
        try (var rig = new Rig(verbs, Map.of("relaxed-ordering", "TRUE"))) {
            var seen = new ArrayList<String>();
            verbs.interceptor = (call, a) -> {
                if (call.name().startsWith("IBV_REG_MR")) {
                    seen.add(call + " " + (a[3] == a[1]) + " " + ((a[4] & C.IBV_ACCESS_RELAXED_ORDERING) != 0));
                }
                return 0;
            };
            rig.zone.allocate(4096, MemoryOptions.of(Access.REMOTE_WRITE).withZeroBased(true));
            assertEquals(List.of("IBV_REG_MR_IOVA2 true true", "IBV_REG_MR_IOVA2 false true"), seen);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"All; 1 2 3 0 1", "2; 2 2 2 2 2", "0 - 1, 3; 1 3 0 1 3"})
    void dispatchersTakeTheVectorsInTurn(String setting, String expected) {
        try (var rig = new Rig(verbs, Map.of("completion-vectors", setting))) {
            var vectors = new ArrayList<String>();
            verbs.interceptor = (call, a) -> {
                if (call == Call.IBV_CREATE_CQ) {
                    vectors.add(Long.toString(a[4]));
                }
                return 0;
            };
            while (vectors.size() < 5) {
                rig.adapter.createCompletionDispatcher(1);
            }
            assertEquals(expected, String.join(" ", vectors));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Unlimited,        , 7,    640",
        "        7,    10us, 7,     10",
        "        2,        , 2, 491520",
        "         , 1.28 MS, 6,   1280"
    })
    void receiverRetriesAndTheirTimerReachTheCard(String retries, String timer, long count, long micros) {
        var settings = new HashMap<String, String>();
        settings.compute("rnr-retries", (_, _) -> retries);
        settings.compute("rnr-timer", (_, _) -> timer);
        try (var rig = new Rig(verbs, settings)) {
            var seen = new CopyOnWriteArrayList<Long>();
            verbs.interceptor = (call, a) -> {
                if (call == Call.RDMA_CONNECT) {
                    seen.add((long) Mem.getByte(a[1] + Rdma.ConnParam.RNR_RETRY_COUNT));
                } else if (call == Call.IBV_MODIFY_QP && Mem.getInt(a[1] + Ibv.QpAttr.STATE) == C.IBV_QPS_RTR) {
                    seen.add(Tuning.timerMicros(Mem.getByte(a[1] + Ibv.QpAttr.MIN_RNR_TIMER)));
                }
                return 0;
            };
            rig.connect(EndpointOptions.defaults());
            rig.connect(EndpointOptions.defaults().withReceiverTimeout(Duration.ofMillis(60)));
            assertEquals(List.of(count, micros, 6L, 10_240L), seen, "the settings, then an endpoint's own timeout");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "MLX5,        inline-size,        829,    LIMIT_EXCEEDED,   at most 828",
        "IRDMA_IWARP, inline-size,        64,     LIMIT_EXCEEDED,   at most 48",
        "MLX5,        completion-vectors, 2-4,    LIMIT_EXCEEDED,   at most 3",
        "IRDMA_ROCE,  relaxed-ordering,   true,   UNSUPPORTED,      ignores",
        "IRDMA_ROCE,  rnr-timer,          1ms,    UNSUPPORTED,      ignores",
        "CXGB4,       rnr-retries,        3,      UNSUPPORTED,      iWARP",
        "CXGB4,       signal-every,       16,     UNSUPPORTED,      iWARP",
        "MLX5,        inline-size,        -1,     INVALID_ARGUMENT, from 0 to",
        "MLX5,        signal-every,       0,      INVALID_ARGUMENT, from 1 to",
        "MLX5,        relaxed-ordering,   maybe,  INVALID_ARGUMENT, true or false",
        "MLX5,        completion-vectors, 3-1,    INVALID_ARGUMENT, 0-3",
        "MLX5,        rnr-retries,        8,      INVALID_ARGUMENT, unlimited",
        "MLX5,        rnr-timer,          12,     INVALID_ARGUMENT, its unit",
        "MLX5,        rnr-timer,          1000ms, INVALID_ARGUMENT, 655.36ms"
    })
    void whatCannotWorkIsRefusedByName(Personality card, String name, String value, Status status, String reason) {
        var device = new FakeVerbs(card);
        assertRefused(status, () -> FakeProvider.open(device, Map.of(name, value)), name, reason);
        assertEquals(List.of(), device.leaks());
    }

    @Test
    void anyTextIsTakenOrRefusedByName() {
        var random = new Random(15);
        List<String> parts =
                List.of("0", "7", "99999999999", "-", ",", ".", " ", "us", "ms", "all", "on", "\u0663", "%s");
        int taken = 0;
        for (String name : Settings.NAMES.stream().sorted().toList()) {
            for (int round = 0; round < 500; round++) {
                String value = random.ints(random.nextInt(5), 0, parts.size())
                        .mapToObj(parts::get)
                        .collect(Collectors.joining());
                try {
                    assertEquals(Settings.parse(Map.of(name, value)), Settings.parse(Map.of(name, value + " ")));
                    taken++;
                } catch (ItException e) {
                    assertEquals(Status.INVALID_ARGUMENT, e.status());
                    assertTrue(e.getMessage().contains(name), e::getMessage);
                }
            }
        }
        assertTrue(taken > 50, "only " + taken + " values made sense");
    }
}
