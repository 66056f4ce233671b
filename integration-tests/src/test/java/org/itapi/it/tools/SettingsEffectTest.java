package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.ServiceLoader;
import org.itapi.AdapterOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.Status;
import org.itapi.runtime.adapter.Providers;
import org.itapi.runtime.settings.Setting;
import org.itapi.runtime.settings.Settings;
import org.itapi.spi.Provider;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Settings change what real adapters do, and {@code itapi info} shows them. */
class SettingsEffectTest {
    private final List<String> changed = new ArrayList<>();

    @AfterEach
    void restore() {
        changed.forEach(System::clearProperty);
        Providers.configuration();
    }

    @Test
    void framingFollowsTheSettingUnlessTheCodeChose() {
        set("itapi.iwarp.crc", "off");
        try (var node = new Node("iwarp")) {
            InetSocketAddress address = node.listen();
            Endpoint plain = node.endpoint(Node.patient());
            node.connect(plain, node, address, node.endpoint(Node.patient()));
            assertFalse(plain.connection().orElseThrow().iwarp().orElseThrow().crc());

            Endpoint checked = node.endpoint(
                    Node.patient().withIwarp(IwarpOptions.defaults().withCrc(true)));
            node.connect(checked, node, address, node.endpoint(Node.patient()));
            assertTrue(checked.connection().orElseThrow().iwarp().orElseThrow().crc());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void theReceiverTimeoutEndsAWait(String adapter) {
        set("itapi.receiver-timeout", "37 ms");
        try (var node = new Node(adapter)) {
            Endpoint sender = node.endpoint(Node.patient());
            node.connect(sender, node, node.listen(), node.endpoint(EndpointOptions.defaults()));
            sender.postSend(LocalBuffer.EMPTY, 1);
            String causes = node.expect(Kind.BROKEN) + " " + node.expect(Kind.BROKEN);
            assertTrue(causes.contains("waited 37 ms"), causes);
        }
    }

    @Test
    void theConnectTimeoutEndsAnAttemptThatGetsNoAnswer() throws Exception {
        set("itapi.connect-timeout", "41ms");
        try (var mute = new ServerSocket(0, 1, Node.LOOPBACK);
                var node = new Node("iwarp")) {
            Endpoint endpoint = node.endpoint(EndpointOptions.defaults());
            endpoint.connect((InetSocketAddress) mute.getLocalSocketAddress());
            String cause = node.expect(Kind.FAILED).toString();
            assertTrue(cause.contains(Duration.ofMillis(41).toString()), cause);
            assertTrue(endpoint.toString().contains("with 127.0.0.1:" + mute.getLocalPort()), endpoint::toString);
        }
    }

    @Test
    void eachAdapterThatCanCaptureGetsAFileOfItsOwn(@TempDir Path folder) throws Exception {
        set("itapi.capture", folder.resolve("run.pcap").toString());
        List.of("shm", "iwarp", "iwarp")
                .forEach(adapter -> InterfaceAdapter.open(adapter).close());
        InterfaceAdapter.open("iwarp", AdapterOptions.defaults().withCapture(folder.resolve("own.pcap")))
                .close();
        try (var files = Files.list(folder)) {
            assertEquals(
                    List.of("own.pcap", "run-2.pcap", "run.pcap"),
                    files.map(file -> file.getFileName().toString()).sorted().toList());
        }
        assertTrue(Files.size(folder.resolve("run-2.pcap")) > 0);
        assertEquals(
                "rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(folder.resolve("run.pcap"))));

        set("itapi.capture", folder.resolve("missing/run.pcap").toString());
        assertTrue(assertThrows(ItException.class, () -> InterfaceAdapter.open("iwarp"))
                .getMessage()
                .contains("itapi.capture"));
    }

    @Test
    void hugePagesAreOnlyForLargeAllocationsThatLeaveTheChoiceOpen() {
        set("itapi.huge-pages-from", "2MiB");
        try (var node = new Node("shm")) {
            boolean hostHasThem = true;
            try {
                node.zone
                        .allocate(2 << 20, MemoryOptions.defaults().withHugePages(true))
                        .close();
            } catch (ItException none) {
                hostHasThem = false;
            }
            assertEquals(hostHasThem, node.zone.allocate(2 << 20).options().hugePages());
            assertFalse(node.zone.allocate(1 << 20).options().hugePages());
            assertFalse(node.zone
                    .allocate(2 << 20, MemoryOptions.defaults().withHugePages(false))
                    .options()
                    .hugePages());
        }
    }

    @Test
    void aSettingIsPassedOverByAnAdapterThatLacksItsCapability() {
        set("itapi.traffic-class", "104");
        set("itapi.known-users-only", "yes");
        try (var node = new Node("iwarp")) {
            assertEquals(
                    OptionalInt.empty(), node.endpoint(Node.patient()).options().trafficClass());
        }
    }

    @Test
    void fabricSettingsFillWhatTheCodeLeftOpen() {
        set("itapi.traffic-class", "104");
        set("itapi.retry-count", "3");
        set("itapi.adapter", "RoCE");
        try (var node = new Node("roce");
                var chosen = InterfaceAdapter.open()) {
            EndpointOptions options =
                    node.endpoint(Node.patient().withRetryCount(7)).options();
            assertEquals(OptionalInt.of(104), options.trafficClass());
            assertEquals(OptionalInt.of(7), options.retryCount());
            assertEquals("roce", chosen.name());
        }
    }

    @Test
    void everySettingOfOurProvidersIsInTheTable() {
        List<String> rows = Settings.rows().stream().map(Setting::name).toList();
        for (Provider provider : ServiceLoader.load(Provider.class)) {
            if (List.of("shm", "iwarp", "roce", "verbs").contains(provider.name())) {
                provider.settings()
                        .forEach(own -> assertTrue(rows.contains("itapi." + provider.name() + "." + own), own));
            }
        }
    }

    @Test
    void aBadValueOpensNothingAndInfoNamesIt() {
        set("itapi.peer-timeout", "30");
        ItException refusal = assertThrows(ItException.class, () -> InterfaceAdapter.open("shm"));
        assertEquals(Status.INVALID_ARGUMENT, refusal.status());
        assertTrue(refusal.getMessage().contains("itapi.peer-timeout is '30'. Give a time with its unit"));
        Run info = Run.itapi("info");
        assertEquals(1, info.status());
        assertTrue(info.out().contains("problem: The setting itapi.peer-timeout is '30'"), info::toString);
    }

    @Test
    void aPropertyWinsOverAVariableAndASlipDrawsOneWarning() throws Exception {
        String log = Child.run(
                List.of("env", "ITAPI_SPIN_LIMIT=1ms", "ITAPI_IWARP_SEND_BUFFER=1024 k", "ITAPI_PEER_TIMOUT=1s"),
                List.of("-XX:TieredStopAtLevel=1", "-Ditapi.spin-limit=0"),
                SettingsEffectTest.class);
        assertTrue(
                log.contains("{\"name\":\"itapi.spin-limit\",\"value\":\"0\",\"source\":\"itapi.spin-limit\"}"), log);
        assertTrue(log.contains("\"value\":\"1MiB\",\"source\":\"ITAPI_IWARP_SEND_BUFFER\"}"), log);
        assertTrue(log.contains("{\"name\":\"itapi.stall-timeout\",\"value\":\"2s\",\"source\":\"default\"}"), log);
        assertEquals(
                1,
                log.lines()
                        .filter(line -> line.matches("WARNING: .*ITAPI_PEER_TIMOUT.*nearest is ITAPI_PEER_TIMEOUT.*"))
                        .count(),
                log);
    }

    static void main() {
        InterfaceAdapter.open("iwarp").close();
        InterfaceAdapter.open("iwarp").close();
        System.out.println(Run.itapi("info --json --adapter iwarp").succeeded().out());
    }

    private void set(String name, String value) {
        changed.add(name);
        System.setProperty(name, value);
    }
}
