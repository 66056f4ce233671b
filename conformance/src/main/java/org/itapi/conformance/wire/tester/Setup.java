package org.itapi.conformance.wire.tester;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.EndpointOptions;
import org.itapi.IwarpOptions;
import org.itapi.Limit;
import org.itapi.ListenOptions;
import org.itapi.ProtectionZone;
import org.itapi.conformance.wire.codec.Startup;
import org.jspecify.annotations.Nullable;
import org.opentest4j.TestAbortedException;

/**
 * Describes one connection. What it wants of the implementation is set through {@link IwarpOptions} where the adapter
 * has them; any other adapter is tried as it is, and the case is skipped if its start-up frame does not fit.
 */
public final class Setup {
    /** The IRD and ORD that the tester names unless a rule says otherwise. */
    private static final int DEPTH = 16;

    /** The options that every case starts from, whatever the target's are. */
    static final IwarpOptions PLAIN = IwarpOptions.defaults().withRevision(IwarpOptions.Revision.IETF);

    private record Want(String what, Predicate<Startup> test) {}

    private final Bench bench;
    private final List<Want> wants = new ArrayList<>();
    private IwarpOptions iwarp = PLAIN;
    private EndpointOptions endpoint = EndpointOptions.defaults();
    private ConnectOptions connect;
    private ListenOptions listen;
    private @Nullable ProtectionZone zone;
    private Role role;
    private int flags = Startup.CRC;
    private int revision = 1;
    private byte[] testerData = {};

    Setup(Bench bench) {
        this.bench = bench;
        role = bench.role();
        // Longer than the tester waits, so that a deadline never passes for a refusal.
        Duration patience = bench.arrival().multipliedBy(3);
        connect = ConnectOptions.defaults().withTimeout(patience);
        listen = ListenOptions.defaults().withHandshakeTimeout(patience);
    }

    public Setup as(Role role) {
        this.role = role;
        return this;
    }

    /** Has the tester ask for markers in what the implementation sends. */
    public Setup sendingMarkers() {
        flags |= Startup.MARKERS;
        return this;
    }

    /** Has the implementation ask for markers in what it receives. */
    public Setup receivingMarkers() {
        iwarp = iwarp.withMarkers(true);
        return want("ask for markers", frame -> frame.has(Startup.MARKERS));
    }

    /** Sets which sides ask for CRC. */
    public Setup crc(boolean implementation, boolean tester) {
        iwarp = iwarp.withCrc(implementation);
        flags = tester ? flags | Startup.CRC : flags & ~Startup.CRC;
        return tester
                ? this
                : want("set C=" + (implementation ? 1 : 0), frame -> frame.has(Startup.CRC) == implementation);
    }

    /** Insists that the implementation does without enhanced set-up. */
    public Setup plain() {
        return want("use a revision 1 frame", frame -> !frame.isEnhanced());
    }

    /** Has both sides use enhanced set-up. */
    public Setup enhanced() {
        iwarp = iwarp.withRevision(IwarpOptions.Revision.ENHANCED);
        revision = 2;
        return want("use enhanced set-up", Startup::isEnhanced);
    }

    /** Has the tester be an RDMAC device, and the implementation follow it. */
    public Setup rdmac() {
        flags |= Startup.MARKERS;
        revision = 0;
        return iwarp(options -> options.withPermissive(true));
    }

    /** Sets the implementation's TCP segment size. */
    public Setup segmentSize(int octets) {
        return iwarp(options -> options.withSegmentSize(octets));
    }

    /** Changes the iWARP options, or skips the case if the adapter has none. */
    public Setup iwarp(UnaryOperator<IwarpOptions> change) {
        bench.require(Capability.IWARP_OPTIONS);
        return preferably(change);
    }

    /** Changes the iWARP options if the adapter has them. */
    public Setup preferably(UnaryOperator<IwarpOptions> change) {
        iwarp = change.apply(iwarp);
        return this;
    }

    public Setup endpoint(UnaryOperator<EndpointOptions> change) {
        endpoint = change.apply(endpoint);
        return this;
    }

    /** Sets the implementation's IRD and ORD. */
    public Setup depths(int inbound, int outbound) {
        if (bench.fixture().limit(Limit.INBOUND_READ_DEPTH) < inbound
                || bench.fixture().limit(Limit.OUTBOUND_READ_DEPTH) < outbound) {
            throw new TestAbortedException(
                    "The case needs an IRD of %d and an ORD of %d.".formatted(inbound, outbound));
        }
        return endpoint(options -> options.withInboundReadDepth(inbound).withOutboundReadDepth(outbound));
    }

    public Setup connectOptions(UnaryOperator<ConnectOptions> change) {
        connect = change.apply(connect);
        return this;
    }

    /** Sets the private data of each side. */
    public Setup privateData(byte[] application, byte[] tester) {
        testerData = tester.clone();
        return connectOptions(options -> options.withPrivateData(application));
    }

    /** Sets how long the implementation waits for the tester's start-up frame. */
    public Setup timeout(Duration timeout) {
        listen = listen.withHandshakeTimeout(timeout);
        return connectOptions(options -> options.withTimeout(timeout));
    }

    /** Puts the endpoint in the zone of another connection. */
    public Setup beside(Link other) {
        zone = other.app().endpoint().zone();
        return this;
    }

    /** Makes the connection, and lets the initiator send its first FPDU. */
    public Link connect() throws IOException {
        return establish().open();
    }

    /** Makes the connection, on which the tester has sent and read no FPDU. */
    public Link establish() throws IOException {
        Handshake handshake = begin();
        return handshake.establish(handshake.frame());
    }

    /** Makes the TCP connection, on which the tester has sent and read nothing. */
    public Handshake begin() throws IOException {
        boolean options = bench.has(Capability.IWARP_OPTIONS);
        var app = new Application(
                bench, zone != null ? zone : bench.zone(), options ? endpoint.withIwarp(iwarp) : endpoint);
        int patience = (int) bench.arrival().toMillis();
        if (role == Role.RESPONDER) {
            var listening = new Listening(bench, options ? listen.withIwarp(iwarp) : listen);
            Socket socket = bench.fixture().own(new Socket());
            // A small window, so that a sender soon stalls when the tester does not read.
            socket.setReceiveBufferSize(128 * 1024);
            socket.connect(listening.address(), patience);
            return new Handshake(bench, this, app, new Wire(socket, bench), listening, null);
        }
        ServerSocket server = bench.fixture()
                .own(new ServerSocket(0, 4, bench.fixture().target().address()));
        server.setSoTimeout(patience);
        app.endpoint().connect((InetSocketAddress) server.getLocalSocketAddress(), connect);
        try {
            return new Handshake(bench, this, app, new Wire(bench.fixture().own(server.accept()), bench), null, server);
        } catch (SocketTimeoutException e) {
            app.expectNoEvent("before a TCP connection reached the tester");
            throw Expect.mismatch("what a connect brings", "a TCP connection", "nothing for " + patience + " ms");
        }
    }

    byte[] applicationData() {
        return connect.privateData();
    }

    /** Returns the tester's Request. */
    Startup request() {
        return revision == 2
                ? Startup.enhanced(Startup.REQUEST, flags, 0, DEPTH, DEPTH, testerData)
                : Startup.of(Startup.REQUEST, flags, revision, testerData);
    }

    /** Returns the tester's Reply, which answers in kind and prefers the ready-to-receive that takes no MSN. */
    Startup reply(Startup request) {
        if (!request.isEnhanced() || revision == 0) {
            return Startup.of(Startup.REPLY, flags, Math.min(revision, 1), testerData);
        }
        int control = request.control();
        int chosen = (control & Startup.RTR_WRITE) != 0 ? Startup.PEER_TO_PEER | Startup.RTR_WRITE : control;
        return Startup.enhanced(
                Startup.REPLY, flags, control & chosen, request.ord(), Math.min(request.ird(), DEPTH), testerData);
    }

    /** Fails or skips the case unless the implementation's frame is what the case needs. */
    void check(Startup theirs) {
        for (Want want : wants) {
            if (!want.test().test(theirs)) {
                if (!bench.has(Capability.IWARP_OPTIONS)) {
                    throw new TestAbortedException(
                            "The adapter does not %s, and lacks IWARP_OPTIONS to make it.".formatted(want.what()));
                }
                throw Expect.mismatch("the start-up frame", "to " + want.what() + ", as the options say", theirs);
            }
        }
    }

    private Setup want(String what, Predicate<Startup> test) {
        wants.add(new Want(what, test));
        return this;
    }
}
