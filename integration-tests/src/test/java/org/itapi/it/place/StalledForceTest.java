package org.itapi.it.place;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.FlushMode;
import org.itapi.HashAlgorithm;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.examples.LogReplica;
import org.itapi.examples.LogWriter;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The replica's {@code msync} is really held up, or fails, by a preloaded library. */
@EnabledOnOs(OS.LINUX)
class StalledForceTest {
    private static final int OTHER_SIZE = 1 << 16;
    private static StagedPrograms programs;
    private static Path shim;

    @TempDir
    Path gate;

    /** The example's replica, and more endpoints on the same adapter. Arguments: ADAPTER FILE. */
    static final class BusyReplica {
        public static void main(String[] args) {
            var anyPort = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
            try (var adapter = InterfaceAdapter.open(args[0])) {
                var replica = new LogReplica(adapter, anyPort, Path.of(args[1]), anyPort.getAddress());
                var zone = adapter.createProtectionZone();
                var memory = zone.allocate(
                        OTHER_SIZE, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_FLUSH, Access.REMOTE_VERIFY);
                var completions = adapter.createCompletionDispatcher(16);
                var connections = adapter.createConnectionDispatcher(16);
                var requests = adapter.createRequestDispatcher(16);
                requests.attachCallback(request -> request.accept(
                        zone.createEndpoint(completions, connections),
                        memory.remoteBuffer().toBytes()));
                System.out.println("Listening on port " + replica.address().getPort());
                System.out.println("Listening on port "
                        + adapter.listen(anyPort, requests).address().getPort());
                while (true) {
                    System.out.println(
                            "The writer left: " + replica.serveOneWriter().status());
                }
            }
        }
    }

    @BeforeAll
    static void build(@TempDir Path folder) throws Exception {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/gcc")), "gcc is needed to build the msync shim.");
        Path source = Path.of(StalledForceTest.class.getResource("msync-gate.c").toURI());
        shim = folder.resolve("msync-gate.so");
        try (var gcc = new Child(
                new ProcessBuilder("/usr/bin/gcc", "-shared", "-fPIC", "-o", shim.toString(), source.toString()))) {
            gcc.finish();
        }
        programs = StagedPrograms.in(folder);
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp", "roce"})
    void aStalledForceHoldsOnlyItsOwnConnectionAndAFailedOneCommitsNothing(String name) throws Exception {
        Path file = gate.resolve("copy.log");
        ProcessBuilder command = programs.java(BusyReplica.class, name, file);
        command.environment().putAll(Map.of("LD_PRELOAD", shim.toString(), "MSYNC_GATE", gate.toString()));
        try (var replica = new Child(command);
                var adapter = InterfaceAdapter.open(name);
                var writer = new LogWriter(adapter, StagedPrograms.awaitAddress(replica))) {
            InetSocketAddress others = StagedPrograms.awaitAddress(replica);
            writer.append("one".getBytes(UTF_8));
            assertEquals(List.of("sync 7", "sync 8"), calls(), "the record is forced, and then the pointer");

            Files.createFile(gate.resolve("stall"));
            var append = CompletableFuture.supplyAsync(
                    () -> writer.append("two".getBytes(UTF_8)), Thread::startVirtualThread);
            for (long start = System.nanoTime(); calls().size() < 3; Thread.sleep(5)) {
                assertTrue(System.nanoTime() - start < Node.WAIT.toNanos(), "msync was not called");
            }
            useAnotherEndpoint(adapter, others);
            assertThrows(TimeoutException.class, () -> append.get(200, TimeUnit.MILLISECONDS));
            assertEquals(List.of("one"), CorruptedRecordTest.committed(file));

            Files.delete(gate.resolve("stall"));
            assertEquals(14, append.get(Node.WAIT.toSeconds(), TimeUnit.SECONDS));

            Files.createFile(gate.resolve("fail"));
            var failure = assertThrows(ItException.class, () -> writer.append("three".getBytes(UTF_8)));
            assertEquals(Status.STORAGE_ERROR, failure.status(), failure::getMessage);
            assertEquals("STORAGE_ERROR", replica.awaitLine("The writer left: "));
            assertEquals(List.of("one", "two"), CorruptedRecordTest.committed(file));
        }
    }

    private List<String> calls() throws IOException {
        return Files.readAllLines(gate.resolve("calls"));
    }

    /** Connects, and does work that needs the replica's progress thread and, for the long hash, a worker. */
    private static void useAnotherEndpoint(InterfaceAdapter adapter, InetSocketAddress address) {
        var zone = adapter.createProtectionZone();
        var completions = adapter.createCompletionDispatcher(16);
        var connections = adapter.createConnectionDispatcher(16);
        var memory = zone.allocate(2 * OTHER_SIZE + 4);
        var endpoint = zone.createEndpoint(completions, connections);
        endpoint.connect(address, ConnectOptions.defaults().withTimeout(Node.WAIT));
        var remote =
                RemoteBuffer.fromBytes(connections.take(Node.WAIT).orThrow().privateData());
        LocalBuffer source = memory.slice(0, OTHER_SIZE);
        LocalBuffer sink = memory.slice(OTHER_SIZE, OTHER_SIZE);
        LocalBuffer hash = memory.slice(2 * OTHER_SIZE, 4);
        for (byte round = 1; round <= 20; round++) {
            source.segment().fill(round);
            endpoint.postWrite(source, remote, 1, PostFlags.UNSIGNALLED);
            endpoint.postFlush(remote, FlushMode.VISIBLE, 2, PostFlags.UNSIGNALLED);
            endpoint.postVerifyCompute(hash, remote, 3, PostFlags.UNSIGNALLED);
            endpoint.postRead(sink, remote, 4);
            completions.take(Node.WAIT).orThrow();
            assertEquals(-1, source.segment().mismatch(sink.segment()));
            assertArrayEquals(
                    HashAlgorithm.CRC32C.hash(source.segment()), hash.segment().toArray(ValueLayout.JAVA_BYTE));
        }
    }
}
