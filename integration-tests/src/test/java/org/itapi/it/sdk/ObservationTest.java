package org.itapi.it.sdk;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.IwarpOptions;
import org.itapi.ListenOptions;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.PeerAttributes;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.management.AdapterMXBean;
import org.itapi.management.AdapterStatus;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a process shows of itself: its beans, recordings, log lines and {@code toString}. */
class ObservationTest {
    private static final int WRONG_KEY = 0x5eed_c0de;
    private static final MBeanServer BEANS = ManagementFactory.getPlatformMBeanServer();

    @Test
    void eachAdapterHasABeanUntilItCloses() throws Exception {
        Set<ObjectName> before = beans();
        try (var one = new Node("iwarp");
                var other = new Node("iwarp")) {
            one.zone.allocate(4096);
            other.zone.allocate(8192);
            assertEquals(
                    List.of(4096L, 8192L),
                    beansSince(before).stream()
                            .map(AdapterMXBean::getRegisteredBytes)
                            .sorted()
                            .toList());
        }
        assertEquals(before, beans());
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void aStatusAndTheLogNameBothEndsOfAFailureButNotItsKey(String adapter) throws Exception {
        Set<ObjectName> before = beans();
        try (var log = new DebugLog();
                var node = new Node(adapter)) {
            Endpoint client = breakAConnection(node);
            AdapterMXBean bean = beansSince(before).getFirst();
            AdapterStatus status = bean.status(10, "");
            String local = text(client.connection().orElseThrow().localAddress());
            String peer = text(client.connection().orElseThrow().remoteAddress());

            assertEquals(Map.of("INVALID_KEY", 2L), bean.getFailedConnections());
            assertTrue(
                    status.recentFailures().stream()
                            .anyMatch(failure -> failure.local().equals(local)
                                    && failure.peer().equals(peer)
                                    && failure.status().equals("INVALID_KEY")),
                    status::toString);
            assertTrue(status.endpoints().getFirst().why().startsWith("INVALID_KEY: "), status::toString);
            assertTrue(
                    log.lines.toString().contains(local + " with " + peer + " failed: INVALID_KEY"),
                    log.lines::toString);
            assertTrue(log.lines.toString().contains(peer + " with " + local + " is established"), log.lines::toString);
            String all = status + " " + log.lines;
            assertTrue(all.contains("(hidden)"), all);
            assertFalse(all.contains(Integer.toHexString(WRONG_KEY)), all);
        }
    }

    @Test
    void aBusyEndpointHasRatesAndNoReasonToWait() throws Exception {
        Set<ObjectName> before = beans();
        try (var node = new Node("shm")) {
            Endpoint client = node.endpoint(Node.patient());
            node.connect(client, node, node.listen(), node.endpoint(Node.patient()));
            var memory = node.zone.allocate(4096, Access.REMOTE_READ);
            AdapterMXBean bean = beansSince(before).getFirst();
            var asking = new FutureTask<>(() -> bean.status(1, ""));
            Thread.ofPlatform().start(asking);
            while (!asking.isDone()) {
                client.postRead(memory.slice(0, 1000), memory.remoteBuffer().slice(2000, 1000), 1);
                node.completions.take(Node.WAIT).orThrow();
                Thread.sleep(2);
            }
            AdapterStatus.Endpoint busiest = asking.get().endpoints().getFirst();
            assertEquals(List.of(), busiest.waits());
            assertTrue(busiest.rates().operations() > 0, busiest::toString);
            assertEquals((double) busiest.rates().operations(), busiest.rates().bytes() / 1000.0, 3, busiest::toString);
            assertEquals(2, asking.get().matchingEndpoints());
        }
    }

    /** In a new JVM, because a recorder stays on for good. */
    @Test
    void aRecordingHasEachKindOfEvent(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("events.jfr");
        Child.run(List.of(), List.of("-Xmx96m", "-XX:TieredStopAtLevel=1"), Recorded.class, file);
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);

        RecordedEvent connect = first(events, "Connect");
        assertTrue(connect.getString("peer").matches("127\\.0\\.0\\.1:\\d+"), connect::toString);
        assertTrue(connect.getString("negotiated").contains("crc=true"), connect::toString);
        assertEquals("INVALID_KEY", first(events, "End").getString("status"));
        assertEquals("INVALID_KEY", first(events, "Failure").getString("status"));
        assertEquals(4096, first(events, "Registration").getLong("bytes"));
        assertTrue(first(events, "ReceiverWait").getDuration("waited").toMillis() >= 1);
        assertFalse(events.toString().contains(Integer.toHexString(WRONG_KEY)));
    }

    @Test
    void aJvmWithoutManagementOrRecorderRunsTraffic() throws Exception {
        String log = Child.run(
                List.of(),
                List.of("--limit-modules=java.base,jdk.net", "-Ditapi.jmx=true", "-XX:TieredStopAtLevel=1"),
                Small.class);
        assertFalse(log.contains("Exception") || log.contains("Error"), log);
    }

    @Test
    void everyHandleEventAndOptionSaysWhatItIs() {
        try (var node = new Node("iwarp")) {
            var errors = node.adapter.createAsyncDispatcher(4);
            var own = node.adapter.createSoftwareDispatcher(1);
            node.adapter.createAggregateDispatcher(node.adapter.createPortDispatcher(1));
            node.zone.createRemoteRegion(RemoteMemoryRegion.Scope.ANY);
            node.zone.createUnlinkedRegion();
            node.zone.createSharedReceiveQueue(4, 1);
            node.zone.createAddressHandle(node.zone
                    .createDatagramEndpoint(Node.LOOPBACK, node.completions, Node.patient())
                    .address());
            Endpoint client = breakAConnection(node);
            own.post("wake");

            var all = new ArrayList<Object>(node.adapter.handles());
            all.addAll(List.of(
                    node.adapter,
                    node.adapter.info(),
                    node.adapter.peers(),
                    node.adapter.statistics(),
                    client.statistics()));
            all.addAll(List.of(
                    client.connection().orElseThrow(),
                    client.createSendList(),
                    errors.take(Node.WAIT),
                    own.take(Node.WAIT)));
            all.addAll(List.of(
                    AdapterOptions.defaults(), ConnectOptions.defaults(), client.options(), IwarpOptions.defaults()));
            all.addAll(List.of(ListenOptions.defaults(), MemoryOptions.defaults(), PeerAttributes.defaults()));
            all.forEach(each -> assertFalse(each.toString().matches(".*(@\\p{XDigit}+|\\(open\\)).*"), each::toString));

            String peer = text(client.connection().orElseThrow().remoteAddress());
            assertTrue(
                    client.toString().matches("endpoint \\d+ \\(NON_OPERATIONAL .* with " + peer + ", sends 0/128.*"),
                    client::toString);
            assertTrue(client.statistics().toString().contains("failedConnections={INVALID_KEY=1}"));
            assertEquals(
                    "ConnectOptions[privateData=2 bytes, timeout=1500ms",
                    ConnectOptions.defaults()
                            .withPrivateData(new byte[2])
                            .withTimeout(Duration.ofMillis(1500))
                            .toString()
                            .replaceFirst(", neg.*", ""));
        }
    }

    /** Has a message wait for its receive, and then reads with a wrong key. */
    private static Endpoint breakAConnection(Node node) {
        Endpoint client = node.endpoint(Node.patient());
        Endpoint server = node.endpoint(Node.patient());
        node.connect(client, node, node.listen(), server);
        client.postSend(LocalBuffer.EMPTY, 1);
        Deadline.await("the message", () -> server.statistics().count(Counter.RECEIVER_WAITS) > 0);
        // Longer than the run clock can step back.
        long since = RunClock.nanos();
        Deadline.await("a notable wait", () -> RunClock.since(since) > 80_000_000);
        server.postReceive(LocalBuffer.EMPTY, 2);
        client.postRead(node.zone.allocate(4096).slice(0, 8), RemoteBuffer.of(WRONG_KEY, 0, 8), 3);
        node.expect(Kind.BROKEN);
        node.expect(Kind.BROKEN);
        return client;
    }

    private static RecordedEvent first(List<RecordedEvent> events, String name) {
        return events.stream()
                .filter(event -> event.getEventType().getName().equals("org.itapi." + name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("No " + name + " in " + events));
    }

    private static String text(InetSocketAddress address) {
        return address.getAddress().getHostAddress() + ":" + address.getPort();
    }

    private static Set<ObjectName> beans() throws MalformedObjectNameException {
        return BEANS.queryNames(new ObjectName("org.itapi:type=Adapter,*"), null);
    }

    private static List<AdapterMXBean> beansSince(Set<ObjectName> before) throws MalformedObjectNameException {
        var added = new HashSet<>(beans());
        added.removeAll(before);
        return added.stream()
                .map(name -> JMX.newMXBeanProxy(BEANS, name, AdapterMXBean.class))
                .toList();
    }

    static final class Recorded {
        static void main(String[] arguments) throws Exception {
            try (var node = new Node("iwarp");
                    var recording = new Recording()) {
                recording.start();
                breakAConnection(node);
                recording.dump(Path.of(arguments[0]));
            }
        }
    }

    static final class Small {
        static void main() {
            assertTrue(ModuleLayer.boot().findModule("java.management").isEmpty());
            List.of("shm", "iwarp")
                    .forEach(adapter -> PackagingTest.Traffic.exchange(adapter).close());
        }
    }

    private static final class DebugLog extends Handler implements AutoCloseable {
        final List<String> lines = new CopyOnWriteArrayList<>();
        private final Logger logger = Logger.getLogger("org.itapi");
        private final Level before = logger.getLevel();

        DebugLog() {
            logger.setLevel(Level.FINE);
            logger.addHandler(this);
        }

        @Override
        public void publish(LogRecord record) {
            lines.add(new SimpleFormatter().formatMessage(record));
        }

        @Override
        public void flush() {}

        @Override
        public void close() {
            logger.removeHandler(this);
            logger.setLevel(before);
        }
    }
}
