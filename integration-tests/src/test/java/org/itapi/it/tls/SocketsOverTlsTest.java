package org.itapi.it.tls;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalMemoryRegion;
import org.itapi.conformance.harness.Authority;
import org.itapi.sockets.RdmaSocket;
import org.itapi.sockets.RdmaSockets;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SocketsOverTlsTest {
    private static final String SECRET = "not for the wire ";

    @Test
    void theStreamAndOneSidedOperationsAreCovered(@TempDir Path folder) throws Exception {
        var authority = new Authority();
        var options = AdapterOptions.defaults().withTls(authority.write(authority.issue(TlsNode.ADDRESS), folder));
        byte[] payload = SECRET.repeat(20_000).getBytes(StandardCharsets.US_ASCII);
        try (var adapter = InterfaceAdapter.open("iwarp", options);
                var rdma = RdmaSockets.on(adapter);
                ServerSocket server = rdma.serverSocketFactory().createServerSocket(0, 50, Node.LOOPBACK);
                var relay = new RecordRelay((InetSocketAddress) server.getLocalSocketAddress());
                var client = rdma.socketFactory()
                        .createSocket(Node.LOOPBACK, relay.address().getPort());
                var accepted = (RdmaSocket) server.accept()) {
            LocalMemoryRegion exposed = accepted.expose(payload.length, Access.REMOTE_WRITE);
            client.writeRemote(exposed.remoteBuffer(), MemorySegment.ofArray(payload))
                    .get(Node.WAIT.toSeconds(), TimeUnit.SECONDS);
            var reading = new FutureTask<>(accepted.getInputStream()::readAllBytes);
            Thread.ofPlatform().daemon().start(reading);
            client.getOutputStream().write(payload);
            client.shutdownOutput();

            assertArrayEquals(payload, reading.get(Node.WAIT.toSeconds(), TimeUnit.SECONDS));
            assertArrayEquals(payload, exposed.segment().toArray(JAVA_BYTE));
            assertTrue(relay.wire().length > 2 * payload.length);
            assertFalse(new String(relay.wire(), StandardCharsets.ISO_8859_1).contains(SECRET));
            accepted.getOutputStream().write(7);
            assertEquals(7, client.getInputStream().read());

            try (var clear = InterfaceAdapter.open("iwarp");
                    var stranger = RdmaSockets.on(clear)) {
                IOException refusal = assertThrows(
                        IOException.class,
                        () -> stranger.socketFactory().createSocket(Node.LOOPBACK, server.getLocalPort()));
                assertTrue(refusal.getMessage().contains("speaks only TLS"), refusal::toString);
            }
        }
    }
}
