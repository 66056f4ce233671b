package org.itapi.sockets;

import static org.itapi.sockets.Network.HOST;
import static org.itapi.sockets.Network.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.Serializable;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import java.rmi.server.RMIClientSocketFactory;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.itapi.Operation;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The JDK's own users of sockets, unchanged. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class JdkUsersTest {
    private static SSLContext tls;
    private static volatile Network rmiNetwork;

    public interface Reverser extends Remote {
        byte[] reverse(byte[] bytes) throws RemoteException;
    }

    private record RmiSockets(String adapter) implements RMIClientSocketFactory, Serializable {
        @Override
        public Socket createSocket(String host, int port) throws IOException {
            return rmiNetwork.connect(port);
        }
    }

    @BeforeAll
    static void makeKey(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("keys.p12");
        var keytool = new ArrayList<>(
                List.of(System.getProperty("java.home") + "/bin/keytool", "-keystore", file.toString()));
        keytool.addAll(List.of("-J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -dname CN=localhost -storepass secret"
                .split(" ", -1)));
        assertEquals(0, new ProcessBuilder(keytool).start().waitFor());
        char[] password = "secret".toCharArray();
        var store = KeyStore.getInstance(file.toFile(), password);
        var keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, password);
        var trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    }

    @ParameterizedTest
    @MethodSource("org.itapi.sockets.Network#withTcp")
    void sslSocketsRunOverIt(String name) throws Exception {
        try (var network = new Network(name)) {
            for (String protocol : List.of("TLSv1.3", "TLSv1.2")) {
                Network.Pair pair = network.pair();
                Task<Object> echo = Task.run(() -> {
                    try (Socket server = tls.getSocketFactory().createSocket(pair.server(), null, true)) {
                        server.getOutputStream().write(server.getInputStream().readNBytes(300_000));
                    }
                });
                try (var client =
                        (SSLSocket) tls.getSocketFactory().createSocket(pair.client(), "localhost", 1, true)) {
                    client.setEnabledProtocols(new String[] {protocol});
                    client.getOutputStream().write(bytes(300_000));
                    assertArrayEquals(bytes(300_000), client.getInputStream().readAllBytes());
                    assertEquals(protocol, client.getSession().getProtocol());
                }
                echo.join();
                assertTrue(pair.client().isClosed() && pair.server().isClosed());
            }
        }
    }

    @ParameterizedTest
    @MethodSource("org.itapi.sockets.Network#adapters")
    void rmiRunsOverIt(String name) throws Exception {
        System.setProperty("java.rmi.server.hostname", HOST.getHostAddress());
        try (var network = new Network(name)) {
            rmiNetwork = network;
            ServerSocket listener = network.listen();
            int port = listener.getLocalPort();
            RMIServerSocketFactory servers = _ -> listener;
            var clients = new RmiSockets(name);
            Reverser service = JdkUsersTest::reversed;
            Registry registry = LocateRegistry.createRegistry(port, clients, servers);
            try {
                registry.bind("reverser", UnicastRemoteObject.exportObject(service, port, clients, servers));
                var stub = (Reverser) LocateRegistry.getRegistry(HOST.getHostAddress(), port, clients)
                        .lookup("reverser");
                for (int size : List.of(0, 100, 500_000)) {
                    assertArrayEquals(reversed(bytes(size)), stub.reverse(bytes(size)));
                }
                // A Write counts at its completion, which may come after the peer has read its bytes.
                Task.until(() -> network.adapter.statistics().bytes(Operation.WRITE) > 1_000_000);
            } finally {
                UnicastRemoteObject.unexportObject(service, true);
                UnicastRemoteObject.unexportObject(registry, true);
            }
        }
    }

    private static byte[] reversed(byte[] bytes) {
        byte[] result = new byte[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            result[i] = bytes[bytes.length - 1 - i];
        }
        return result;
    }
}
