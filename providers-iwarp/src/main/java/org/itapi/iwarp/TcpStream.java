package org.itapi.iwarp;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.Optional;
import org.itapi.Failure;
import org.itapi.PeerIdentity;
import org.itapi.iwarp.capture.PcapFile;
import org.itapi.iwarp.mpa.Fpdu;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.iwarp.tls.TlsLayer;
import org.itapi.kit.nio.SelectorReactor;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking socket, perhaps with TLS, and its staged bytes, which are clear text. I/O errors are kept rather than thrown, so that what arrived before one
 * can still be processed. It has one user at a time: a handshake, then a queue pair, then {@link Lingering}.
 */
final class TcpStream {
    /** While other sockets or threads wait for their turn, a step is this short. Bulk transfers lose a sixth of their rate. */
    private static final int SHARED_BATCH = 60 << 10;

    final Staging input = new Staging();
    final Staging output = new Staging();
    final SocketChannel socket;

    private final IwarpDevice device;
    private final SelectionKey adaptersKey;

    /** The key in a dispatcher's selector, once there is one. It is kept, as a cancelled one blocks the next. */
    private @Nullable SelectionKey dispatchersKey;

    private @Nullable SelectorReactor dispatchers;

    /** The one of those that has the interest. */
    private SelectionKey key;

    private InetSocketAddress local = new InetSocketAddress(0);
    private InetSocketAddress remote = local;
    private PcapFile.@Nullable Tap tap;
    private @Nullable TlsLayer tls;
    private PcapFile.Sink sink;
    private @Nullable IOException error;
    private int interest;
    private boolean peerClosed;
    private boolean finWanted;
    private boolean finSent;
    private boolean wasFull;
    private boolean alive;
    private boolean inputFull;
    private boolean readSinceError;

    /** Takes over a socket, and closes it if that fails. */
    TcpStream(IwarpDevice device, SocketChannel socket, Runnable handler) throws IOException {
        this.device = device;
        this.socket = socket;
        sink = socket::write;
        try {
            socket.configureBlocking(false);
            // Until an orderly close, a killed process must send a reset. A FIN would look like a disconnect.
            socket.setOption(StandardSocketOptions.SO_LINGER, 0);
            adaptersKey = device.reactor.register(socket, handler);
            key = adaptersKey;
        } catch (IOException | RuntimeException e) {
            Sockets.close(socket);
            throw e;
        }
    }

    /** Notes that the socket is connected. */
    void opened(boolean initiator) throws IOException {
        local = (InetSocketAddress) socket.getLocalAddress();
        remote = (InetSocketAddress) socket.getRemoteAddress();
        tap = device.capture == null ? null : device.capture.tap(local, remote, initiator);
    }

    /** Starts TLS. Staged bytes wait until the peer is verified, but {@code first} goes out before, in clear text. */
    TlsLayer secure(TlsLayer.Role role, InetSocketAddress peer, byte[] first) {
        if (tap != null) {
            tap.sent(ByteBuffer.wrap(first));
        }
        Runnable serve = () -> ((Runnable) adaptersKey.attachment()).run();
        var layer = new TlsLayer(
                socket,
                peer,
                role,
                first,
                device.tlsWorkers,
                () -> device.progress().execute(serve));
        tls = layer;
        sink = layer::write;
        return layer;
    }

    boolean usesTls() {
        return tls != null;
    }

    /** Tells whether TLS has yet to verify the peer. */
    boolean isUnverified() {
        return tls != null && tls.identity() == null;
    }

    Optional<PeerIdentity> identity() {
        return Optional.ofNullable(tls == null ? null : tls.identity());
    }

    /** Returns why TLS has ended. The socket still works, to deliver the alert. */
    @Nullable
    Failure tlsFailure() {
        return tls == null ? null : tls.failure();
    }

    /** Tells whether bytes wait for room in the socket. */
    boolean hasOutput() {
        return tls == null ? !output.isEmpty() : tls.hasOutput() || (tls.isOpen() && !output.isEmpty());
    }

    InetSocketAddress local() {
        return local;
    }

    InetSocketAddress remote() {
        return remote;
    }

    /** Returns the first I/O error. */
    @Nullable
    IOException error() {
        return error;
    }

    /** Tells whether a read has been tried since the error, or found it. */
    boolean wasReadSinceError() {
        return readSinceError;
    }

    /** Tells whether the last read had no room. */
    boolean isInputFull() {
        return inputFull;
    }

    /** Tells whether the peer's FIN has been read. */
    boolean isPeerClosed() {
        return peerClosed;
    }

    /** Tells whether the peer's host has shown that it is there since the last call: by data, or by making room for ours. */
    boolean takeSignOfLife() {
        boolean seen = (tls != null && tls.takeSignOfLife()) || alive;
        alive = false;
        return seen;
    }

    /** Tells the capture, if there is one, that only FPDUs follow in a direction. */
    void startFpdus(boolean outgoing, boolean markers) {
        if (tap != null) {
            tap.startFpdus(outgoing, markers);
        }
    }

    /** Names what the progress thread runs when the socket is ready. */
    void handOver(Runnable handler) {
        adaptersKey.attach(handler);
        watchThrough(null);
    }

    /** Moves the interest to a dispatcher's selector, or with null back to the progress thread's. */
    void watchThrough(@Nullable SelectorReactor selector) {
        int wanted = interest;
        SelectionKey next = selector == null ? adaptersKey : keyIn(selector);
        if (!next.equals(key)) {
            watch(0);
            key = next;
            watch(wanted);
        }
    }

    private SelectionKey keyIn(SelectorReactor selector) {
        try {
            if (dispatchersKey == null) {
                dispatchersKey = selector.register(socket, (Runnable) adaptersKey.attachment());
                dispatchers = selector;
            }
            return dispatchersKey;
        } catch (ClosedChannelException e) {
            failed(e);
            return adaptersKey;
        }
    }

    /** Waits for input if that is wanted and can come, and for room if that is wanted or bytes wait. */
    void await(boolean reads, boolean writes) {
        boolean readable = reads && !peerClosed && (tls == null || !tls.isBusy());
        watch((readable ? SelectionKey.OP_READ : 0) | (writes || hasOutput() ? SelectionKey.OP_WRITE : 0));
    }

    /** Sets what the selector waits for. Less takes effect at its next turn, and more at once. */
    void watch(int operations) {
        if (operations != interest) {
            boolean more = (operations & ~interest) != 0;
            interest = operations;
            try {
                key.interestOps(operations);
            } catch (CancelledKeyException e) {
                failed(new IOException("the socket was closed outside the adapter", e));
            }
            if (more) {
                reactor().interestsGrew();
            }
        }
    }

    private SelectorReactor reactor() {
        return key.equals(adaptersKey) ? device.reactor : Objects.requireNonNull(dispatchers);
    }

    /** Returns how many bytes of one direction to move in a system call, give or take an FPDU. */
    int batch(Staging direction) {
        return reactor().isShared() ? Math.min(SHARED_BATCH, direction.batch()) : direction.batch();
    }

    /** Reads once into the open input buffer, and returns the number of bytes. */
    int read(WireBuffer in) {
        if (in.room() < Fpdu.MAX_WIRE_LENGTH && in.length() < Fpdu.MAX_WIRE_LENGTH) {
            in.compact();
        }
        int room = Math.min(in.room(), batch(input) + Fpdu.MAX_WIRE_LENGTH - in.length());
        inputFull = room <= 0 || (tls != null && in.room() < TlsLayer.READ_ROOM);
        readSinceError = true;
        if (peerClosed || inputFull) {
            return 0;
        }
        try {
            int count = tls == null ? socket.read(in.window(in.end(), room)) : decrypt(tls, in, room);
            if (count > 0) {
                if (tap != null) {
                    tap.received(in.window(in.end(), count));
                }
                in.filled(count);
                alive = true;
            }
            // Once a write has taken the error, a reset reads as the end of the stream.
            if (tls == null ? count < 0 && error == null : tls.isPeerClosed()) {
                peerClosed = true;
                if (tap != null) {
                    tap.finished(false);
                }
            }
            return Math.max(count, 0);
        } catch (IOException e) {
            error = error == null ? e : error;
        }
        return 0;
    }

    private int decrypt(TlsLayer layer, WireBuffer in, int room) {
        ByteBuffer clear = in.window(in.end(), Math.max(room, TlsLayer.READ_ROOM));
        try {
            layer.read(clear);
        } catch (IOException e) {
            error = error == null ? e : error;
        }
        return clear.position() - in.end();
    }

    /** Stages a start-up frame or a streaming message, and writes what the socket takes. */
    void send(byte[] bytes) {
        output.open().append(bytes);
        flush();
        output.park(false);
    }

    /** Writes staged bytes once, and tells whether none is left. */
    boolean flush() {
        TlsLayer layer = tls;
        if (layer == null) {
            return output.isEmpty() || writeStaged();
        }
        if (layer.hasEnded()) {
            output.clear();
        }
        if (layer.hasOutput() || (layer.isOpen() && !output.isEmpty())) {
            writeStaged();
        }
        boolean empty = output.isEmpty() && !layer.hasOutput();
        if (empty && finWanted) {
            shutDown();
        }
        return empty;
    }

    private boolean writeStaged() {
        WireBuffer out = output.open();
        try {
            ByteBuffer bytes = out.window(out.start(), out.length());
            int count = tap == null ? sink.write(bytes) : tap.write(sink, bytes);
            out.consume(count);
            alive |= wasFull && count > 0;
            wasFull = out.length() > 0;
            return !wasFull;
        } catch (IOException e) {
            failed(e);
            return false;
        }
    }

    /** Closes this side's direction, once nothing is staged. With TLS, it may take further calls of {@link #flush}. */
    void sendFin() {
        if (tls == null) {
            shutDown();
        } else if (!finWanted) {
            finWanted = true;
            tls.closeOutput();
            flush();
            output.park(false);
        }
    }

    /** From here on, the kernel delivers what it holds even if the process dies. */
    private void shutDown() {
        if (!finSent) {
            finSent = true;
            try {
                socket.setOption(StandardSocketOptions.SO_LINGER, -1);
                socket.shutdownOutput();
            } catch (IOException e) {
                failed(e);
            }
            if (tap != null) {
                tap.finished(true);
            }
        }
    }

    /** Gives up a TLS handshake that is not finished. */
    void abandonHandshake() {
        if (tls != null) {
            tls.abandonHandshake();
        }
    }

    /** Closes the socket with a reset, even after a FIN. */
    void reset() {
        try {
            socket.setOption(StandardSocketOptions.SO_LINGER, 0);
        } catch (IOException e) {
            failed(e);
        }
        close();
    }

    /** Closes the socket: with a reset, unless the FIN is out. */
    void close() {
        input.clear();
        output.clear();
        if (tls != null) {
            tls.close();
        }
        Sockets.close(socket);
        if (tap != null) {
            tap.close();
        }
        // Only a selection frees a registered descriptor.
        device.reactor.interestsGrew();
        if (dispatchers != null) {
            dispatchers.sweep();
        }
    }

    private void failed(IOException e) {
        if (error == null) {
            error = e;
            readSinceError = false;
        }
    }
}
