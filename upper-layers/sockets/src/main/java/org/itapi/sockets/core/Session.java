package org.itapi.sockets.core;

import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.itapi.Completion;
import org.itapi.CompletionFields;
import org.itapi.CompletionView;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * A connection's life, from its endpoint's making to the freeing of its memory, and what each call gets at each stage. It
 * never waits, and is used under the connection's lock.
 *
 * <p>The end of the stream is the peer's goodbye and nothing else. An endpoint that ends without one is a reset, however
 * the adapter reports it.
 */
final class Session {
    /** With TCP, a write to a peer that has closed succeeds once, and protocols rely on that for their last words. */
    private static final int LAST_WORDS = 64 << 10;

    private enum Stage {
        CONNECTING,
        OPEN,
        /** The endpoint is gone. Bytes that came may still be read. */
        ENDED
    }

    private final Hub hub;
    private final Driver driver;
    private final Connection owner;
    private final Notices notices;
    private final ProtectionZone zone;
    private final Blocks blocks;
    private final Endpoint endpoint;
    private final StreamProtocol stream;
    private final List<LocalMemoryRegion> exposed = new ArrayList<>(0);

    /** What a shared poller brought before the peer's greeting had come by the other way. */
    private final List<Completion> early = new ArrayList<>(0);

    private @Nullable Transfers transfers;
    private volatile @Nullable InetSocketAddress local;
    private Stage stage = Stage.CONNECTING;
    private int exposedAtLastSweep;
    private boolean connected;
    private boolean closed;
    private boolean disconnected;
    private boolean lastWordsTaken;

    /** The first cause of the end, from when it is known. */
    private @Nullable ItException cause;

    /** Whether the peer broke the protocol, so that nothing more of it is believed. */
    private boolean violated;

    Session(Hub hub, Driver driver, Connection owner, int receiveBuffer, Notices notices) {
        this.hub = hub;
        this.driver = driver;
        this.owner = owner;
        this.notices = notices;
        Blocks made = null;
        try {
            zone = hub.adapter().createProtectionZone();
            made = new Blocks(zone, hub.memory);
            blocks = made;
            endpoint = zone.createEndpoint(driver.dispatcher(), hub.events, hub.endpointOptions);
            stream = new StreamProtocol(endpoint, blocks, hub.immediate, receiveBuffer);
            endpoint.attach(owner);
        } catch (RuntimeException e) {
            if (made != null) {
                made.close();
            }
            driver.close();
            throw e;
        }
    }

    void connect(InetSocketAddress address, ConnectOptions options) {
        try {
            endpoint.connect(address, options.withPrivateData(stream.greeting()));
        } catch (RuntimeException e) {
            abort();
            throw e;
        }
    }

    void accept(ConnectionRequest request, Handshake greeting) {
        try {
            request.accept(endpoint, stream.greeting());
            start(greeting, request.info());
        } catch (RuntimeException e) {
            abort();
            throw e;
        }
    }

    void changed(ConnectionEvent event) {
        if (event.isTerminal()) {
            noteCause(event.failure()
                    .map(ItException::new)
                    .orElseGet(() -> new ItException(
                            Status.PEER_LOST, "The peer ended the connection without closing its stream.")));
            if (stage == Stage.OPEN) {
                stream.halt();
                driver.reap();
            } else {
                end();
            }
        } else if (stage == Stage.CONNECTING && event.kind() == ConnectionEvent.Kind.ESTABLISHED) {
            try {
                start(Handshake.parse(event.privateData()), event.info().orElseThrow());
            } catch (ItException e) {
                fail(e);
            }
        }
    }

    /** Takes a completion, inside a poll. */
    void completed(CompletionView completion) {
        if (stage == Stage.CONNECTING) {
            early.add(completion.copy());
        } else {
            take(completion);
        }
    }

    /** Posts what is due, and ends the connection if its time has come. */
    void advance() {
        if (stage != Stage.OPEN) {
            return;
        }
        if (violated || (cause != null && stream.isDrained())) {
            end();
            return;
        }
        try {
            stream.flush();
            if (transfers != null && !stream.isHalted() && !closed) {
                transfers.advance();
            }
            // A disconnect has a deadline, so it waits until all has left: a peer that is stopped may go on later.
            if (closed && !disconnected && ((stream.isHalted() && stream.sends.isEmpty()) || stream.isPeerClosed())) {
                disconnected = true;
                endpoint.disconnect();
            }
        } catch (ItException e) {
            fail(e);
        }
    }

    void fail(ItException failure) {
        noteCause(failure);
        end();
    }

    @Nullable
    InetSocketAddress localAddress() {
        return local;
    }

    boolean isConnecting() {
        return stage == Stage.CONNECTING;
    }

    boolean isOpen() {
        return stage == Stage.OPEN;
    }

    boolean isClosing() {
        return closed && stage == Stage.OPEN;
    }

    /** Tells whether work is under way that nobody may come back for. */
    boolean isExpectant() {
        return closed || (transfers != null && transfers.isBusy());
    }

    boolean finishConnect() throws SocketException {
        requireUnclosed();
        if (stage == Stage.ENDED && !connected) {
            throw Errors.ofSetUp(cause());
        }
        return connected;
    }

    /** Tells whether a read would give bytes, the end of the stream or an exception. */
    boolean isReadable() {
        return stream.available() > 0 || stream.isInputDone() || stage == Stage.ENDED;
    }

    /** Tells whether a write would take bytes or throw. */
    boolean isWritable() {
        return isBroken() || (stage == Stage.OPEN && stream.canWrite());
    }

    /** Tells whether no more bytes can be sent. */
    boolean isBroken() {
        return stage == Stage.ENDED || stream.isOutputShut() || stream.isPeerClosed();
    }

    int available() {
        return stream.available();
    }

    int read(ByteBuffer sink) throws SocketException {
        if (!finishConnect()) {
            return 0;
        }
        if (stream.available() > 0) {
            try {
                return stream.read(sink);
            } catch (InternalError e) {
                throw Errors.badAddress(e);
            }
        }
        if (stage == Stage.ENDED && !stream.isInputDone()) {
            throw Errors.reset(cause());
        }
        return stream.isInputDone() ? -1 : 0;
    }

    /** Sends as many of the sources' {@code length} bytes as there is room for, and returns how many. */
    long write(ByteBuffer[] sources, int offset, long length) throws SocketException {
        if (!finishConnect()) {
            return 0;
        }
        if (isBroken()) {
            return dropLastWords(sources, offset, length);
        }
        long done = 0;
        try {
            for (int first = offset, sent = 1; done < length && sent > 0 && !isBroken(); done += sent) {
                while (!sources[first].hasRemaining()) {
                    first++;
                }
                if (length >= Blocks.LEAST_EXTRA) {
                    // A long write goes through the same staging bytes each time, and so stays in the cache.
                    driver.reap();
                }
                sent = isBroken() ? 0 : stream.write(sources, first, length - done);
            }
        } catch (ItException e) {
            owner.fail(e);
            throw Errors.reset(e);
        } catch (InternalError e) {
            throw Errors.badAddress(e);
        }
        return done;
    }

    void setReceiveBuffer(int bytes) {
        stream.setReceiveBuffer(bytes);
    }

    void shutdownInput() {
        stream.shutdownInput();
    }

    void shutdownOutput() {
        stream.shutdownOutput();
    }

    void transfer(Transfer transfer) {
        if (closed) {
            transfer.finish(0, Errors.closed());
        } else if (stage == Stage.OPEN) {
            if (transfers == null) {
                transfers = new Transfers(endpoint, stream.sends, blocks, notices::finished);
            }
            transfers.add(transfer);
        } else {
            transfer.finish(0, connected ? endOfTransfers() : new SocketException("Socket is not connected"));
        }
    }

    LocalMemoryRegion expose(Function<ProtectionZone, LocalMemoryRegion> maker) throws SocketException {
        requireUnclosed();
        if (exposed.size() > 2 * exposedAtLastSweep) {
            exposed.removeIf(region -> !region.isOpen());
            exposedAtLastSweep = exposed.size();
        }
        LocalMemoryRegion region = maker.apply(zone);
        exposed.add(region);
        return region;
    }

    boolean holdsExtra() {
        return stage == Stage.OPEN && (stream.holdsExtra() || (transfers != null && transfers.holdsExtra()));
    }

    void trim() {
        if (stage != Stage.OPEN) {
            return;
        }
        try {
            stream.trim();
            if (transfers != null) {
                transfers.trim();
            }
        } catch (ItException e) {
            fail(e);
        }
    }

    void close() {
        if (closed) {
            return;
        }
        if (stage != Stage.OPEN) {
            abort();
            return;
        }
        closed = true;
        stream.close();
        if (transfers != null) {
            transfers.failAll(Errors::closed);
        }
        advance();
        // The caller may free that memory as soon as this returns.
        exposed.forEach(LocalMemoryRegion::close);
        notices.ready();
        driver.standBy();
    }

    void abort() {
        closed = true;
        stream.close();
        noteCause(new ItException(Status.CLOSED, "The socket was closed."));
        end();
        free();
    }

    void requireUnclosed() throws SocketException {
        if (closed) {
            throw Errors.closed();
        }
    }

    private void start(Handshake greeting, ConnectionInfo info) {
        stream.start(greeting);
        local = info.localAddress();
        connected = true;
        stage = Stage.OPEN;
        early.forEach(this::take);
        early.clear();
        notices.ready();
        driver.standBy();
    }

    private void take(CompletionFields completion) {
        if (stage != Stage.OPEN || violated) {
            return;
        }
        try {
            stream.completed(completion);
        } catch (ItException e) {
            // This explains the end better than whatever the adapter has said since.
            cause = e;
            violated = true;
            stream.halt();
        }
    }

    private long dropLastWords(ByteBuffer[] sources, int offset, long length) throws SocketException {
        if (stream.isOutputShut()) {
            throw new SocketException("Broken pipe: this side's output is shut down.");
        }
        if (!stream.isPeerClosed()) {
            throw Errors.reset(cause());
        }
        if (lastWordsTaken || length > LAST_WORDS) {
            throw new SocketException("Broken pipe: the peer has closed the connection.");
        }
        lastWordsTaken = length > 0;
        long left = length;
        for (int i = offset; left > 0; i++) {
            left -= sources[i].remaining();
            sources[i].position(sources[i].limit());
        }
        return length;
    }

    private SocketException endOfTransfers() {
        if (closed) {
            return Errors.closed();
        }
        return stream.isPeerClosed()
                ? new SocketException("Broken pipe: the peer has closed the connection.")
                : Errors.reset(cause());
    }

    private void noteCause(ItException failure) {
        cause = cause == null ? failure : cause;
    }

    private ItException cause() {
        return Objects.requireNonNull(cause);
    }

    private void end() {
        if (stage == Stage.ENDED) {
            return;
        }
        stage = Stage.ENDED;
        stream.halt();
        endpoint.close();
        driver.close();
        if (transfers != null) {
            transfers.failAll(this::endOfTransfers);
        }
        notices.ready();
        if (closed || !connected) {
            free();
        }
    }

    private void free() {
        blocks.close();
        hub.forget(owner);
    }
}
