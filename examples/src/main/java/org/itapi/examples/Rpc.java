package org.itapi.examples;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.itapi.Access;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.RdmaSocket;
import org.itapi.sockets.RdmaSockets;

/** A server with a virtual thread for each client, and a load of clients for it. A call's answer is its text in upper case. */
public final class Rpc {
    private Rpc() {}

    public static void main(String[] args) {
        Program.run(
                args,
                "  Rpc serve ADAPTER HOST PORT\n  Rpc call ADAPTER HOST PORT CLIENTS CALLS_EACH",
                Map.of("serve", (rdma, address, _) -> Program.serve(rdma, address, Rpc::answer), "call", Rpc::load));
    }

    private static void answer(Socket socket) throws IOException {
        var in = new DataInputStream(socket.getInputStream());
        var out = new DataOutputStream(socket.getOutputStream());
        try {
            while (true) {
                out.writeUTF(in.readUTF().toUpperCase(Locale.ROOT));
            }
        } catch (EOFException e) {
            // The client has closed.
        }
    }

    private static void load(RdmaSockets rdma, InetSocketAddress address, List<String> rest)
            throws InterruptedException, ExecutionException {
        Program.require(rest.size() == 2);
        int clients = Integer.parseInt(rest.get(0));
        int calls = Integer.parseInt(rest.get(1));
        Program.require(clients >= 1 && calls >= 1);
        long start = System.nanoTime();
        long answered = 0;
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Integer>> results = IntStream.range(0, clients)
                    .mapToObj(_ -> threads.submit(() -> call(rdma, address, calls)))
                    .toList();
            for (Future<Integer> result : results) {
                answered += result.get();
            }
        }
        System.out.printf("%d calls answered correctly in %.2f s%n", answered, (System.nanoTime() - start) / 1e9);
    }

    private static int call(RdmaSockets rdma, InetSocketAddress address, int calls) throws IOException {
        try (Socket socket = Program.connect(rdma, address)) {
            var in = new DataInputStream(socket.getInputStream());
            var out = new DataOutputStream(socket.getOutputStream());
            for (int i = 0; i < calls; i++) {
                out.writeUTF("call " + i);
                if (!in.readUTF().equals("CALL " + i)) {
                    throw new IOException("Call " + i + " got a wrong answer.");
                }
            }
            return calls;
        }
    }
}
