package org.itapi.it.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.itapi.Access;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.AddressHandle;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.DatagramEndpoint;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.PathInfo;
import org.itapi.Port;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.Transport;
import org.itapi.testing.Loop;
import org.itapi.testing.Node;
import org.junit.jupiter.api.function.Executable;

/** What the conformance kit cannot know of a verbs device. It runs in the guest, and ends by removing the device. */
public final class DeviceChecks {
    static final String FINISHED = "all device checks passed";

    private final LabDevice device;
    private final InetAddress address;

    private DeviceChecks(LabDevice device) {
        this.device = device;
        address = InetAddress.ofLiteral(System.getenv(device.addressVariable));
    }

    /** Takes the name of a {@link LabDevice}. */
    public static void main(String[] args) throws Throwable {
        var checks = new DeviceChecks(LabDevice.valueOf(args[0]));
        checks.shell("true"); // The JVM sets up its own handling of child processes.
        List<String> handlers = signalHandlers();
        run("advertisesWhatTheDeviceReports", checks::advertisesWhatTheDeviceReports);
        run("postingAndPollingAllocateNothing", checks::postingAndPollingAllocateNothing);
        run("closingAnyHandleUnderTrafficIsSafe", checks::closingAnyHandleUnderTrafficIsSafe);
        run("closingASinkStopsAReadUnderWay", checks::closingASinkStopsAReadUnderWay);
        run("settingsWorkOrAreRefused", checks::settingsWorkOrAreRefused);
        run("hugePagesCarryData", checks::hugePagesCarryData);
        run("connectsOverIpv6", checks::connectsOverIpv6);
        run("aSilentListenerDelaysNobody", checks::aSilentListenerDelaysNobody);
        assertEquals(handlers, signalHandlers());
        run("survivesTheRemovalOfItsDevice", checks::survivesTheRemovalOfItsDevice);
        System.out.println(FINISHED);
    }

    private static void run(String name, Executable check) throws Throwable {
        long start = System.nanoTime();
        check.execute();
        System.out.println(name + ": " + (System.nanoTime() - start) / 1_000_000 + " ms");
    }

    private static List<String> signalHandlers() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("SigCgt") || line.startsWith("SigIgn"))
                .toList();
    }

    private Loop loop() {
        return Loop.on(InterfaceAdapter.open(device.adapter()), address);
    }

    private String shell(String command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder("sh", "-c", command)
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertEquals(0, process.waitFor(), output);
        return output;
    }

    private static long number(String devinfo, String name) {
        Matcher found = Pattern.compile("\\b" + name + ":\\s+(\\w+)").matcher(devinfo);
        assertTrue(found.find(), name);
        return Long.decode(found.group(1));
    }

    private void advertisesWhatTheDeviceReports() throws Exception {
        String devinfo = shell("ibv_devinfo -v -d " + device.device);
        try (var adapter = InterfaceAdapter.open(device.adapter())) {
            AdapterInfo info = adapter.info();
            assertEquals(List.of(), info.problems());
            assertEquals(devinfo.contains("iWARP") ? Transport.IWARP : Transport.INFINIBAND, info.transport());
            Map.of(
                            Limit.REGIONS, "max_mr",
                            Limit.WINDOWS, "max_mw",
                            Limit.ENDPOINTS, "max_qp",
                            Limit.SHARED_QUEUE_DEPTH, "max_srq_wr",
                            Limit.GATHER, "max_sge",
                            Limit.READ_GATHER, "max_sge_rd",
                            Limit.INBOUND_READ_DEPTH, "max_qp_rd_atom",
                            Limit.OUTBOUND_READ_DEPTH, "max_qp_init_rd_atom")
                    .forEach((limit, name) -> assertEquals(number(devinfo, name), info.limit(limit), name));
            assertEquals(number(devinfo, "max_qp_wr") - 1, info.limit(Limit.QUEUE_DEPTH));
            assertEquals(Math.min(number(devinfo, "max_msg_sz"), Integer.MAX_VALUE), info.limit(Limit.MESSAGE_SIZE));
            assertEquals((number(devinfo, "max_cqe") - 16) / 2, info.limit(Limit.DISPATCHER_SIZE));
            Map.of(
                            Capability.ATOMICS,
                            !devinfo.contains("ATOMIC_NONE"),
                            Capability.WIDE_WINDOWS,
                            devinfo.contains("MEM_WINDOW\n"),
                            Capability.NARROW_WINDOWS,
                            devinfo.contains("MEM_WINDOW_TYPE_2"),
                            Capability.SHARED_RECEIVE_QUEUES,
                            number(devinfo, "max_srq") > 0,
                            Capability.SHARED_QUEUE_RESIZE,
                            devinfo.contains("SRQ_RESIZE"),
                            Capability.DATAGRAMS,
                            number(devinfo, "max_ah") > 0,
                            Capability.MULTICAST,
                            number(devinfo, "max_mcast_grp") > 0)
                    .forEach((capability, expected) -> assertEquals(expected, info.has(capability), capability.name()));

            Port port = info.ports().getFirst();
            assertTrue(port.isUp());
            assertEquals(device.networkInterface, port.name());
            assertEquals(address, port.addresses().getFirst());
            assertEquals(number(devinfo, "active_mtu"), port.mtu());
            Matcher link = Pattern.compile("active_width:\\s+(\\d+)X.*\\s+active_speed:\\s+([\\d.]+) Gbps")
                    .matcher(devinfo);
            assertTrue(link.find(), devinfo);
            assertEquals(Integer.parseInt(link.group(1)), port.lanes());
            assertEquals(Math.round(Double.parseDouble(link.group(2)) * 1e9) * port.lanes(), port.bitsPerSecond());
            assertEquals(number(devinfo, "pkey_tbl_len"), port.partitionKeys().size());
            assertEquals(
                    devinfo.lines().filter(line -> line.contains("GID[")).count(),
                    port.gids().size());
            PathInfo path = adapter.path(address);
            assertEquals(address, path.source());
            assertEquals(
                    port.partitionKeys().stream().findFirst(),
                    path.partitionKey().stream().boxed().findFirst());
            path.sourceGid().ifPresent(gid -> assertTrue(port.gids().contains(gid), gid));

            var loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            ItException refusal =
                    assertThrows(ItException.class, () -> adapter.listen(loopback, adapter.createRequestDispatcher(1)));
            assertEquals(Status.ADDRESS_UNAVAILABLE, refusal.status());
            assertTrue(
                    refusal.getMessage().contains(address.getHostAddress() + " (" + device.adapter() + ")"),
                    refusal.getMessage());
        }
    }

    private void postingAndPollingAllocateNothing() {
        try (Loop loop = loop()) {
            LocalMemoryRegion memory = loop.memory;
            RemoteBuffer remote = memory.remoteBuffer();
            assertAllocatesNothing(loop.completions, 4, () -> {
                assertTrue(loop.server.tryPostReceive(memory, 4096, 64, 0, PostFlags.NONE));
                assertTrue(loop.client.tryPostWrite(memory, 0, 512, remote, 1024, 0, PostFlags.MORE));
                assertTrue(loop.client.tryPostRead(memory, 2048, 512, remote, 0, 0, PostFlags.NONE));
                assertTrue(loop.client.tryPostSend(memory, 0, 8, 0, PostFlags.NONE));
            });
            if (loop.adapter.info().has(Capability.DATAGRAMS)) {
                DatagramEndpoint endpoint = loop.zone.createDatagramEndpoint(address, loop.completions);
                AddressHandle self = loop.zone.createAddressHandle(endpoint.address());
                assertAllocatesNothing(loop.completions, 2, () -> {
                    assertTrue(endpoint.tryPostReceive(memory, 4096, 64, 0));
                    assertTrue(endpoint.tryPostSend(memory, 0, 8, self, 0, PostFlags.NONE));
                });
            }
        }
    }

    /** Takes the least of some rounds, since the JVM allocates on this thread too while it links calls. */
    private static void assertAllocatesNothing(CompletionDispatcher completions, int perLap, Runnable lap) {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 20 && least > 0; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int laps = 0; laps < 100; laps++) {
                lap.run();
                for (int left = perLap; left > 0; LockSupport.parkNanos(left == 0 ? 0 : 100_000)) {
                    left -= completions.poll(view -> assertTrue(view.isSuccess()), left);
                }
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertEquals(0, least, "bytes allocated in 100 laps");
    }

    @SuppressWarnings("MustBeClosedChecker") // Its close is one of those under test.
    private void closingAnyHandleUnderTrafficIsSafe() throws Exception {
        String resources = "rdma resource show " + device.device + "; ls /proc/"
                + ProcessHandle.current().pid() + "/fd -l | grep -c infiniband || true";
        String before = shell(resources);
        for (int round = 0; round < 14; round++) {
            try (Loop loop = loop()) {
                Arena arena = Arena.ofShared();
                LocalMemoryRegion source = loop.zone.register(arena.allocate(4096));
                RemoteBuffer remote = loop.memory.remoteBuffer();
                var laps = new Semaphore(0);
                var stop = new AtomicBoolean();
                CompletableFuture<Void> worker = CompletableFuture.runAsync(
                        () -> {
                            for (; !stop.get(); laps.release()) {
                                try {
                                    loop.client.tryPostWrite(source, 0, 8, remote, 0, 1, PostFlags.MORE);
                                    loop.client.tryPostWrite(source, 0, 4096, remote, 0, 2, PostFlags.NONE);
                                    loop.completions.poll(view -> {}, 16);
                                } catch (ItException e) {
                                    LockSupport.parkNanos(1_000_000); // The only kind that is allowed.
                                }
                            }
                        },
                        Thread.ofPlatform()::start);
                laps.tryAcquire(10, 60, TimeUnit.SECONDS);

                List.<AutoCloseable>of(
                                loop.client, loop.server, source, arena, loop.completions, loop.zone, loop.adapter)
                        .get(round % 7)
                        .close();

                laps.drainPermits();
                laps.tryAcquire(3, 60, TimeUnit.SECONDS);
                stop.set(true);
                worker.get();
            }
        }
        assertEquals(before, shell(resources), "the kernel's objects, and our descriptors");
    }

    /** The kit closes the sink at once, which is mostly before the first byte. This waits for that byte. */
    private void closingASinkStopsAReadUnderWay() throws InterruptedException {
        int size = 8 << 20;
        try (Arena arena = Arena.ofShared();
                Loop loop = loop()) {
            MemorySegment memory = arena.allocate(size);
            LocalMemoryRegion sink = loop.zone.register(memory);
            LocalMemoryRegion source = loop.zone.allocate(size, Access.REMOTE_READ);
            source.segment().fill((byte) 1);
            loop.client.postRead(sink.buffer(), source.remoteBuffer(), 1);
            while (memory.get(ValueLayout.JAVA_BYTE, 0) == 0) {
                Thread.sleep(1);
            }

            sink.close();
            memory.set(ValueLayout.JAVA_BYTE, size - 1, (byte) 7);

            Status status = loop.completions.take(Node.WAIT).status();
            assertEquals(7, memory.get(ValueLayout.JAVA_BYTE, size - 1), "after a Read that ended with " + status);
            System.out.println("The Read ended with " + status);
        }
    }

    private void settingsWorkOrAreRefused() throws InterruptedException {
        AdapterOptions tuned = AdapterOptions.defaults()
                .withSetting("inline-size", "80")
                .withSetting("completion-vectors", "0")
                .withSetting("signal-every", "8")
                .withSetting("rnr-retries", "unlimited")
                .withSetting("rnr-timer", "20ms");
        if (device == LabDevice.SIW) {
            ItException refusal = assertThrows(ItException.class, () -> InterfaceAdapter.open(device.adapter(), tuned));
            assertEquals(Status.UNSUPPORTED, refusal.status());
            return;
        }
        try (var loop = Loop.on(InterfaceAdapter.open(device.adapter(), tuned), address)) {
            loop.memory.segment().asSlice(0, 80).fill((byte) 5);
            for (int at = 1; at <= 20; at++) {
                RemoteBuffer target = loop.memory.remoteBuffer().slice(80L * at, 80);
                loop.client.postWrite(loop.memory.slice(0, 80), target, 1, PostFlags.UNSIGNALLED);
            }
            loop.client.postSend(loop.memory.slice(0, 80), 2, PostFlags.UNSIGNALLED);
            Thread.sleep(500); // Far beyond six retries of that timer.
            loop.server.postReceive(loop.memory.slice(80 * 21, 80), 3);
            assertEquals(3, loop.completions.take(Node.WAIT).orThrow().cookie());
            assertEquals(
                    80 * 22,
                    loop.memory.segment().mismatch(Arena.ofAuto().allocate(8192).fill((byte) 5)));

            // It waits for the unsignalled posts, whose end only the provider's empty Write shows.
            loop.client.disconnect();
            for (int side = 0; side < 2; side++) {
                assertEquals(
                        ConnectionEvent.Kind.DISCONNECTED,
                        loop.connections.take(Node.WAIT).kind());
            }
            assertEquals(0, loop.completions.poll(view -> {}, 1));
        }
    }

    private void hugePagesCarryData() throws Exception {
        shell("echo 2 > /proc/sys/vm/nr_hugepages");
        try (Loop loop = loop()) {
            LocalMemoryRegion huge = loop.zone.allocate(
                    3 << 20, MemoryOptions.of(Access.REMOTE_READ).withHugePages(true));
            assertEquals(0, number(shell("cat /proc/meminfo"), "HugePages_Free"));
            long acrossPages = (2 << 20) - 2;
            huge.segment().setString(acrossPages, "huge");
            loop.client.postRead(loop.memory.slice(0, 5), huge.remoteBuffer().slice(acrossPages, 5), 1);
            loop.completions.take(Node.WAIT).orThrow();
            assertEquals("huge", loop.memory.segment().getString(0));
        }
    }

    private void connectsOverIpv6() throws Exception {
        shell("ip address add 2001:db8::2/64 dev " + device.networkInterface + " nodad; sleep 0.5");
        InetAddress six = InetAddress.ofLiteral("2001:db8::2");
        try (var loop = Loop.on(InterfaceAdapter.open(device.adapter()), six)) {
            assertEquals(
                    six, loop.server.connection().orElseThrow().remoteAddress().getAddress());
            loop.memory.segment().setString(0, "six");
            loop.client.postRead(loop.memory.slice(100, 4), loop.memory.remoteBuffer(), 1);
            loop.completions.take(Node.WAIT).orThrow();
            assertEquals("six", loop.memory.segment().getString(100));
        }
    }

    /** The kernel makes the end of an unanswered iWARP connect wait, which must not hold up the close or the adapter. */
    private void aSilentListenerDelaysNobody() {
        try (Loop loop = loop()) {
            EventDispatcher<ConnectionRequest> ignored = loop.adapter.createRequestDispatcher(1);
            Endpoint waiting = loop.zone.createEndpoint(loop.completions, loop.connections);
            waiting.connect(loop.adapter
                    .listen(new InetSocketAddress(address, 0), ignored)
                    .address());
            ConnectionRequest request = ignored.take(Node.WAIT);

            waiting.disconnect();
            assertEquals(Status.ABORTED, loop.connections.take(Node.WAIT).status());
            loop.client.disconnect();
            assertEquals(
                    ConnectionEvent.Kind.DISCONNECTED,
                    loop.connections.take(Node.WAIT).kind());
            request.reject();
        }
    }

    private void survivesTheRemovalOfItsDevice() throws Exception {
        Process removal;
        try (Loop loop = loop()) {
            EventDispatcher<AsyncEvent> errors = loop.adapter.createAsyncDispatcher(16);
            loop.server.postReceive(loop.memory.buffer(), 1);

            // It returns only once we have let go of the device.
            removal = new ProcessBuilder("rdma", "link", "delete", device.device)
                    .inheritIO()
                    .start();

            assertTrue(loop.connections.take(Node.WAIT).isTerminal());
            assertTrue(loop.connections.take(Node.WAIT).isTerminal());
            assertEquals(Status.FLUSHED, loop.completions.take(Node.WAIT).status());
            while (errors.take(Node.WAIT).kind() != AsyncEvent.Kind.DEVICE_ERROR) {
                Thread.onSpinWait();
            }
            assertEquals(
                    Status.DEVICE_FAILED,
                    assertThrows(ItException.class, loop.adapter::createProtectionZone)
                            .status());
        }
        assertFalse(InterfaceAdapter.list().stream()
                .anyMatch(info -> info.name().equals(device.adapter()) && info.isAvailable()));
        removal.destroy();
    }
}
