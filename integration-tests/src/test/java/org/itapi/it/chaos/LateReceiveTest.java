package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LateReceiveTest {
    /** The adapter's thread must take the waiting message over, although no further byte arrives to wake it. */
    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp", "roce"})
    void aReceivePostedAfterTheLastPollTakesTheWaitingMessage(String adapter) {
        try (var client = new Node(adapter);
                var server = new Node(adapter)) {
            Endpoint near = client.endpoint(Node.patient());
            Endpoint far = server.endpoint(Node.patient().withReceiverTimeout(Duration.ofHours(1)));
            client.connect(near, server, server.listen(), far);
            for (int message = 1; message <= 20; message++) {
                long waits = message;
                near.postSend(LocalBuffer.EMPTY, message);
                Deadline.await("the message", () -> far.statistics().count(Counter.RECEIVER_WAITS) == waits);

                assertEquals(0, server.completions.poll(_ -> {}, 1));
                far.postReceive(LocalBuffer.EMPTY, message);

                Deadline.await("the receive to complete with no poll", () -> server.completions.pending() == 1);
                assertEquals(
                        message, server.completions.take(Node.WAIT).orThrow().cookie());
            }
        }
    }
}
