package org.itapi.verbs;

import static org.itapi.verbs.Rig.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.Port;
import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an adapter says of itself, on hosts that are not like the lab. */
class SurveyTest {
    private static final List<String> GIDS = List.of("0000:0000:0000:0000:0000:ffff:7f00:0001");

    private final FakeVerbs verbs = new FakeVerbs(Personality.MLX5);

    private AdapterInfo info() {
        return new VerbsProvider(() -> verbs).adapters().getFirst();
    }

    /** The tables of devices in {@code providers/mlx4/mlx4.c} and {@code providers/mlx5/mlx5.c}. */
    @ParameterizedTest
    @CsvSource({
        "0x02c9, 0x1010, MLX4",
        "0x02c9, 0x673c, MLX4",
        "0x02c9, 0x1011, MLX5",
        "0x02c9, 0xa2dc, MLX5",
        "0x1077, 0x8070, OTHER"
    })
    void driversAreKnownByTheirIds(String vendor, String part, Driver driver) {
        assertEquals(driver, Driver.of(Integer.decode(vendor), Integer.decode(part)));
    }

    /** {@code core/sysfs.c}, {@code rate_show}. */
    @ParameterizedTest
    @CsvSource({
        "800 Gb/sec (4X XDR), 1, 800000000000, 4, 1",
        "2.5 Gb/sec (1X SDR), -1, 2500000000, 1, ",
        "nonsense, nonsense, 0, 0, "
    })
    void speedWidthAndNodeComeFromSysfs(
            String rate, String node, long bits, int lanes, Integer expected, @TempDir Path folder) throws IOException {
        Files.writeString(Files.createDirectories(folder.resolve("ports/1")).resolve("rate"), rate + "\n");
        Files.writeString(Files.createDirectories(folder.resolve("device")).resolve("numa_node"), node + "\n");
        verbs.setFolder(folder);

        AdapterInfo info = info();

        Port port = info.ports().getFirst();
        assertEquals(bits, port.bitsPerSecond());
        assertEquals(lanes, port.lanes());
        assertEquals(expected == null ? OptionalInt.empty() : OptionalInt.of(expected), info.numaNode());
    }

    /** {@code rdma_bind_addr(3)}: librdmacm finds a device by an IP address. */
    @Test
    void theDefaultDeviceIsOneWithAnAddress() {
        verbs.hasOtherDevice = true;
        assertTrue(info().ports().getFirst().isUp());
        try (var rig = new Rig(verbs)) {
            assertEquals("verbs:" + FakeVerbs.DEVICE, rig.adapter.name());
        }
    }

    /** {@code libibverbs/cmd_ioctl.h}, {@code fill_attr_out}, takes at most 65,535 bytes. */
    @Test
    void aSwitchsManyPortsHideNoGidAndNeedNoWalk() {
        verbs.portCount = 16;
        verbs.gidsOfAPort = 256;
        var walked = new AtomicInteger();
        verbs.interceptor = (call, _) -> {
            walked.addAndGet(call == Call.IBV_QUERY_GID ? 1 : 0);
            return 0;
        };
        assertEquals(GIDS, info().ports().getFirst().gids());
        assertEquals(0, walked.get());
    }

    @Test
    void aPortThatIsDownDoesNotShortenDatagrams() {
        verbs.portCount = 2;
        assertEquals(1024, info().limit(Limit.DATAGRAM_SIZE));
    }

    /** {@code debian/libibverbs1.symbols} dates these to versions 32, 28 and 25. */
    @Test
    void anOldLibraryLosesOnlyWhatItLacks() {
        verbs.missing.addAll(List.of(Call._IBV_QUERY_GID_TABLE, Call.IBV_REG_MR_IOVA2, Call.IBV_REG_MR_IOVA));
        verbs.gidsOfAPort = 4;
        try (var rig = new Rig(verbs)) {
            assertEquals(GIDS, rig.adapter.info().ports().getFirst().gids());
            assertFalse(rig.adapter.info().has(Capability.ZERO_BASED_REGIONS));
            rig.zone.createDatagramEndpoint(Rig.ADDRESS.getAddress(), rig.completions);
        }
        assertRefused(
                Status.UNSUPPORTED,
                () -> FakeProvider.open(verbs, Map.of("relaxed-ordering", "true")),
                "relaxed-ordering",
                "version 28");
    }
}
