package org.itapi.iwarp;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.itapi.ConnectionInfo;
import org.itapi.Failure;
import org.itapi.IwarpOptions;
import org.itapi.Status;
import org.itapi.cm.IwarpMachines.Action;
import org.itapi.cm.IwarpMachines.Event;
import org.itapi.cm.IwarpMachines.State;
import org.itapi.cm.StateTable;
import org.itapi.iwarp.mpa.Offer;
import org.itapi.iwarp.mpa.StartupException;
import org.itapi.iwarp.mpa.StartupFrame;
import org.itapi.iwarp.mpa.StartupFrame.Kind;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.iwarp.tls.TlsLayer;
import org.itapi.kit.ProgressThread;
import org.itapi.spi.IncomingConnection;
import org.jspecify.annotations.Nullable;

/**
 * A passive stream from its first byte until an endpoint takes it. The progress thread reads it, and any thread may
 * answer it. The runtime is never called under its monitor.
 */
final class Handshake implements IncomingConnection, Runnable {
    final Lifecycle life;
    final TcpStream stream;
    final IwarpOptions options;

    private final IwarpAcceptor acceptor;
    private final Offer offer;
    private final @Nullable TlsLayer tls;
    private final ProgressThread.Timer timer;
    private @Nullable StartupFrame request;
    private @Nullable Failure failure;
    private boolean taken;

    Handshake(IwarpAcceptor acceptor, SocketChannel socket, StateTable<State, Event, Action> machine)
            throws IOException {
        this.acceptor = acceptor;
        options = acceptor.iwarp;
        offer = Terms.offer(options, 0, 0, true);
        life = new Lifecycle(machine);
        life.on(Event.LISTEN);
        stream = new TcpStream(acceptor.device, socket, this);
        stream.opened(false);
        // The runtime judges the peer's names when it gets the request.
        tls = acceptor.device
                .tls(acceptor.options.tls())
                .map(own -> stream.secure(
                        new TlsLayer.Role(own, false, _ -> Optional.empty()), stream.remote(), new byte[0]))
                .orElse(null);
        Duration timeout = acceptor.options.handshakeTimeout();
        timer = acceptor.device
                .progress()
                .schedule(
                        timeout,
                        () -> drop(
                                Event.TIMEOUT,
                                Status.TIMED_OUT,
                                "it sent no whole %s in %d ms; check the client, or raise the handshake timeout"
                                        .formatted(
                                                stream.isUnverified() ? "TLS handshake" : "MPA Request",
                                                timeout.toMillis())));
    }

    /** Reads the first bytes, unless the peer's address alone shows that a TLS handshake would be wasted. */
    void start() {
        if (tls == null || acceptor.owner.mayAuthenticate(stream.remote().getAddress())) {
            run();
            return;
        }
        synchronized (this) {
            tls.deny();
            end(Event.FAULT, Status.ADDRESS_DENIED, "the peer table denies its address");
        }
        timer.cancel();
        acceptor.settled(this);
    }

    @Override
    public void run() {
        boolean whole;
        synchronized (this) {
            if (taken || failure != null) {
                return;
            }
            boolean listening = life.state() == State.MPA_LISTEN;
            whole = read();
            if (!listening || (!whole && failure == null)) {
                return;
            }
        }
        settle(whole);
    }

    /** Gives up on a peer whose Request is not whole. */
    void drop(Event event, Status status, String why) {
        synchronized (this) {
            if (life.state() != State.MPA_LISTEN) {
                return;
            }
            end(event, status, why);
        }
        settle(false);
    }

    /** Hangs up without a report, for a listener that is closing. */
    synchronized void abandon() {
        timer.cancel();
        end(Event.CLOSE, Status.CLOSED, "the listener closed");
    }

    /** Hands the stream to an endpoint, or returns why the peer is gone. */
    synchronized Optional<Failure> take() {
        taken = failure == null;
        return Optional.ofNullable(failure);
    }

    synchronized StartupFrame request() {
        return Objects.requireNonNull(request);
    }

    @Override
    public ConnectionInfo info() {
        return Terms.of(stream, request());
    }

    @Override
    public byte[] privateData() {
        return request().privateData().clone();
    }

    @Override
    public synchronized void reject(byte[] privateData) {
        if (!taken && life.on(Event.REJECT) == Action.SEND_REJECT) {
            taken = true;
            StartupFrame reply = offer.reply(request(), Kind.REJECTION, privateData);
            stream.send((reply.fits() ? reply : offer.plain().reply(request(), Kind.REJECTION, privateData)).toBytes());
            acceptor.device.lingering.add(stream, life);
        }
    }

    /** Reads what has arrived, and tells whether that completed a Request that we can answer. */
    private boolean read() {
        WireBuffer in = stream.input.open();
        StartupFrame frame = null;
        String fault = null;
        Status status = Status.PROTOCOL_ERROR;
        try {
            if (stream.read(in) > 0) {
                if (request == null) {
                    frame = StartupFrame.parse(in, Kind.REQUEST);
                } else {
                    fault = "it sent more bytes before our Reply";
                }
            }
        } catch (StartupException e) {
            fault = e.getMessage();
            if (TlsLayer.startsLikeTls(in.window(in.start(), in.length()))) {
                status = Status.NOT_AUTHENTICATED;
                fault = "it speaks TLS, and this listener does not; give the listener TLS options";
            }
        }
        if (frame != null || fault != null) {
            stream.input.clear();
        }
        stream.input.park(false);
        if (frame != null && !offer.speaks(frame)) {
            fault = "it asked for MPA revision %d, and this listener speaks revision %d"
                    .formatted(frame.revision(), offer.revision());
            if (frame.revision() == 0) {
                // RFC 5044, appendix C: say which revision we have, then close.
                stream.send(offer.reply(frame, Kind.REPLY, new byte[0]).toBytes());
            }
        }
        stream.flush();
        stream.output.park(false);
        stream.await(true, false);
        Failure broken = stream.tlsFailure();
        if (broken != null) {
            end(Event.FAULT, broken);
        } else if (fault != null) {
            end(Event.FAULT, status, fault);
        } else if (frame != null) {
            request = frame;
            return life.on(Event.REQUEST_IN) == Action.REPORT_REQUEST;
        } else if (stream.error() != null || stream.isPeerClosed()) {
            end(
                    stream.isPeerClosed() ? Event.PEER_CLOSED : Event.STREAM_LOST,
                    Status.PEER_LOST,
                    stream.isUnverified()
                            ? "it hung up during the TLS handshake, perhaps because it expects another name in this side's certificate"
                            : "it hung up, perhaps because its connect timed out");
        }
        return false;
    }

    private void end(Event event, Status status, String why) {
        end(event, Failure.of(status, "The handshake with %s failed: %s.".formatted(stream.remote(), why)));
    }

    private void end(Event event, Failure cause) {
        failure = cause;
        switch (life.on(event)) {
            case FINISH -> acceptor.device.lingering.add(stream, life);
            case ABORT -> stream.reset();
            default -> throw new IllegalStateException(event + " did not end a handshake in " + life.state());
        }
    }

    private void settle(boolean whole) {
        timer.cancel();
        acceptor.settled(this);
        if (whole) {
            acceptor.owner.requested(this);
        } else {
            acceptor.owner.handshakeFailed(take().orElseThrow());
        }
    }
}
