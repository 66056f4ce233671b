package org.itapi.tools.ping;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Connections;

/**
 * One connection of rping's protocol. Every message has 16 bytes: a buffer's address (8), key (4) and length (4),
 * big-endian. The server's messages only say "go ahead", and their content means nothing.
 */
final class PingSession implements AutoCloseable {
    static final int MOST_SIZE = 65_535;

    private static final int MESSAGE = 16;

    private final ProtectionZone zone;
    private final CompletionDispatcher sent;
    private final CompletionDispatcher received;
    private final EventDispatcher<ConnectionEvent> connections;
    private final Endpoint endpoint;
    private final LocalBuffer outbox;
    private final LocalBuffer inbox;
    private final Consumer<String> trace;

    PingSession(InterfaceAdapter adapter, EndpointOptions options, Consumer<String> trace) {
        this.trace = trace;
        zone = adapter.createProtectionZone();
        sent = adapter.createCompletionDispatcher(4);
        received = adapter.createCompletionDispatcher(4);
        connections = adapter.createConnectionDispatcher(4);
        endpoint = zone.createEndpoint(
                sent,
                connections,
                options.withReceiveDispatcher(received)
                        .withSendDepth(4)
                        .withReceiveDepth(4)
                        .withInboundReadDepth(1)
                        .withOutboundReadDepth(1));
        LocalMemoryRegion messages = zone.allocate(2 * MESSAGE);
        outbox = messages.slice(0, MESSAGE);
        inbox = messages.slice(MESSAGE, MESSAGE);
        endpoint.postReceive(inbox, 0);
    }

    /** Returns the bytes before the first zero, or all of them. */
    static long textLength(MemorySegment data) {
        long length = 0;
        while (length < data.byteSize() && data.get(ValueLayout.JAVA_BYTE, length) != 0) {
            length++;
        }
        return length;
    }

    LocalMemoryRegion allocate(int size, Access access) {
        return zone.allocate(size, access);
    }

    void connect(InetSocketAddress address, ConnectOptions options) {
        endpoint.connect(address, options);
        awaitEstablished();
    }

    void accept(ConnectionRequest request) {
        request.accept(endpoint);
        awaitEstablished();
    }

    /** Runs the pings, and tells whether they finished before the peer disconnected. */
    boolean converse(Runnable pings) {
        return Connections.converse(connections, pings);
    }

    void disconnect() {
        endpoint.disconnect();
        Connections.awaitEnd(connections);
    }

    void send(RemoteBuffer buffer) {
        outbox.segment()
                .asByteBuffer()
                .putLong(buffer.address())
                .putInt(buffer.key())
                .putInt((int) buffer.length());
        endpoint.postSend(outbox, 0);
        await(sent);
    }

    /** Waits for a message, and posts the receive for the next. The result is valid until this side sends. */
    MemorySegment receive() {
        long length = await(received).length();
        if (length != MESSAGE) {
            throw new CommandFailure("The peer sent %d bytes, but rping's messages have %d. Is it another program?"
                    .formatted(length, MESSAGE));
        }
        endpoint.postReceive(inbox, 0);
        return inbox.segment();
    }

    RemoteBuffer receiveBuffer() {
        ByteBuffer message = receive().asByteBuffer();
        return RemoteBuffer.of(message.getInt(8), message.getLong(0), Integer.toUnsignedLong(message.getInt(12)));
    }

    void read(LocalBuffer sink, RemoteBuffer source) {
        endpoint.postRead(sink, source, 0);
        await(sent);
    }

    void write(LocalBuffer source, RemoteBuffer target) {
        endpoint.postWrite(source, target, 0);
        await(sent);
    }

    private void awaitEstablished() {
        connections.take(PATIENCE).orThrow().info().ifPresent(info -> {
            trace.accept("connected to %s: ird=%d ord=%d"
                    .formatted(
                            Addresses.format(info.remoteAddress()), info.inboundReadDepth(), info.outboundReadDepth()));
            info.iwarp()
                    .ifPresent(mpa -> trace.accept("revision=%s crc=%b markers_out=%b markers_in=%b rtr=%s"
                            .formatted(
                                    mpa.revision(),
                                    mpa.crc(),
                                    mpa.sendsMarkers(),
                                    mpa.receivesMarkers(),
                                    mpa.readyToReceive())));
        });
    }

    private Completion await(CompletionDispatcher completions) {
        if (!completions.await(PATIENCE)) {
            throw new CommandFailure(("The peer did nothing for %d s. Check that it is rping or itapi ping; a client"
                            + " of Linux's siw needs --pause 200.")
                    .formatted(PATIENCE.toSeconds()));
        }
        Completion done = completions.take(PATIENCE).orThrow();
        trace.accept(done.operation() + " of " + done.length() + " bytes completed");
        return done;
    }

    @Override
    public void close() {
        zone.close();
        sent.close();
        received.close();
        connections.close();
    }
}
