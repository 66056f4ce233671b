package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Node;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThrowingLogHandlerTest {
    private static final Logger LOG = Logger.getLogger("org.itapi");

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void itChangesNoCauseAndEndsNoOtherConnection(String adapter) {
        var threw = new AtomicBoolean();
        var handler = new StreamHandler() {
            @Override
            public void publish(LogRecord entry) {
                threw.set(true);
                throw new StackOverflowError();
            }
        };
        try (var client = new Node(adapter);
                var server = new Node(adapter)) {
            InetSocketAddress address = server.listen();
            Endpoint offender = client.endpoint(Node.patient());
            Endpoint bystander = client.endpoint(Node.patient());
            Endpoint listening = server.endpoint(Node.patient());
            client.connect(offender, server, address, server.endpoint(Node.patient()));
            client.connect(bystander, server, address, listening);
            LOG.setLevel(Level.ALL);
            LOG.addHandler(handler);

            offender.postWrite(client.zone.allocate(8).buffer(), RemoteBuffer.of(12345, 0, 8), 0);

            assertEquals(Status.INVALID_KEY, server.expect(Kind.BROKEN).status());
            assertEquals(Status.INVALID_KEY, client.expect(Kind.BROKEN).status());
            listening.postReceive(LocalBuffer.EMPTY, 0);
            bystander.postSend(LocalBuffer.EMPTY, 0);
            server.completions.take(Node.WAIT).orThrow();
            assertTrue(threw.get());
        } finally {
            LOG.removeHandler(handler);
            LOG.setLevel(null);
        }
    }
}
