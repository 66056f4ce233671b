package org.itapi.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.Status;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;

class PrivateAllocationsTest {
    private static final int SIZE = 1 << 20;

    @Test
    void aPeerReachesThemOnlyThroughTheRing() {
        try (var client = new Node("shm", allocations(" Private\r\n"));
                var closed = new Node("shm", allocations("private"));
                var open = new Node("shm", allocations("shared"))) {
            Reader ofClosed = new Reader(client, closed);
            Reader ofOpen = new Reader(client, open);
            Deadline.await("direct Reads of the shared memory", () -> {
                assertEquals(0, ofClosed.readAndCountDirect());
                return ofOpen.readAndCountDirect() > 20;
            });
        }
    }

    @Test
    void anotherValueIsRefusedWithTheChoices() {
        var refusal = assertThrows(ItException.class, () -> InterfaceAdapter.open("shm", allocations("mine")));
        assertEquals(Status.INVALID_ARGUMENT, refusal.status());
        assertTrue(refusal.getMessage().contains("'mine'. Use shared or private."), refusal.getMessage());
    }

    private static AdapterOptions allocations(String value) {
        return AdapterOptions.defaults().withSetting("allocations", value);
    }

    private static final class Reader {
        private final Node client;
        private final Endpoint endpoint;
        private final LocalMemoryRegion source;
        private final LocalMemoryRegion sink;
        private byte pattern;

        Reader(Node client, Node server) {
            this.client = client;
            source = server.zone.allocate(SIZE, Access.REMOTE_READ);
            sink = client.zone.allocate(SIZE);
            endpoint = client.endpoint(Node.patient());
            client.connect(endpoint, server, server.listen(), server.endpoint(Node.patient()));
        }

        long readAndCountDirect() {
            source.segment().fill(++pattern);
            endpoint.postRead(sink.buffer(), source.remoteBuffer(), 0);
            client.completions.take(Node.WAIT).orThrow();
            assertEquals(-1, sink.segment().mismatch(source.segment()));
            return endpoint.statistics().count(Counter.DIRECT_OPERATIONS);
        }
    }
}
