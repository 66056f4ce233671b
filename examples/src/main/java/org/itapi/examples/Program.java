package org.itapi.examples;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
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
