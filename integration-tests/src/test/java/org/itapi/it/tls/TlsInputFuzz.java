package org.itapi.it.tls;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import org.itapi.ItException;
import org.itapi.PeerMatch;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.conformance.harness.Authority;
import org.itapi.iwarp.tls.TlsLayer;
import org.itapi.iwarp.tls.TlsWorkers;
import org.itapi.testing.Choices;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.provider.MethodSource;

/** Changes a ClientHello, a PEM file and a name. Each pair of input bytes but the first is a place and a value. */
class TlsInputFuzz {
    private static TlsWorkers workers;
    private static Path folder;
    private static TlsOptions tls;
    private static byte[] hello;
    private static byte[] pem;

    @BeforeAll
    static void open(@TempDir Path temporary) throws IOException {
        folder = temporary;
        workers = new TlsWorkers();
        var authority = new Authority();
        tls = authority.write(authority.issue(TlsNode.ADDRESS), folder);
        pem = (Files.readString(folder.resolve("key.pem")) + Files.readString(folder.resolve("cert.pem")))
                .getBytes(StandardCharsets.US_ASCII);
        SSLEngine client = tls.context().createSSLEngine();
        client.setUseClientMode(true);
        ByteBuffer record = ByteBuffer.allocate(1 << 15);
        client.wrap(ByteBuffer.allocate(0), record);
        hello = Arrays.copyOf(record.array(), record.position());
    }

    @AfterAll
    static void close() {
        workers.close();
    }

    static Stream<byte[]> seeds() {
        return Choices.seeded(32).map(input -> Arrays.copyOf(input, Math.min(input.length, 1 + (input.length & 7))));
    }

    @MethodSource("seeds")
    @FuzzTest
    void input(byte[] input) throws Exception {
        if (input.length == 0) {
            return;
        }
        listen(new ByteArrayInputStream(changed(hello, input)), 1 + Byte.toUnsignedInt(input[0]));
        Path file = Files.write(folder.resolve("changed.pem"), changed(pem, input));
        try {
            assertNotNull(TlsOptions.ofPem(file, file, file).context());
        } catch (ItException refusal) {
            assertEquals(Status.INVALID_ARGUMENT, refusal.status());
        }
        PeerMatch name;
        try {
            name = PeerMatch.name(new String(input, StandardCharsets.ISO_8859_1));
        } catch (ItException refusal) {
            return;
        }
        assertEquals(name, PeerMatch.name(name.certifiedName().orElseThrow()));
    }

    /** With no key, a client must end as a failure or a hang-up, and pass nothing up. */
    private static void listen(ByteArrayInputStream client, int piece) throws Exception {
        var woken = new Semaphore(0);
        var layer = new TlsLayer(
                new Script(client, piece),
                new InetSocketAddress(Node.LOOPBACK, 1),
                new TlsLayer.Role(tls, false, _ -> Optional.empty()),
                new byte[0],
                workers,
                woken::release);
        ByteBuffer clear = ByteBuffer.allocate(TlsLayer.READ_ROOM);
        while (layer.failure() == null && !layer.isPeerClosed()) {
            assertTrue(!layer.isBusy() || woken.tryAcquire(Node.WAIT.toSeconds(), TimeUnit.SECONDS));
            layer.read(clear);
            assertEquals(0, layer.write(ByteBuffer.allocate(1)) + clear.position());
        }
        assertNull(layer.identity());
        assertTrue(layer.failure() == null || layer.failure().message().matches("[ -~]+"));
    }

    private static byte[] changed(byte[] original, byte[] input) {
        byte[] bytes = original.clone();
        int at = 0;
        for (int i = 1; i + 1 < input.length; i += 2) {
            at = (at + Byte.toUnsignedInt(input[i])) % bytes.length;
            bytes[at] = input[i + 1];
        }
        return bytes;
    }

    private record Script(ByteArrayInputStream bytes, int piece) implements ByteChannel {
        @Override
        public int read(ByteBuffer target) throws IOException {
            byte[] next = bytes.readNBytes(Math.min(piece, target.remaining()));
            target.put(next);
            return next.length == 0 ? -1 : next.length;
        }

        @Override
        public int write(ByteBuffer source) {
            int count = source.remaining();
            source.position(source.limit());
            return count;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
