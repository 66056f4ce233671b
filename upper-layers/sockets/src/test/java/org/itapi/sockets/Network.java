package org.itapi.sockets;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import org.itapi.InterfaceAdapter;

/** Socket factories for a test: the JDK's own for the name {@code tcp}, or those of an adapter. It closes what it made. */
final class Network implements AutoCloseable {
    /** This host. The lab sets the properties, since a device has no loopback address and its processor is slow. */
    static final InetAddress HOST = InetAddress.ofLiteral(System.getProperty("sockets.address", "127.0.0.1"));

    static final int MIB = (1 << 20) / Integer.getInteger("sockets.shrink", 1);

    private static final String ONLY = System.getProperty("sockets.adapter");

    record Pair(Socket client, Socket server) {
        RdmaSocket rdmaClient() {
            return (RdmaSocket) client;
        }

        RdmaSocket rdmaServer() {
            return (RdmaSocket) server;
        }
    }

    final InterfaceAdapter adapter;
    final RdmaSockets rdma;
    final SocketFactory sockets;
    final ServerSocketFactory servers;
    private final List<AutoCloseable> made = new CopyOnWriteArrayList<>();

    Network(String name) {
        this(name, RdmaSocketOptions.defaults());
    }

    Network(String name, RdmaSocketOptions options) {
        adapter = name.equals("tcp") ? null : InterfaceAdapter.open(name);
        rdma = adapter == null ? null : RdmaSockets.on(adapter, options);
        sockets = rdma == null ? SocketFactory.getDefault() : rdma.socketFactory();
        servers = rdma == null ? ServerSocketFactory.getDefault() : rdma.serverSocketFactory();
    }

    static List<String> adapters() {
        return ONLY != null ? List.of(ONLY) : List.of("shm", "iwarp", "roce");
    }

    static List<String> withTcp() {
        return ONLY != null
                ? adapters()
                : Stream.concat(Stream.of("tcp"), adapters().stream()).toList();
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    <T extends AutoCloseable> T own(T resource) {
        made.add(resource);
        return resource;
    }

    ServerSocket listen() throws IOException {
        return own(servers.createServerSocket(0, 50, HOST));
    }

    Socket connect(int port) throws IOException {
        return own(sockets.createSocket(HOST, port));
    }

    Pair pair() throws IOException {
        try (ServerSocket listener = listen()) {
            return new Pair(connect(listener.getLocalPort()), own(listener.accept()));
        }
    }

    @Override
    public void close() {
        try {
            for (AutoCloseable each : made) {
                each.close();
            }
        } catch (Exception e) {
            throw new AssertionError(e);
        } finally {
            if (rdma != null) {
                rdma.close();
                adapter.close();
            }
        }
    }
}
