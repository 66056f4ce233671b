package org.itapi.conformance.wire.tester;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.itapi.Capability;
import org.itapi.ConnectionRequest;
import org.itapi.EndpointState;
import org.itapi.conformance.wire.codec.Startup;
import org.jspecify.annotations.Nullable;
import org.opentest4j.TestAbortedException;

/** A TCP connection during MPA start-up, for a rule to take through it step by step. */
public final class Handshake {
    private final Bench bench;
    private final Setup setup;
    private final Application app;
    private final Wire wire;
    private final @Nullable Listening listening;
    private final @Nullable ServerSocket server;
    private @Nullable Startup theirs;
    private @Nullable ConnectionRequest request;

    Handshake(
            Bench bench,
            Setup setup,
            Application app,
            Wire wire,
            @Nullable Listening listening,
            @Nullable ServerSocket server) {
        this.bench = bench;
        this.setup = setup;
        this.app = app;
        this.wire = wire;
        this.listening = listening;
        this.server = server;
    }

    public Application app() {
        return app;
    }

    public Wire wire() {
        return wire;
    }

    public Listening listening() {
        return Objects.requireNonNull(listening, "An initiator has no listener.");
    }

    /** Returns the implementation's frame, reading it if that has not been done. */
    public Startup theirs() {
        if (theirs == null) {
            theirs = wire.read(listening == null ? "a Request" : "a Reply", () -> Startup.read(wire.input()));
            if (listening == null || !theirs.has(Startup.REJECT)) {
                setup.check(theirs);
            }
        }
        return theirs;
    }

    /** Returns a right frame for the tester to send. */
    public Startup frame() {
        return listening == null ? setup.reply(theirs()) : setup.request();
    }

    /** Returns a right frame with other enhanced data. */
    public Startup frame(int control, int ird, int ord) {
        Startup frame = frame();
        String key = listening == null ? Startup.REPLY : Startup.REQUEST;
        return Startup.enhanced(key, frame.flags(), control, ird, ord, frame.data());
    }

    /** Sends the tester's frame, has the application accept, and waits until it is told of the connection. */
    public Link establish(Startup ours) {
        Link link = exchange(ours);
        link.expectEstablished();
        return link;
    }

    /** Sends the tester's frame, and has the application accept. */
    public Link exchange(Startup ours) {
        wire.write(ours.octets());
        return finish(ours);
    }

    /** Goes on from a frame that the rule has written itself. */
    public Link finish(Startup ours) {
        if (listening != null) {
            request(ours).accept(app.endpoint(), setup.applicationData());
            Expect.that(!theirs().has(Startup.REJECT), "the Reply to an accepted Request", "R=0", theirs());
        }
        return new Link(bench, app, wire, new Peer(wire, ours, theirs()), ours, theirs(), request);
    }

    /** Returns what the application is told of the tester's Request. */
    public ConnectionRequest request(Startup ours) {
        if (request == null) {
            request = listening().awaitRequest(wire).orElseThrow(() -> notAsked(ours));
        }
        return request;
    }

    private AssertionError notAsked(Startup ours) {
        Wire.State state = wire.look(Duration.ZERO);
        if (state != Wire.State.OCTETS && ours.isEnhanced() && !bench.has(Capability.IWARP_OPTIONS)) {
            throw new TestAbortedException(
                    "The adapter hangs up on an enhanced Request, as one without RFC 6581 does.");
        }
        String answer = state != Wire.State.OCTETS
                ? "a " + state
                : (theirs().has(Startup.REJECT) ? "a Reply with R=1: " : "the Reply ") + theirs();
        return Expect.mismatch("the answer to a valid Request", "a request for the application", answer);
    }

    /** Expects TCP to be closed with no FPDU sent, and a local error. A responder may send a Reply first. */
    public void expectRefused() {
        expectClosed(false);
    }

    /** Expects TCP to be closed, and a local error. A Reply or a Terminate may come first. */
    public void expectClosed() {
        expectClosed(true);
    }

    private void expectClosed(boolean mayTerminate) {
        if (listening != null) {
            Expect.that(
                    listening.awaitRequest(wire).isEmpty(),
                    "the answer to a faulty Request",
                    "a closed connection",
                    "a request for the application");
            if (wire.look() == Wire.State.OCTETS) {
                wire.read("a Reply", () -> Startup.read(wire.input()));
            }
        } else {
            app.expectNoConnection();
        }
        if (mayTerminate && wire.look() == Wire.State.OCTETS) {
            new Peer(wire, frame(), frame()).expectTerminate();
        }
        wire.expectEnd("after a faulty start-up");
        if (listening != null) {
            listening.expectNoRequest("of a faulty Request");
            listening.expectFailure();
        }
    }

    /** Returns the initiator's next TCP connection, if it makes one before it gives up. */
    public Optional<Handshake> retry(Setup next) throws IOException {
        ServerSocket socket = Objects.requireNonNull(server, "A responder does not retry.");
        socket.setSoTimeout((int) bench.quiet().toMillis());
        long start = System.nanoTime();
        while (app.endpoint().state() != EndpointState.NON_OPERATIONAL
                && System.nanoTime() - start < bench.arrival().toNanos()) {
            try {
                var again = new Wire(bench.fixture().own(socket.accept()), bench);
                return Optional.of(new Handshake(bench, next, app, again, null, socket));
            } catch (SocketTimeoutException e) {
                bench.transcript.note("waited", "for another connection");
            }
        }
        return Optional.empty();
    }
}
