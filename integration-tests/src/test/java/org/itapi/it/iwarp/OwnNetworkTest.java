package org.itapi.it.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs a network that the test may change. Each case runs in a process with a network namespace of its own. */
class OwnNetworkTest {
    private static final List<String> UNSHARE = List.of("unshare", "--map-root-user", "--net");
    private static final byte[] REPLY = "MPA ID Rep Frame\0\1\0\0".getBytes(StandardCharsets.US_ASCII);

    @Test
    void fpdusFitTheInterfacesMtu() throws Exception {
        run("mtu");
    }

    @Test
    @Tag("slow")
    void aVanishedHostIsNoticedWhereNoReadCanAskForASignOfLife() throws Exception {
        run("vanish");
    }

    @Test
    @Tag("slow")
    void socketErrorsKeepTheirCausesInGerman(@TempDir Path locales) throws Exception {
        assumeTrue(
                Files.exists(Path.of("/usr/share/locale/de/LC_MESSAGES/libc.mo"))
                        && Child.works(List.of("sh", "-c", "localedef -i de_DE -f ISO-8859-1 " + locales + "/de_DE")),
                "This host lacks the package 'locales'");
        run("errors", "env", "LOCPATH=" + locales, "LC_ALL=de_DE", "LANGUAGE=de");
    }

    private static void run(String name, String... wrapper) throws Exception {
        assumeTrue(
                Child.works(UNSHARE) && Child.works(List.of("sh", "-c", "command -v ip >/dev/null")),
                "This host lacks the ip command, or does not allow " + UNSHARE);
        var command = new ArrayList<>(UNSHARE);
        command.addAll(List.of(wrapper));
        Child.run(command, List.of("-XX:TieredStopAtLevel=1"), OwnNetworkTest.class, name);
    }

    public static void main(String[] arguments) throws Exception {
        shell("ip link set lo up");
        switch (arguments[0]) {
            case "mtu" -> mtu();
            case "vanish" -> vanish();
            default -> errors();
        }
    }

    private static void mtu() throws Exception {
        for (int mtu : List.of(1500, 9000)) {
            shell("ip link set lo mtu " + mtu);
            try (var node = new Node("iwarp")) {
                Endpoint endpoint = node.endpoint(Node.patient());
                try (Socket peer = connect(node, endpoint)) {
                    endpoint.postSend(node.zone.allocate(20_000).slice(0, 20_000), 1);
                    int ulpdu = new DataInputStream(peer.getInputStream()).readUnsignedShort();
                    assertEquals(mtu, 20 + 32 + 2 + ulpdu + 4, "IP, TCP with timestamps, and one FPDU");
                }
            }
        }
    }

    private static void vanish() throws Exception {
        var options = EndpointOptions.defaults().withPeerTimeout(Duration.ofSeconds(2));
        try (var node = new Node("iwarp")) {
            Endpoint noReads = node.endpoint(options.withOutboundReadDepth(0));
            try (Socket silent = connect(node, noReads);
                    Socket halfClosed = connect(node, node.endpoint(options.withHalfClose(true)))) {
                halfClosed.shutdownOutput();
                node.expect(Kind.HALF_CLOSED);
                noReads.postSend(LocalBuffer.EMPTY, 1);
                assertEquals(24, silent.getInputStream().readNBytes(24).length);
                assertFalse(node.connections.await(Duration.ofMillis(2500)), "a silent peer whose host is there");

                shell("ip link set lo down");
                noReads.postSend(LocalBuffer.EMPTY, 2);
                for (int i = 0; i < 2; i++) {
                    assertEquals(Status.PEER_LOST, node.expect(Kind.BROKEN).status());
                }
            }
        }
    }

    private static void errors() throws Exception {
        shell("ip link add near type veth peer name far");
        shell("ip address add 10.99.0.1/24 dev near");
        shell("ip link set near up");
        shell("ip link set far up");
        shell("ip neighbour add 10.99.0.2 lladdr 02:00:00:00:00:02 dev near");
        shell("ip route add prohibit 10.97.0.0/24");
        Files.writeString(Path.of("/proc/sys/net/ipv4/tcp_syn_retries"), "1");
        Path linear = Path.of("/proc/sys/net/ipv4/tcp_syn_linear_timeouts");
        if (Files.exists(linear)) {
            Files.writeString(linear, "0");
        }
        try (var node = new Node("iwarp")) {
            InetSocketAddress taken = node.listen();
            var inUse = assertThrows(ItException.class, () -> node.adapter.listen(taken, node.requests));
            assertFalse(inUse.getMessage().contains("already in use"), "the C library speaks English");
            assertEquals(Status.ADDRESS_IN_USE, inUse.status());
            var foreign = new InetSocketAddress("10.99.0.2", 7);
            assertEquals(
                    Status.ADDRESS_UNAVAILABLE,
                    assertThrows(ItException.class, () -> node.adapter.listen(foreign, node.requests))
                            .status());

            var lookups = node.adapter.createServiceDispatcher(4);
            InetSocketAddress service = node.adapter
                    .listenForLookups(new InetSocketAddress(Node.LOOPBACK, 0), lookups)
                    .address();
            assertEquals(
                    Status.ADDRESS_IN_USE,
                    assertThrows(ItException.class, () -> node.adapter.listenForLookups(service, lookups))
                            .status());

            assertEquals(Status.NO_LISTENER, call(node, "127.0.0.1").status());
            assertEquals(Status.UNREACHABLE, call(node, "10.98.0.1").status());
            assertEquals(Status.PERMISSION_DENIED, call(node, "10.97.0.1").status());
            assertEquals(Status.TIMED_OUT, call(node, "10.99.0.2").status());
        }
    }

    private static ConnectionEvent call(Node node, String host) {
        node.endpoint(Node.patient())
                .connect(
                        new InetSocketAddress(host, 7),
                        ConnectOptions.defaults().withTimeout(Node.WAIT.multipliedBy(2)));
        return node.connections.take(Node.WAIT);
    }

    /** Returns the socket of a revision 1 peer that does nothing more. */
    private static Socket connect(Node node, Endpoint endpoint) throws IOException {
        try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            endpoint.connect((InetSocketAddress) listener.getLocalSocketAddress());
            Socket peer = listener.accept();
            assertEquals(24, peer.getInputStream().readNBytes(24).length);
            peer.getOutputStream().write(REPLY);
            node.expect(Kind.ESTABLISHED);
            return peer;
        }
    }

    private static void shell(String command) throws IOException, InterruptedException {
        assertEquals(
                0,
                new ProcessBuilder(command.split(" ", -1)).inheritIO().start().waitFor(),
                command);
    }
}
