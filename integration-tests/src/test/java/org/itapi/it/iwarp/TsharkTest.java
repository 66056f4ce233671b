package org.itapi.it.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.Endpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.IwarpOptions;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Wireshark, which we did not write, reads the adapter's own capture of every opcode in RFC 5040 and RFC 7306. */
class TsharkTest {
    private static final Duration WAIT = Duration.ofSeconds(30);

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"127.0.0.1,false", "::1,true"})
    void decodesEveryOpcodeWithGoodCrcs(String host, boolean markers) throws Exception {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .anyMatch(dir -> Files.isExecutable(Path.of(dir, "tshark"))),
                "tshark is not installed");
        InetAddress loopback = InetAddress.ofLiteral(host);
        InetAddress address =
                NetworkInterface.getByInetAddress(loopback) == null ? InetAddress.getLoopbackAddress() : loopback;
        Path capture = folder.resolve("iwarp.pcap");
        converse(
                address,
                AdapterOptions.defaults()
                        .withCapture(capture)
                        .withIwarp(IwarpOptions.defaults().withMarkers(markers)));

        Path report = folder.resolve("report.txt");
        // The payloads are no upper-layer protocol, so Wireshark must not guess at one.
        Process tshark = new ProcessBuilder(
                        "tshark",
                        "-n",
                        "-r",
                        capture.toString(),
                        "-V",
                        "-o",
                        "tcp.try_heuristic_first:TRUE",
                        "--disable-protocol",
                        "rpcordma",
                        "--disable-protocol",
                        "smb_direct")
                .redirectOutput(report.toFile())
                .redirectError(folder.resolve("errors.txt").toFile())
                .start();
        try {
            assertTrue(tshark.waitFor(2, TimeUnit.MINUTES), "tshark did not finish");
        } finally {
            tshark.destroy();
        }
        assertEquals(0, tshark.exitValue(), Files.readString(folder.resolve("errors.txt")));
        String text = Files.readString(report);
        List<Integer> opcodes = Pattern.compile("OpCode: .*\\(0x(\\p{XDigit}+)\\)")
                .matcher(text)
                .results()
                .map(match -> Integer.parseInt(match.group(1), 16))
                .toList();
        assertEquals(IntStream.rangeClosed(0, 11).boxed().toList(), List.copyOf(new TreeSet<>(opcodes)));
        assertEquals(
                opcodes.size(),
                Pattern.compile("Good CRC32").matcher(text).results().count());
        for (String complaint : List.of("Malformed", "Bad CRC", "Retransmission", "Expert Info (Error")) {
            assertFalse(text.contains(complaint), complaint);
        }
        for (String field : List.of("Request frame header", "Reply frame header", "Base or bounds violation")) {
            assertTrue(text.contains(field), field);
        }
    }

    private static void converse(InetAddress address, AdapterOptions options) {
        try (var adapter = InterfaceAdapter.open("iwarp", options)) {
            var zone = adapter.createProtectionZone();
            var requests = adapter.createRequestDispatcher(1);
            var connections = adapter.createConnectionDispatcher(4);
            var completions = adapter.createCompletionDispatcher(64);
            var memory = zone.allocate(1 << 20, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
            RemoteBuffer remote = memory.remoteBuffer();
            Endpoint client = zone.createEndpoint(completions, connections);
            Endpoint server = zone.createEndpoint(completions, connections);
            client.connect(
                    adapter.listen(new InetSocketAddress(address, 0), requests).address());
            requests.take(WAIT).accept(server);
            connections.take(WAIT).orThrow();
            connections.take(WAIT).orThrow();

            int posts = 0;
            for (PostFlags flags : List.of(PostFlags.NONE, PostFlags.SOLICITED)) {
                RemoteBuffer window =
                        server.postLink(zone.createRemoteRegion(), memory.slice(0, 8), 0, Access.REMOTE_READ);
                completions.take(WAIT).orThrow();
                IntStream.range(0, 3).forEach(i -> server.postReceive(memory.slice(1 << 19, 4096), i));
                client.postSend(memory.slice(0, 1001), 0, flags);
                client.postSendAndUnlink(memory.slice(0, 2), window, 0, flags);
                client.postWriteWithImmediate(memory.slice(0, 3), remote, 7, 0, flags);
                IntStream.range(0, 6).forEach(_ -> completions.take(WAIT).orThrow());
            }
            client.postWrite(memory.slice(1 << 19, 150_000), remote, posts++);
            client.postRead(memory.slice(1 << 19, 150_001), remote, posts++);
            client.postFetchAdd(memory.slice(1 << 18, 8), remote, 1, posts++);
            client.postCompareSwap(memory.slice(1 << 18, 8), remote, 1, 2, posts++);
            IntStream.range(0, posts).forEach(_ -> completions.take(WAIT).orThrow());

            client.postRead(memory.slice(0, 8), RemoteBuffer.of(remote.key(), remote.address() - 8, 8), 0);
            assertEquals(Status.BOUNDS_VIOLATION, connections.take(WAIT).status());
            assertEquals(Status.BOUNDS_VIOLATION, connections.take(WAIT).status());
        }
    }
}
