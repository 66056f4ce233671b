package org.itapi.it.tls;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.itapi.AdapterOptions;
import org.itapi.AsyncEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.ListenOptions;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.conformance.harness.Authority;
import org.itapi.testing.Node;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsHandshakeTest {
    private static final Authority AUTHORITY = new Authority();
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(Node.LOOPBACK, 0);
    private static TlsOptions tls;

    @BeforeAll
    static void issue(@TempDir Path folder) {
        tls = AUTHORITY.write(AUTHORITY.issue(TlsNode.ADDRESS), folder);
    }

    @Test
    void aHandshakeThatHangsHoldsUpNothingAndIsDroppedAtTheLimit() throws Exception {
        var trust = new Stalling();
        var keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(AUTHORITY.store(AUTHORITY.issue(TlsNode.ADDRESS), new char[0]), new char[0]);
        SSLContext stalling = SSLContext.getInstance("TLS");
        stalling.init(keys.getKeyManagers(), new TrustManager[] {trust}, null);
        try (var stuck = new TlsNode(tls);
                var client = new TlsNode(tls);
                var server = new TlsNode(tls)) {
            EventDispatcher<AsyncEvent> errors = server.adapter.createAsyncDispatcher(4);
            ListenOptions one = ListenOptions.defaults()
                    .withTls(TlsOptions.of(stalling))
                    .withHandshakeLimit(1)
                    .withHandshakeTimeout(Node.WAIT);
            InetSocketAddress slow =
                    server.adapter.listen(ANY_PORT, server.requests, one).address();
            stuck.endpoint.connect(slow);
            assertTrue(trust.entered.tryAcquire(Node.WAIT.toSeconds(), TimeUnit.SECONDS));

            client.connect(client.endpoint, server, server.listen(), server.endpoint);
            client.echo(server, 100_000, 1);

            try (var _ = new Socket(slow.getAddress(), slow.getPort())) {
                assertEquals(Status.LISTENER_BUSY, next(errors).status());
                stuck.expect(Kind.FAILED);
            }
            trust.released.release();
            client.echo(server, 100, 2);
            assertEquals(0, server.requests.pending());
        } finally {
            trust.released.release();
        }
    }

    @Test
    void halfARecordIsDroppedAtTheTimeout() throws Exception {
        try (var server = new TlsNode(tls)) {
            EventDispatcher<AsyncEvent> errors = server.adapter.createAsyncDispatcher(4);
            InetSocketAddress address = server.adapter
                    .listen(
                            ANY_PORT,
                            server.requests,
                            ListenOptions.defaults().withHandshakeTimeout(Duration.ofMillis(200)))
                    .address();
            try (var socket = new Socket(address.getAddress(), address.getPort())) {
                socket.getOutputStream().write(new byte[] {22, 3, 1, 2, 0, 1});
                Failure failure = next(errors);
                assertEquals(Status.TIMED_OUT, failure.status());
                assertTrue(failure.message().contains("TLS handshake"), failure::message);
            }
        }
    }

    @Test
    void tls12IsRefused() throws Exception {
        try (var server = new TlsNode(tls)) {
            EventDispatcher<AsyncEvent> errors = server.adapter.createAsyncDispatcher(4);
            SSLContext old = SSLContext.getInstance("TLSv1.2");
            old.init(null, null, null);
            try (var socket = (SSLSocket) old.getSocketFactory()
                    .createSocket(Node.LOOPBACK, server.listen().getPort())) {
                assertEquals("NONE", socket.getSession().getProtocol());
                Failure failure = next(errors);
                assertEquals(Status.PROTOCOL_ERROR, failure.status());
                assertTrue(failure.message().contains("TLS 1.3"), failure::message);
            }
        }
    }

    @Test
    void aConnectDoesNotFallBackToAClearListener() {
        try (var client = new TlsNode(tls);
                var server = new TlsNode(AdapterOptions.defaults())) {
            EventDispatcher<AsyncEvent> errors = server.adapter.createAsyncDispatcher(4);
            client.endpoint.connect(server.listen());
            String message = client.expect(Kind.FAILED).failure().orElseThrow().message();
            assertTrue(message.contains("uses TLS"), message);
            assertEquals(Status.NOT_AUTHENTICATED, next(errors).status());
            assertEquals(0, errors.pending() + server.requests.pending());
        }
    }

    private static Failure next(EventDispatcher<AsyncEvent> errors) {
        return errors.take(Node.WAIT).failure().orElseThrow();
    }

    /** Stands for a trust manager that waits for a revocation list. */
    private static final class Stalling implements X509TrustManager {
        final Semaphore entered = new Semaphore(0);
        final Semaphore released = new Semaphore(0);

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) {
            entered.release();
            released.acquireUninterruptibly();
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) {
            throw new AssertionError("It is no client.");
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
