package org.itapi.examples;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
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
import java.util.function.LongConsumer;
import org.itapi.sockets.RdmaSockets;

/** Copies a file of any size through a socket: its length, its bytes and their SHA-256. One byte says that it is in place. */
public final class FileCopy {
    private static final int CHUNK = 1 << 20;

    private FileCopy() {}

    public static void main(String[] args) {
        Program.run(
                args,
                "  FileCopy receive ADAPTER HOST PORT FILE\n  FileCopy send ADAPTER HOST PORT FILE",
                Map.of("receive", FileCopy::receive, "send", FileCopy::send));
    }

    private static void send(RdmaSockets rdma, InetSocketAddress address, List<String> rest) throws IOException {
        Program.require(rest.size() == 1);
        Path source = Path.of(rest.getFirst());
        try (InputStream file = Files.newInputStream(source);
                Socket socket = Program.connect(rdma, address)) {
            var out = new DataOutputStream(socket.getOutputStream());
            long size = Files.size(source);
            out.writeLong(size);
            byte[] checksum = copy(file, out, size, new ProgressBar(size)::show);
            out.write(checksum);
            if (socket.getInputStream().read() < 0) {
                throw new IOException("The receiver did not keep the file.");
            }
            System.out.println(HexFormat.of().formatHex(checksum) + "  " + source);
        }
    }

    private static void receive(RdmaSockets rdma, InetSocketAddress address, List<String> rest) throws IOException {
        Program.require(rest.size() == 1);
        Path target = Path.of(rest.getFirst()).toAbsolutePath();
        // The target is replaced only by a whole copy.
        Path partial = Path.of(target + "." + ProcessHandle.current().pid() + ".part");
        try (OutputStream file = Files.newOutputStream(partial, StandardOpenOption.CREATE_NEW);
                ServerSocket server = Program.listen(rdma, address);
                Socket socket = server.accept()) {
            socket.setSoTimeout(Program.TIMEOUT_MS);
            var in = new DataInputStream(socket.getInputStream());
            byte[] checksum = copy(in, file, in.readLong(), _ -> {});
            if (!Arrays.equals(checksum, in.readNBytes(checksum.length))) {
                throw new IOException("The checksums differ, so " + target + " was left alone.");
            }
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
            socket.getOutputStream().write(1);
            System.out.println(HexFormat.of().formatHex(checksum) + "  " + target);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    /** Returns the checksum of what it copied. */
    private static byte[] copy(InputStream from, OutputStream to, long size, LongConsumer progress) throws IOException {
        MessageDigest digest = sha256();
        byte[] chunk = new byte[CHUNK];
        for (long done = 0; done < size; ) {
            int length = from.read(chunk, 0, (int) Math.min(CHUNK, size - done));
            if (length < 0) {
                throw new EOFException("The file ended after " + done + " of its " + size + " bytes.");
            }
            digest.update(chunk, 0, length);
            to.write(chunk, 0, length);
            done += length;
            progress.accept(done);
        }
        return digest.digest();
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
