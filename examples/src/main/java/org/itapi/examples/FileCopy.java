package org.itapi.examples;

import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.itapi.CompletionDispatcher;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalBuffer;
import org.itapi.PostFlags;
import org.itapi.util.BufferPool;

/**
 * Copies a file of any size through a few registered buffers, and compares SHA-256 checksums.
 *
 * <p>The receiver returns an empty Send, a credit, for each buffer that it has posted again, so no chunk ever waits for a
 * receive. The sender's last message is its checksum, and the answer to that says that the file is in place.
 */
public final class FileCopy {
    private static final int BUFFERS = 8;
    private static final int CHUNK = 1 << 20;

    private FileCopy() {}

    public static void main(String[] args) {
        Program.run(
                args,
                "  FileCopy receive ADAPTER HOST PORT FILE\n  FileCopy send ADAPTER HOST PORT FILE",
                Map.of("receive", FileCopy::receive, "send", FileCopy::send));
    }

    private static void send(InterfaceAdapter adapter, InetSocketAddress address, List<String> rest)
            throws IOException {
        Program.require(rest.size() == 1);
        var zone = adapter.createProtectionZone();
        var sends = adapter.createCompletionDispatcher(BUFFERS);
        var credits = adapter.createCompletionDispatcher(BUFFERS);
        var connections = adapter.createConnectionDispatcher(1);
        var endpoint = zone.createEndpoint(
                sends, connections, EndpointOptions.defaults().withReceiveDispatcher(credits));
        var pool = BufferPool.allocate(zone, BUFFERS, CHUNK);
        MessageDigest digest = sha256();
        try (var file = FileChannel.open(Path.of(rest.getFirst()))) {
            long size = file.size();
            endpoint.connect(
                    address, ByteBuffer.allocate(Long.BYTES).putLong(size).array());
            connections.take(Program.TIMEOUT).orThrow();
            var bar = new ProgressBar(size);
            for (long done = 0; done < size; ) {
                var buffer = nextBuffer(pool, sends, credits);
                int length = (int) Math.min(CHUNK, size - done);
                ByteBuffer bytes = buffer.segment().asByteBuffer().limit(length);
                while (bytes.hasRemaining()) {
                    if (file.read(bytes) < 0) {
                        throw new IOException("The file became shorter during the copy.");
                    }
                }
                digest.update(bytes.flip());
                post(endpoint, buffer, length);
                done += length;
                bar.show(done);
            }
        }
        byte[] checksum = digest.digest();
        var last = nextBuffer(pool, sends, credits);
        last.segment().asByteBuffer().put(checksum);
        post(endpoint, last, checksum.length);
        for (int inFlight = BUFFERS - pool.available(); inFlight > 0; inFlight--) {
            credits.take(Program.TIMEOUT).orThrow();
        }
        System.out.println(HexFormat.of().formatHex(checksum) + "  " + rest.getFirst());
    }

    private static BufferPool.Buffer nextBuffer(
            BufferPool pool, CompletionDispatcher sends, CompletionDispatcher credits) {
        if (pool.available() == 0) {
            credits.take(Program.TIMEOUT).orThrow();
            pool.get(sends.take(Program.TIMEOUT).orThrow().cookie()).close();
        }
        return pool.acquire(Program.TIMEOUT);
    }

    private static void post(Endpoint endpoint, BufferPool.Buffer buffer, int length) {
        endpoint.postReceive(LocalBuffer.EMPTY, 0);
        endpoint.postSend(buffer.first(length), buffer.index());
    }

    private static void receive(InterfaceAdapter adapter, InetSocketAddress address, List<String> rest)
            throws IOException {
        Program.require(rest.size() == 1);
        Path target = Path.of(rest.getFirst()).toAbsolutePath();
        var zone = adapter.createProtectionZone();
        var completions = adapter.createCompletionDispatcher(256);
        var connections = adapter.createConnectionDispatcher(1);
        var endpoint = zone.createEndpoint(completions, connections);
        var pool = BufferPool.allocate(zone, BUFFERS, CHUNK);
        for (int i = 0; i < BUFFERS; i++) {
            endpoint.postReceive(pool.get(i).whole(), i);
        }
        // The target is replaced only by a whole copy.
        Path partial = Path.of(target + "." + ProcessHandle.current().pid() + ".part");
        try (var file = FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            var request = Program.listen(adapter, address).take(Program.FOREVER);
            long size = ByteBuffer.wrap(Arrays.copyOf(request.privateData(), Long.BYTES))
                    .getLong();
            request.accept(endpoint);
            MessageDigest digest = sha256();
            for (long done = 0; done < size; ) {
                var chunk = completions.take(Program.TIMEOUT).orThrow();
                var buffer = pool.get(chunk.cookie());
                ByteBuffer bytes = buffer.first(chunk.length()).segment().asByteBuffer();
                digest.update(bytes.duplicate());
                while (bytes.hasRemaining()) {
                    done += file.write(bytes);
                }
                endpoint.postReceive(buffer.whole(), buffer.index());
                endpoint.postSend(LocalBuffer.EMPTY, 0, PostFlags.UNSIGNALLED);
            }
            var last = completions.take(Program.TIMEOUT).orThrow();
            byte[] checksum = digest.digest();
            if (!Arrays.equals(
                    checksum,
                    pool.get(last.cookie()).first(last.length()).segment().toArray(ValueLayout.JAVA_BYTE))) {
                throw new IOException("The checksums differ, so " + target + " was left alone.");
            }
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
            endpoint.postSend(LocalBuffer.EMPTY, 0, PostFlags.UNSIGNALLED);
            endpoint.disconnect();
            while (!connections.take(Program.TIMEOUT).isTerminal()) {}
            System.out.println(HexFormat.of().formatHex(checksum) + "  " + target);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JDK has SHA-256", e);
        }
    }

    /** Draws on standard error, once for each percent. */
    private static final class ProgressBar {
        private final long total;
        private final long startNs = System.nanoTime();
        private int shown = -1;

        ProgressBar(long total) {
            this.total = total;
        }

        void show(long done) {
            int percent = (int) (100 * done / total);
            if (percent != shown) {
                shown = percent;
                double rate = done / 1048576.0 / ((System.nanoTime() - startNs) / 1e9);
                System.err.printf(
                        "\r[%-50s] %3d%% %,7.0f MiB/s%s",
                        "#".repeat(percent / 2), percent, rate, done == total ? "\n" : "");
            }
        }
    }
}
