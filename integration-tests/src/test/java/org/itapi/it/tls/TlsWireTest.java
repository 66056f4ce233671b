package org.itapi.it.tls;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Security;
import java.security.interfaces.ECPrivateKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.AdapterOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.IwarpOptions;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.conformance.harness.Authority;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What somebody between two sides can see and do. */
class TlsWireTest {
    private static final int PIECE = 1000;
    /** A KeyUpdate, its type, the JDK's padding and the tag. No FPDU is so short. */
    private static final int KEY_UPDATE_RECORD = 5 + 5 + 1 + 16 + 16;

    private static Authority.Issued own;
    private static TlsOptions tls;

    @BeforeAll
    static void issue(@TempDir Path folder) {
        var authority = new Authority();
        own = authority.issue(TlsNode.ADDRESS);
        tls = authority.write(own, folder);
    }

    @Test
    void theWireShowsNeitherPayloadNorKeyAndTheCaptureNoPrivateKey(@TempDir Path folder) throws IOException {
        Path capture = folder.resolve("capture.pcap");
        List<byte[]> secrets;
        try (var client = new TlsNode(AdapterOptions.defaults().withTls(tls).withCapture(capture));
                var server = new TlsNode(tls);
                var relay = new RecordRelay(server.listen())) {
            client.connect(client.endpoint, server, relay.address(), server.endpoint);
            byte[] payload = client.echo(server, 4096, 1);
            var remote = server.memory.remoteBuffer();
            secrets = List.of(
                    Arrays.copyOf(payload, 8),
                    Arrays.copyOfRange(payload, 4088, 4096),
                    ByteBuffer.allocate(4).putInt(remote.key()).array(),
                    ByteBuffer.allocate(8).putLong(remote.address()).array(),
                    "MPA ID".getBytes(StandardCharsets.US_ASCII));
            assertTrue(relay.wire().length > 2 * payload.length);
            secrets.forEach(secret -> assertFalse(contains(relay.wire(), secret)));
        }
        byte[] captured = Files.readAllBytes(capture);
        secrets.forEach(secret -> assertTrue(contains(captured, secret), "the capture has the clear text"));
        assertFalse(contains(
                captured, Arrays.copyOfRange(((ECPrivateKey) own.key()).getS().toByteArray(), 1, 17)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"type", "version", "length", "body", "tag", "replay", "reorder", "drop", "insert"})
    void aChangedRecordBreaksTheConnectionAndPlacesNothing(String change) throws IOException {
        var held = new ArrayList<byte[]>();
        assertBreaks(Status.BAD_RECORD, (first, record) -> switch (change) {
            case "type" -> flip(record, 0);
            case "version" -> flip(record, 2);
            case "length" -> flip(record, 4);
            case "body" -> flip(record, 500);
            case "tag" -> flip(record, record.length - 1);
            case "replay" -> List.of(first, record);
            case "insert" -> List.of(new byte[] {20, 3, 3, 0, 1, 1}, record);
            default -> {
                held.addFirst(record);
                yield held.size() == 1 ? List.of() : change.equals("drop") ? List.of(record) : held;
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, PIECE})
    void aCutStreamIsNoDisconnect(int kept) throws IOException {
        var seen = new AtomicInteger();
        assertBreaks(Status.PEER_LOST, (_, record) -> {
            if (seen.getAndIncrement() > 0) {
                throw new EOFException();
            }
            return List.of(Arrays.copyOf(record, kept));
        });
    }

    @Test
    void recordsMayArriveInAnyPieces() throws IOException {
        try (var client = new TlsNode(tls);
                var server = new TlsNode(tls);
                var relay = new RecordRelay(server.listen())) {
            relay.edit = record -> {
                var pieces = new ArrayList<byte[]>();
                for (int at = 0; at < record.length; at += 1 + at) {
                    pieces.add(Arrays.copyOfRange(record, at, Math.min(record.length, 2 * at + 1)));
                }
                return pieces;
            };
            client.connect(client.endpoint, server, relay.address(), server.endpoint);
            client.echo(server, 200_000, 1);
            client.endpoint.disconnect();
            server.expect(Kind.DISCONNECTED);
            client.expect(Kind.DISCONNECTED);
        }
    }

    @Test
    void trafficCrossesKeyUpdates(@TempDir Path folder) throws Exception {
        Child.run(List.of(), List.of("-Xmx96m", "-XX:TieredStopAtLevel=1"), TlsWireTest.class, folder);
    }

    /** The JDK reads its limit once, so this runs in a process of its own. */
    public static void main(String[] arguments) throws IOException {
        Security.setProperty("jdk.tls.keyLimits", "AES/GCM/NoPadding KeyUpdate 2^16");
        issue(Path.of(arguments[0]));
        try (var client = new TlsNode(tls);
                var server = new TlsNode(tls);
                var relay = new RecordRelay(server.listen())) {
            client.connect(client.endpoint, server, relay.address(), server.endpoint);
            byte[] ofServer = server.fill(TlsNode.SIZE, 1);
            byte[] ofClient = client.fill(TlsNode.SIZE, 2);
            for (TlsNode side : List.of(client, server)) {
                side.endpoint.postReceive(side.memory.slice(TlsNode.SIZE, TlsNode.SIZE), 1);
                side.endpoint.postSend(side.memory.slice(0, TlsNode.SIZE), 2);
            }
            for (TlsNode side : List.of(client, server, client, server)) {
                side.completions.take(Node.WAIT).orThrow();
            }
            assertArrayEquals(ofServer, client.bytes(TlsNode.SIZE, TlsNode.SIZE));
            assertArrayEquals(ofClient, server.bytes(TlsNode.SIZE, TlsNode.SIZE));
            for (List<byte[]> records : List.of(relay.fromClient, relay.fromServer)) {
                long updates = records.stream()
                        .filter(record -> record.length == KEY_UPDATE_RECORD)
                        .count();
                assertTrue(updates >= 8, updates + " key updates");
            }
            client.endpoint.disconnect();
            server.expect(Kind.DISCONNECTED);
        }
    }

    private interface Attack {
        List<byte[]> apply(byte[] earlier, byte[] record) throws IOException;
    }

    /** One Write arrives, and its target is cleared. Then two more meet the attack, with no CRC to catch it. */
    private static void assertBreaks(Status cause, Attack attack) throws IOException {
        AdapterOptions options = AdapterOptions.defaults()
                .withTls(tls)
                .withIwarp(IwarpOptions.defaults().withCrc(false));
        try (var client = new TlsNode(options);
                var server = new TlsNode(options);
                var relay = new RecordRelay(server.listen())) {
            client.connect(client.endpoint, server, relay.address(), server.endpoint);
            client.echo(server, PIECE, 1);
            server.memory.segment().fill((byte) 0);
            byte[] earlier = relay.fromClient.stream()
                    .filter(record -> record.length > PIECE)
                    .toList()
                    .getLast();
            relay.edit = record -> attack.apply(earlier, record);
            for (int i = 0; i < 2; i++) {
                client.endpoint.postWrite(client.memory.slice(0, PIECE), server.memory.remoteBuffer(), i);
                client.completions.take(Node.WAIT);
            }
            ConnectionEvent end = server.expect(Kind.BROKEN);
            assertEquals(cause, end.status(), end::toString);
            assertArrayEquals(new byte[PIECE], server.bytes(0, PIECE));
            client.expect(Kind.BROKEN);
        }
    }

    private static List<byte[]> flip(byte[] record, int at) {
        record[at] ^= 1;
        return List.of(record);
    }

    private static boolean contains(byte[] bytes, byte[] part) {
        return new String(bytes, StandardCharsets.ISO_8859_1).contains(new String(part, StandardCharsets.ISO_8859_1));
    }
}
