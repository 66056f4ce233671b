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

/** What the examples on sockets share: arguments that start with ROLE ADAPTER HOST PORT, errors, and connecting. */
final class Program {
    static final int TIMEOUT_MS = 60_000;

    /** One side of an example. */
    interface Role {
        void run(RdmaSockets rdma, InetSocketAddress address, List<String> rest)
                throws IOException, InterruptedException, ExecutionException;
    }

    /** What a server does for one client. */
    interface Conversation {
        void hold(RdmaSocket socket) throws IOException;
    }

    private Program() {}

    static void run(String[] args, String usage, Map<String, Role> roles) {
        Role role = args.length < 4 ? null : roles.get(args[0]);
        try {
            require(role != null);
            var address = new InetSocketAddress(args[2], Integer.parseInt(args[3]));
            try (var adapter = InterfaceAdapter.open(args[1]);
 var rdma = RdmaSockets.on(adapter)) {
                Objects.requireNonNull(role).run(rdma, address, List.of(args).subList(4, args.length));
            }
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\nUsage:\n" + usage);
            System.exit(2);
        } catch (ItException | IOException | InterruptedException | ExecutionException e) {
            System.err.println("\nFailed: " + (e instanceof ItException ? e.getMessage() : e));
            System.exit(1);
        }
    }

    static void require(boolean argumentsFit) {
        if (!argumentsFit) {
            throw new IllegalArgumentException("The arguments do not fit.");
        }
    }

    static RdmaSocket connect(RdmaSockets rdma, InetSocketAddress address) throws IOException {
        RdmaSocket socket = rdma.socketFactory().createSocket();
        socket.connect(address, TIMEOUT_MS);
        socket.setSoTimeout(TIMEOUT_MS);
        return socket;
    }

    static ServerSocket listen(RdmaSockets rdma, InetSocketAddress address) throws IOException {
        ServerSocket server = rdma.serverSocketFactory().createServerSocket();
        server.bind(address);
        System.err.println("Listening on " + server.getInetAddress().getHostAddress() + ":" + server.getLocalPort());
        return server;
    }

    /** Gives each client a virtual thread, for ever. */
    static void serve(RdmaSockets rdma, InetSocketAddress address, Conversation conversation) throws IOException {
        try (ServerSocket server = listen(rdma, address)) {
            while (true) {
                var socket = (RdmaSocket) server.accept();
                Thread.startVirtualThread(() -> {
                    try (socket) {
                        conversation.hold(socket);
                    } catch (IOException e) {
                        System.err.println("A client was not served: " + e.getMessage());
                    }
                });
            }
        }
    }
}
