package org.itapi.it.tls;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.itapi.AdapterOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** OpenSSL makes the files, and is the peer: its s_client or s_server relays for an endpoint that speaks clear text. */
class OpenSslTest {
    private static final String NAME = "URI:spiffe://example.org/db";
    private static final String PEER =
            " -quiet -tls1_3 -alpn itapi-mpa/1 -cert cert.pem -key key.pem -CAfile ca.pem -verify_return_error";

    @TempDir
    static Path folder;

    @BeforeAll
    static void makeFiles() throws Exception {
        assumeTrue(Child.works(List.of("sh", "-c", "command -v openssl >/dev/null")), "This host lacks openssl");
        run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=authority -keyout ca-key.pem -out ca.pem");
        issue("ec -pkeyopt ec_paramgen_curve:P-256", "");
    }

    @Test
    void asClient() throws Exception {
        try (var clear = new TlsNode(AdapterOptions.defaults());
                var server = new TlsNode(pem("cert.pem", "key.pem"));
                var front = new ServerSocket(0, 1, Node.LOOPBACK)) {
            Process openssl = start("openssl s_client -nocommands -verify_ip 127.0.0.1 -connect 127.0.0.1:"
                    + server.listen().getPort() + PEER);
            clear.endpoint.connect((InetSocketAddress) front.getLocalSocketAddress());
            try (Socket socket = front.accept()) {
                join(openssl, socket);
                server.requests.take(Node.WAIT).accept(server.endpoint);
                exchange(server, clear);
            } finally {
                openssl.destroyForcibly();
            }
        }
    }

    @Test
    void asServer() throws Exception {
        try (var client = new TlsNode(pem("cert.pem", "key.pem"));
                var clear = new TlsNode(AdapterOptions.defaults());
                var socket = new Socket(Node.LOOPBACK, clear.listen().getPort())) {
            Process openssl = start("openssl s_server -naccept 1 -Verify 1 -accept 127.0.0.1:0" + PEER);
            try {
                join(openssl, socket);
                client.endpoint.connect(new InetSocketAddress(Node.LOOPBACK, portOf(openssl)));
                clear.requests.take(Node.WAIT).accept(clear.endpoint);
                exchange(client, clear);
            } finally {
                openssl.destroyForcibly();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsa:2048", "rsa-pss -pkeyopt rsa_keygen_bits:2048", "ed25519"})
    @Tag("slow")
    void otherKindsOfKeyWork(String kind) throws Exception {
        issue(kind, "other-");
        assertConnects(pem("other-cert.pem", "other-key.pem"));
        assertRefused("is not the key of the first certificate", "cert.pem", "other-key.pem");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pkey -traditional", "pkey -outform DER", "pkey -aes128 -passout pass:secret"})
    void theCommandInTheMessageConvertsAKey(String form) throws Exception {
        run("openssl " + form + " -in key.pem -out odd-key");
        String message = assertRefused("openssl pkcs8", "cert.pem", "odd-key");
        run(message.substring(message.indexOf("openssl pkcs8")) + " -passin pass:secret");
        assertConnects(pem("cert.pem", "key-pkcs8.pem"));
    }

    @Test
    void filesWorkAsEditorsAndOtherToolsLeaveThem() throws Exception {
        String both = "\uFEFFBag Attributes\r\n" + Files.readString(folder.resolve("key.pem"))
                + Files.readString(folder.resolve("cert.pem")).strip().replace("\n", " \r\n    ");
        Files.writeString(folder.resolve("both.pem"), both);
        assertConnects(pem("both.pem", "both.pem"));

        assertRefused("BEGIN CERTIFICATE", "key.pem", "key.pem");
        Files.writeString(folder.resolve("short.pem"), both.substring(0, 100));
        assertRefused("-----END PRIVATE KEY-----", "cert.pem", "short.pem");
        issue("ec -pkeyopt ec_paramgen_curve:P-256", "second-");
        assertRefused("is not the key of the first certificate", "cert.pem", "second-key.pem");
        assertEquals(
                Status.STORAGE_ERROR,
                assertThrows(ItException.class, () -> pem("cert.pem", "absent.pem"))
                        .status());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "secret"})
    void itsStoreWorksWithAFileOfAuthorities(String password) throws Exception {
        run("openssl pkcs12 -export -in cert.pem -inkey key.pem -out store.p12 -passout pass:" + password);
        Path store = folder.resolve("store.p12");
        String message = assertThrows(ItException.class, () -> TlsOptions.ofPkcs12(store, password.toCharArray()))
                .getMessage();
        assertTrue(message.contains("no trusted entry"), message);
        Path file = Files.writeString(folder.resolve("password"), password + "\n");
        assertConnects(TlsOptions.ofSettings(Map.of(
                "store", store.toString(), "password-file", file.toString(), "ca", folder + "/ca.pem", "name", NAME)));
    }

    private static void exchange(TlsNode secure, TlsNode clear) {
        clear.expect(Kind.ESTABLISHED);
        assertEquals(
                List.of("IP:127.0.0.1", NAME),
                secure.expect(Kind.ESTABLISHED)
                        .info()
                        .orElseThrow()
                        .peerIdentity()
                        .orElseThrow()
                        .names());
        secure.echo(clear, 30_000, 1);
        clear.echo(secure, 30_000, 2);
    }

    private static void assertConnects(TlsOptions tls) {
        try (var client = new TlsNode(tls);
                var server = new TlsNode(tls)) {
            client.connect(client.endpoint, server, server.listen(), server.endpoint);
            client.echo(server, 100, 1);
        }
    }

    private static String assertRefused(String why, String certificate, String key) throws IOException {
        ItException refusal = assertThrows(ItException.class, () -> pem(certificate, key));
        assertEquals(Status.INVALID_ARGUMENT, refusal.status());
        assertTrue(refusal.getMessage().contains(why), refusal::getMessage);
        assertFalse(refusal.getMessage()
                .contains(Files.readAllLines(folder.resolve("key.pem")).get(1).substring(0, 40)));
        return refusal.failure().message();
    }

    private static TlsOptions pem(String certificate, String key) {
        return TlsOptions.ofPem(folder.resolve(certificate), folder.resolve(key), folder.resolve("ca.pem"));
    }

    private static void issue(String kind, String prefix) throws Exception {
        run(
                "openssl req -x509 -newkey %s -nodes -subj /CN=peer -CA ca.pem -CAkey ca-key.pem -keyout %skey.pem -out %scert.pem"
                                .formatted(kind, prefix, prefix)
                        + " -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1," + NAME);
    }

    /** A quiet s_server does not print its port, so this finds its socket in the kernel's table. */
    private static int portOf(Process server) throws IOException {
        for (var deadline = new Deadline("s_server to listen"); ; deadline.check()) {
            List<String> sockets;
            try (var descriptors = Files.list(Path.of("/proc", Long.toString(server.pid()), "fd"))) {
                sockets = descriptors.map(OpenSslTest::target).toList();
            }
            for (String line : Files.readAllLines(Path.of("/proc/net/tcp"))) {
                String[] row = line.strip().split(" +", -1);
                if (row[3].equals("0A") && sockets.contains("socket:[" + row[9] + "]")) {
                    return Integer.parseInt(row[1].substring(row[1].indexOf(':') + 1), 16);
                }
            }
        }
    }

    private static String target(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException closed) {
            return "";
        }
    }

    private static Process start(String command) throws IOException {
        return new ProcessBuilder(command.split(" ", -1))
                .directory(folder.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    private static void run(String command) throws Exception {
        Process process = new ProcessBuilder(command.split(" ", -1))
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertEquals(0, process.waitFor(), command + "\n" + printed);
    }

    private static void join(Process openssl, Socket socket) throws IOException {
        copy(openssl.getInputStream(), socket.getOutputStream());
        copy(socket.getInputStream(), openssl.getOutputStream());
    }

    private static void copy(InputStream from, OutputStream to) {
        Thread.ofPlatform().daemon().start(() -> {
            byte[] bytes = new byte[1 << 14];
            try {
                for (int count = from.read(bytes); count > 0; count = from.read(bytes)) {
                    to.write(bytes, 0, count);
                    to.flush();
                }
            } catch (IOException e) {
                // The test is over.
            }
        });
    }
}
