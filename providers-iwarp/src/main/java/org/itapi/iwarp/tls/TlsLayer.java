package org.itapi.iwarp.tls;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import org.itapi.Failure;
import org.itapi.PeerIdentity;
import org.itapi.TlsOptions;
import org.jspecify.annotations.Nullable;

/**
 * TLS on a non-blocking socket. No clear text passes either way before the peer has been verified, or after a failure.
 * Each read decrypts all whole records that it takes, so the socket's readiness stays true. One thread at a time.
 */
public final class TlsLayer {
    /** The room that {@link #read} needs. */
    public static final int READ_ROOM = RecordBuffer.MAX_RECORD;

    private static final int TLS_1_2 = 0x0303;
    private static final int FATAL = 2;
    private static final int ACCESS_DENIED = 49;
    private static final int PROTOCOL_VERSION = 70;
    /** Data leaves this much of the output free, for answers to key updates. */
    private static final int CONTROL_ROOM = 2 * RecordBuffer.WRAP_ROOM;

    /**
     * One side's part.
     *
     * @param client whether this side starts the handshake
     * @param verifier says why a peer with a valid certificate is not wanted; {@link #read} calls it
     */
    public record Role(TlsOptions options, boolean client, Function<PeerIdentity, Optional<Failure>> verifier) {}

    private enum Phase {
        /** The handshake waits for the peer. */
        WAITING,
        /** A worker has the handshake and the buffers. */
        WORKING,
        OPEN,
        /** The last records go out, and input is discarded. */
        ENDED
    }

    private final ByteChannel socket;
    private final Role role;
    private final TlsWorkers workers;
    private final Runnable wake;
    private final TlsFailures failures;
    private final TlsHandshake handshake;
    private RecordBuffer in;
    private RecordBuffer out;
    private Phase phase = Phase.WAITING;
    private @Nullable PeerIdentity identity;
    private @Nullable Failure failure;
    private boolean peerClosed;
    private boolean wasFull;
    private boolean alive;

    /**
     * Starts the handshake.
     *
     * @param first bytes that go out before it, in clear text
     * @param wake has {@link #read} called soon; any thread may run it
     */
    public TlsLayer(
            ByteChannel socket, InetSocketAddress peer, Role role, byte[] first, TlsWorkers workers, Runnable wake) {
        this.socket = socket;
        this.role = role;
        this.workers = workers;
        this.wake = wake;
        failures = new TlsFailures(peer.toString());
        handshake = new TlsHandshake(role.options, role.client ? peer.getHostString() : null, failures, wake);
        in = handshake.in;
        out = handshake.out;
        if (first.length > 0) {
            out.append(first);
        }
        if (role.client) {
            work();
        }
    }

    /** Tells whether a stream starts as TLS does: with a handshake, or with an alert that refuses one. */
    public static boolean startsLikeTls(ByteBuffer bytes) {
        int type = bytes.remaining() < 2 ? 0 : bytes.get(bytes.position());
        return (type == RecordBuffer.HANDSHAKE || type == RecordBuffer.ALERT) && bytes.get(bytes.position() + 1) == 3;
    }

    /** Returns who the peer is, once it has been verified. */
    public @Nullable PeerIdentity identity() {
        return identity;
    }

    public @Nullable Failure failure() {
        return failure;
    }

    /** Tells whether the socket is to be left alone until the next wake-up. */
    public boolean isBusy() {
        return phase == Phase.WORKING;
    }

    /** Tells whether {@link #write} would take clear text now. */
    public boolean isOpen() {
        return phase == Phase.OPEN;
    }

    public boolean hasEnded() {
        return phase == Phase.ENDED;
    }

    /** Tells whether the peer has closed its direction: by close_notify, or by TCP while there was no session. */
    public boolean isPeerClosed() {
        return peerClosed;
    }

    /** Tells whether records wait for room in the socket. */
    public boolean hasOutput() {
        return phase != Phase.WORKING && !out.isEmpty();
    }

    /** Tells whether the peer's host has sent bytes, or made room for ours, since the last call. */
    public boolean takeSignOfLife() {
        boolean seen = alive;
        alive = false;
        return seen;
    }

    /** Reads the socket once, and puts what passed its check in a buffer with {@link #READ_ROOM} or more. */
    public void read(ByteBuffer clear) throws IOException {
        switch (phase) {
            case WORKING -> collect();
            case WAITING -> awaitRecords();
            case OPEN -> readRecords(clear);
            case ENDED -> {
                peerClosed |= !fill(RecordBuffer.CAPACITY);
                in.clear();
            }
        }
    }

    /** Encrypts and writes until the socket is full, and returns how many bytes of clear text that took. */
    public int write(ByteBuffer clear) throws IOException {
        int start = clear.position();
        if (phase != Phase.WORKING) {
            while (drain() && phase == Phase.OPEN && clear.hasRemaining()) {
                wrap(clear);
            }
            out.park();
        }
        return clear.position() - start;
    }

    /** Queues the close_notify that tells an orderly end from a cut stream. */
    public void closeOutput() {
        if (phase == Phase.OPEN) {
            engine().closeOutbound();
            wrapLastWords(engine(), out);
        }
    }

    /** Turns the peer away before any work is spent on it. */
    public void deny() {
        out.append(alert(ACCESS_DENIED));
        phase = Phase.ENDED;
    }

    /** Gives up a handshake that is not finished. */
    public void abandonHandshake() {
        if (phase == Phase.WORKING) {
            workers.forget(handshake);
            in = new RecordBuffer();
            out = new RecordBuffer();
        }
        if (phase != Phase.OPEN) {
            phase = Phase.ENDED;
        }
    }

    public void close() {
        abandonHandshake();
        phase = Phase.ENDED;
        in.clear();
        out.clear();
    }

    private void awaitRecords() throws IOException {
        peerClosed |= !fill(RecordBuffer.MAX_RECORD);
        in.park();
        if (in.isEmpty()) {
            return;
        }
        if (in.type() < RecordBuffer.CHANGE_CIPHER_SPEC || in.type() > RecordBuffer.APPLICATION_DATA) {
            out.append(alert(PROTOCOL_VERSION));
            fail(
                    !role.client && handshake.engine == null
                            ? failures.clearText()
                            : failures.protocolError("it sent something other than TLS"));
        } else if (in.hasHeader() && in.length() > RecordBuffer.MAX_RECORD) {
            fail(failures.protocolError("it sent a record of " + in.length() + " bytes"));
        } else if (in.hasRecord()) {
            work();
        }
    }

    private void work() {
        phase = Phase.WORKING;
        workers.run(handshake);
    }

    private void collect() {
        if (handshake.busy) {
            return;
        }
        phase = Phase.WAITING;
        PeerIdentity proved = handshake.identity;
        if (handshake.failure != null) {
            fail(handshake.failure);
        } else if (proved != null) {
            Failure refusal = role.verifier.apply(proved).orElse(null);
            if (refusal == null) {
                identity = proved;
                phase = Phase.OPEN;
            } else {
                // A client's certificate is among these records, and is not for the wrong listener.
                out.clear();
                fail(refusal);
            }
        }
        if (!in.isEmpty()) {
            wake.run();
        }
    }

    private void readRecords(ByteBuffer clear) throws IOException {
        boolean open;
        try {
            open = fill(Math.min(clear.remaining(), RecordBuffer.CAPACITY));
            while (phase == Phase.OPEN && !peerClosed && in.hasHeader() && checkHeader() && in.hasRecord()) {
                unwrap(clear);
            }
        } finally {
            in.park();
        }
        if (!open && !peerClosed && phase == Phase.OPEN) {
            throw new IOException("the stream ended without TLS's close_notify");
        }
    }

    /** The engine would let a changed version, or a change_cipher_spec in clear text, pass. */
    private boolean checkHeader() {
        if (in.type() == RecordBuffer.APPLICATION_DATA
                && in.version() == TLS_1_2
                && in.length() <= RecordBuffer.MAX_RECORD) {
            return true;
        }
        fail(failures.badRecord("a record has a wrong header"));
        return false;
    }

    private void unwrap(ByteBuffer clear) {
        try {
            SSLEngineResult result = engine().unwrap(in.bytes(), clear);
            peerClosed = result.getStatus() == SSLEngineResult.Status.CLOSED;
            if (!peerClosed
                    && result.bytesConsumed() == 0
                    && result.getHandshakeStatus() != HandshakeStatus.NEED_WRAP) {
                throw new SSLException("the engine takes no record: " + result.getStatus());
            }
            if (result.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
                answer();
            }
        } catch (SSLException e) {
            fail(e);
        }
    }

    /** Deals with a session ticket or a key update. */
    private void answer() throws SSLException {
        SSLEngine engine = engine();
        for (Runnable task = engine.getDelegatedTask(); task != null; task = engine.getDelegatedTask()) {
            task.run();
        }
        while (wrapOwn(engine, out)) {
            // Until the engine has no more to say.
        }
        out.park();
    }

    private void wrap(ByteBuffer clear) {
        ByteBuffer room = out.room();
        try {
            try {
                boolean more = true;
                while (more && room.remaining() >= CONTROL_ROOM + RecordBuffer.WRAP_ROOM) {
                    SSLEngineResult result = engine().wrap(clear, room);
                    if (result.getStatus() != SSLEngineResult.Status.OK
                            || result.getHandshakeStatus() == HandshakeStatus.NEED_TASK) {
                        throw new SSLException("the engine makes no record: " + result.getStatus());
                    }
                    more = clear.hasRemaining() || result.getHandshakeStatus() == HandshakeStatus.NEED_WRAP;
                }
            } finally {
                room.flip();
            }
        } catch (SSLException e) {
            fail(e);
        }
    }

    /** Makes a record of the engine's own, and tells whether it had one. */
    static boolean wrapOwn(SSLEngine engine, RecordBuffer records) throws SSLException {
        ByteBuffer room = records.room();
        try {
            SSLEngineResult result = engine.wrap(ByteBuffer.allocate(0), room);
            if (result.getStatus() == SSLEngineResult.Status.BUFFER_OVERFLOW) {
                throw new SSLException("it asks for more answers than it reads");
            }
            return result.bytesProduced() > 0;
        } finally {
            room.flip();
        }
    }

    /** Takes the alert from an engine that has failed or been closed. */
    static void wrapLastWords(SSLEngine engine, RecordBuffer records) {
        try {
            while (wrapOwn(engine, records)) {
                // A key update may come first.
            }
        } catch (SSLException | RuntimeException _) {
            // The peer learns of the end from TCP.
        }
        records.park();
    }

    /** Reads until the input holds a number of bytes at most. Returns false at the end of the stream. */
    private boolean fill(int most) throws IOException {
        ByteBuffer room = in.room();
        try {
            int count = socket.read(room.limit(Math.max(most, room.position())));
            alive |= count > 0;
            return count >= 0;
        } finally {
            room.flip();
        }
    }

    private boolean drain() throws IOException {
        if (!out.isEmpty()) {
            alive |= socket.write(out.bytes()) > 0 && wasFull;
            wasFull = !out.isEmpty();
        }
        return out.isEmpty();
    }

    private void fail(SSLException error) {
        wrapLastWords(engine(), out);
        fail(failures.of(error, handshake.own));
    }

    private void fail(Failure cause) {
        failure = cause;
        phase = Phase.ENDED;
        in.clear();
    }

    private SSLEngine engine() {
        return Objects.requireNonNull(handshake.engine);
    }

    private static byte[] alert(int description) {
        return new byte[] {RecordBuffer.ALERT, 3, 3, 0, 2, FATAL, (byte) description};
    }
}
