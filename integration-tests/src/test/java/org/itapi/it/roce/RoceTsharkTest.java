package org.itapi.it.roce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Counter;
import org.itapi.DatagramEndpoint;
import org.itapi.Endpoint;
import org.itapi.FlushMode;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Wireshark, which we did not write, reads the adapter's own capture of every opcode and management message that it sends. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs all of 127.0.0.0/8")
class RoceTsharkTest {
    @TempDir
    Path folder;

    @Test
    void decodesEveryOpcode() throws Exception {
        assumeTrue(Child.works(List.of("sh", "-c", "command -v tshark >/dev/null")), "tshark is not installed");
        Path capture = folder.resolve("roce.pcap");
        try (var node = new Node("roce", AdapterOptions.defaults().withCapture(capture))) {
            converse(node);
        }
        Path report = folder.resolve("report.txt");
        // The payloads are no upper-layer protocol, so Wireshark must not guess at one.
        Process tshark = new ProcessBuilder(
                        "tshark",
                        "-n",
                        "-r",
                        capture.toString(),
                        "-V",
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

        var named =
                new TreeSet<>(Set.of(0, 1, 2, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 22, 23, 100));
        assertTrue(
                numbers(text, "Opcode: (?:Reliable|Unreliable) .* \\((\\d+)\\)").containsAll(named));
        // Wireshark 4.0 is older than flush and atomic write, and knows no manufacturer's opcodes. It shows their base
        // header.
        named.addAll(Set.of(0x1c, 0x1d, 0xc0, 0xc1));
        assertEquals(named, numbers(text, "Opcode: .* \\((\\d+)\\)"));
        for (String field : List.of(
                "CM ConnectRequest",
                "CM ConnectReject",
                "CM ConnectReply",
                "CM ReadyToUse",
                "CM DisconnectRequest",
                "CM DisconnectReply",
                "IP CM ServiceID",
                "Remote Access Error",
                "RNR Nak",
                "Differentiated Services Field: 0x68",
                "Partition Key: 32773",
                "Swap (Or Add) Data: 77")) {
            assertTrue(text.contains(field), field);
        }
        assertFalse(text.contains("Malformed"), "a packet is malformed");
    }

    private static Set<Integer> numbers(String text, String pattern) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> Integer.valueOf(match.group(1)))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static void converse(Node node) {
        node.adapter
                .peers()
                .put(PeerMatch.any(), PeerAttributes.defaults().withPlacement().withAccessKey(5));
        LocalMemoryRegion memory = node.zone.allocate(
                1 << 20,
                Access.REMOTE_READ,
                Access.REMOTE_WRITE,
                Access.REMOTE_ATOMIC,
                Access.REMOTE_FLUSH,
                Access.REMOTE_ATOMIC_WRITE,
                Access.REMOTE_VERIFY);
        RemoteBuffer remote = memory.remoteBuffer();
        InetSocketAddress address = node.listen();
        node.endpoint(Node.patient()).connect(address);
        node.requests.take(Node.WAIT).reject();
        node.expect(ConnectionEvent.Kind.REJECTED);
        Endpoint client = node.endpoint(Node.patient().withTrafficClass(0x68));
        Endpoint server = node.endpoint(Node.patient());
        node.connect(client, node, address, server);
        IntConsumer finish = count -> IntStream.range(0, count)
                .forEach(_ -> node.completions.take(Node.WAIT).orThrow());

        for (int size : List.of(3, 70_001)) {
            LocalBuffer buffer = memory.slice(1 << 18, size);
            RemoteBuffer window =
                    server.postLink(node.zone.createRemoteRegion(), memory.slice(0, 8), 0, Access.REMOTE_READ);
            finish.accept(1);
            long waits = server.statistics().count(Counter.RECEIVER_WAITS);
            client.postSend(buffer, 0);
            client.postSendAndUnlink(buffer, window, 0);
            client.postWriteWithImmediate(buffer, remote, 7, 0);
            client.postWrite(buffer, remote, 0);
            client.postRead(buffer, remote, 0);
            Deadline.await("the Send's wait", () -> server.statistics().count(Counter.RECEIVER_WAITS) > waits);
            IntStream.range(0, 3).forEach(i -> server.postReceive(memory.slice(1 << 19, size), i));
            finish.accept(8);
        }
        client.postFetchAdd(memory.slice(1 << 18, 8), remote, 77, 0);
        client.postCompareSwap(memory.slice(1 << 18, 8), remote, 1, 2, 0);
        client.postAtomicWrite(remote, 3, 0);
        client.postFlush(remote, FlushMode.VISIBLE, 0);
        client.postVerifyCompute(memory.slice(1 << 18, 4), remote.slice(0, 64), 0);
        client.postVerifyCheck(memory.slice(1 << 18, 4), remote.slice(0, 64), 0, PostFlags.READ_FENCE);
        finish.accept(6);

        DatagramEndpoint datagrams = node.zone.createDatagramEndpoint(Node.LOOPBACK, node.completions);
        datagrams.postSend(memory.slice(0, 5), node.zone.createAddressHandle(datagrams.address()), 0);
        finish.accept(1);

        client.postRead(memory.slice(0, 8), RemoteBuffer.of(remote.key(), remote.address() - 8, 8), 0);
        assertEquals(Status.BOUNDS_VIOLATION, node.connections.take(Node.WAIT).status());
        assertEquals(Status.BOUNDS_VIOLATION, node.connections.take(Node.WAIT).status());
    }
}
