package org.itapi.it.sockets;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.itapi.AdapterOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.IwarpOptions;
import org.itapi.sockets.RdmaSockets;

/**
 * The other end of rdma-core's {@code rstream -T v}. Arguments: {@code ADAPTER OWN_ADDRESS PEER_ADDRESS}, and then for each
 * run {@code client|server:PORT:SIZE:COUNT:ITERATIONS}. A file named after the port says that its server listens.
 */
final class RstreamPeer {
    private final Socket socket;
    private final boolean client;

    // Each direction's bytes count upwards.
    private byte nextOut;
    private long checked;

    private RstreamPeer(Socket socket, boolean client) {
        this.socket = socket;
        this.client = client;
    }

    public static void main(String[] arguments) throws Exception {
        // siw can miss an FPDU that follows its Reply at once, and gets a CRC wrong that TCP has split.
        AdapterOptions options = arguments[0].equals("iwarp")
                ? AdapterOptions.defaults()
                        .withIwarp(IwarpOptions.defaults().withCrc(false).withFirstMessageDelay(Duration.ofMillis(500)))
                : AdapterOptions.defaults();
        try (var adapter = InterfaceAdapter.open(arguments[0], options);
                var rdma = RdmaSockets.on(adapter)) {
            for (int i = 3; i < arguments.length; i++) {
                String[] run = arguments[i].split(":", -1);
                boolean client = run[0].equals("client");
                int port = Integer.parseInt(run[1]);
                try (Socket socket = client ? connect(rdma, arguments[2], port) : accept(rdma, arguments[1], port)) {
                    var peer = new RstreamPeer(socket, client);
                    peer.exchange(16, 1);
                    for (int round = Integer.parseInt(run[4]); round > 0; round--) {
                        peer.exchange(Integer.parseInt(run[2]), Integer.parseInt(run[3]));
                    }
                    // As a server it waits for rstream's goodbye. As a client it says its own.
                    int last = client ? -1 : socket.getInputStream().read();
                    System.out.println("port " + port + ": itapi checked " + peer.checked + " bytes, then " + last);
                }
            }
        }
    }

    private static Socket connect(RdmaSockets rdma, String host, int port) throws Exception {
        while (!Files.exists(flag(port))) {
            Thread.sleep(50);
        }
        return rdma.socketFactory().createSocket(host, port);
    }

    private static Socket accept(RdmaSockets rdma, String host, int port) throws IOException {
        try (ServerSocket server =
                rdma.serverSocketFactory().createServerSocket(port, 1, InetAddress.getByName(host))) {
            Files.createFile(flag(port));
            return server.accept();
        }
    }

    private static Path flag(int port) {
        return Path.of(System.getenv("LAB_SHARED"), "listens-" + port);
    }

    private void exchange(int size, int count) throws IOException {
        for (int i = 0; i < 2 * count; i++) {
            if ((i < count) == client) {
                send(size);
            } else {
                receive(size);
            }
        }
    }

    private void send(int size) throws IOException {
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i++) {
            bytes[i] = nextOut++;
        }
        socket.getOutputStream().write(bytes);
    }

    private void receive(int size) throws IOException {
        byte[] bytes = socket.getInputStream().readNBytes(size);
        for (int i = 0; i < size; i++, checked++) {
            if (i == bytes.length || bytes[i] != (byte) checked) {
                throw new IOException("Byte " + checked + " is wrong or missing.");
            }
        }
    }
}
