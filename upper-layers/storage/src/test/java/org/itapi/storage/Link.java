package org.itapi.storage;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Node;

/** An initiator's connection, with no protocol: messages, and memory that the target may reach. */
final class Link implements AutoCloseable {
    static final int DATA_BYTES = 2 << 20;
    private static final int SLOTS = 160;
    private static final int SLOT_BYTES = 8448;

    final ConnectionEvent outcome;
    final Endpoint endpoint;
    final LocalMemoryRegion data;
    final CompletionDispatcher completions;
    int unlinkedKey;

    private final ProtectionZone zone;
    private final EventDispatcher<ConnectionEvent> events;
    private final LocalMemoryRegion messages;
    private int sent;

    Link(InterfaceAdapter adapter, InetSocketAddress target, byte[] privateData) {
        zone = adapter.createProtectionZone();
        completions = adapter.createCompletionDispatcher(4096);
        events = adapter.createConnectionDispatcher(1);
        endpoint = zone.createEndpoint(
                completions, events, Node.patient().withSendDepth(SLOTS).withReceiveDepth(SLOTS));
        data = zone.allocate(DATA_BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE);
        messages = zone.allocate(2L * SLOTS * SLOT_BYTES);
        for (int slot = 0; slot < SLOTS; slot++) {
            endpoint.postReceive(messages.slice((long) slot * SLOT_BYTES, SLOT_BYTES), slot);
        }
        endpoint.connect(
                target, ConnectOptions.defaults().withPrivateData(privateData).withTimeout(Node.WAIT));
        outcome = events.take(Node.WAIT);
    }

    RemoteBuffer buffer(long offset, long length) {
        return data.remoteBuffer().slice(offset, length);
    }

    byte[] get(long offset, long length) {
        return data.segment().asSlice(offset, length).toArray(JAVA_BYTE);
    }

    void put(long offset, byte[] bytes) {
        data.segment().asSlice(offset).copyFrom(MemorySegment.ofArray(bytes));
    }

    void send(byte[] message) {
        var slot = messages.slice((long) (SLOTS + sent++ % SLOTS) * SLOT_BYTES, message.length);
        slot.segment().copyFrom(MemorySegment.ofArray(message));
        endpoint.postSend(slot, 0);
    }

    /** Returns the next message, or null if the connection has ended. */
    ByteBuffer receive() {
        while (true) {
            Completion completion = completions.take(Node.WAIT);
            if (!completion.isSuccess()) {
                return null;
            } else if (completion.operation() == Operation.RECEIVE) {
                var slot = messages.slice(completion.cookie() * SLOT_BYTES, SLOT_BYTES);
                byte[] message = slot.segment().asSlice(0, completion.length()).toArray(JAVA_BYTE);
                unlinkedKey = completion.unlinkedKey();
                endpoint.postReceive(slot, completion.cookie());
                return ByteBuffer.wrap(message);
            }
        }
    }

    ByteBuffer exchange(byte[] message) {
        send(message);
        return receive();
    }

    /** Returns the private data of the reject that there must have been. */
    ByteBuffer rejection() {
        assertEquals(ConnectionEvent.Kind.REJECTED, outcome.kind());
        return ByteBuffer.wrap(outcome.privateData());
    }

    void assertEnded() {
        assertNull(receive(), "the connection should have ended");
    }

    @Override
    public void close() {
        zone.close();
        completions.close();
        events.close();
    }
}
