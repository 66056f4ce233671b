package org.itapi.conformance.wire.tester;

import java.util.ArrayDeque;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.codec.Startup;
import org.itapi.conformance.wire.tester.Application.Work;
import org.jspecify.annotations.Nullable;

/** A connection after start-up, with both of its ends. */
public final class Link {
    private final Bench bench;
    private final Application app;
    private final Wire wire;
    private final Peer peer;
    private final Startup ours;
    private final Startup theirs;
    private final @Nullable ConnectionRequest request;
    private @Nullable ConnectionEvent established;
    private @Nullable Memory probed;

    Link(
            Bench bench,
            Application app,
            Wire wire,
            Peer peer,
            Startup ours,
            Startup theirs,
            @Nullable ConnectionRequest request) {
        this.bench = bench;
        this.app = app;
        this.wire = wire;
        this.peer = peer;
        this.ours = ours;
        this.theirs = theirs;
        this.request = request;
    }

    public Bench bench() {
        return bench;
    }

    public Application app() {
        return app;
    }

    public Wire wire() {
        return wire;
    }

    public Peer peer() {
        return peer;
    }

    /** Returns the implementation's start-up frame. */
    public Startup theirs() {
        return theirs;
    }

    public byte[] data(int size) {
        return bench.data(size);
    }

    public ConnectionEvent expectEstablished() {
        if (established == null) {
            established = app.expectEvent(ConnectionEvent.Kind.ESTABLISHED);
        }
        return established;
    }

    /** Returns the tester's private data as the application got it. */
    public byte[] privateData() {
        return request != null ? request.privateData() : expectEstablished().privateData();
    }

    /** Returns what the application was told of the tester's frame. */
    public ConnectionInfo info() {
        return request != null ? request.info() : app.endpoint().connection().orElseThrow();
    }

    /** Has the initiator send its first FPDU, which the responder must wait for. It takes no MSN and no receive. */
    public Link open() {
        if (request != null) {
            peer.send(peer.write(Peer.STAG, 0, new byte[0]));
        } else if ((ours.control() & Startup.PEER_TO_PEER) != 0) {
            takeReadyToReceive();
        } else {
            emit(Kind.WRITE, 4);
        }
        return this;
    }

    /** Reads the initiator's first message, and answers it if it is a Read. */
    public Segment takeReadyToReceive() {
        Segment first = peer.nextFpdu("a ready-to-receive message").segment();
        if (first.is(Kind.READ_REQUEST)) {
            peer.send(peer.readResponse(ReadRequest.in(first), new byte[0]));
        }
        return first;
    }

    /** Has the implementation send one message, with {@code size} octets of data where its kind carries any. */
    public Emission emit(Kind kind, int size) {
        return Emission.of(this, kind, size, Peer.STAG, Peer.TO);
    }

    /** Readies the implementation for one message, which the rule may alter before it sends it. */
    public Delivery prepare(Kind kind, int size) {
        return Delivery.of(this, kind, size);
    }

    /** Sends one right message, and expects it to have its effect. */
    public void deliver(Kind kind, int size) {
        Delivery delivery = prepare(kind, size);
        peer.send(delivery.segment());
        delivery.expectTaken();
    }

    /** Expects a Send to get through intact in each direction. */
    public void expectUsable() {
        deliver(Kind.SEND, 21);
        emit(Kind.SEND, 22).expectIntact();
    }

    /** Makes a Read Request whose answer shows that all before it was accepted. */
    public Segment probe() {
        if (probed == null) {
            probed = app.source(4);
        }
        return peer.readRequest(probed.stag(), probed.to(0), probed.size());
    }

    /** Returns once the implementation has accepted all that was sent. */
    public void sync() {
        peer.send(probe());
        peer.expect(Kind.READ_RESPONSE);
    }

    /** Sends a Write, and expects exactly its octets to change. */
    public void expectWritable(Memory memory, int stag, long start, int offset, int size) {
        byte[] data = data(size);
        peer.send(peer.write(stag, start + offset, data));
        sync();
        memory.expectPlaced(offset, data);
    }

    public void expectWritable(Memory memory, int offset, int size) {
        expectWritable(memory, memory.stag(), memory.to(0), offset, size);
    }

    /** Reads a range, and expects its octets back. */
    public void expectReadable(Memory memory, int offset, int size) {
        peer.send(peer.readRequest(memory.stag(), memory.to(offset), size));
        Expect.octets(
                "the data read",
                memory.expected(offset, size),
                peer.expect(Kind.READ_RESPONSE).payload());
    }

    /** Answers a Read of the application's, and expects it to complete with the data at an offset in its sink. */
    public void answer(Work read, ReadRequest request, int offset, int size) {
        byte[] data = data(size);
        peer.send(peer.readResponse(request, data));
        app.expectDone(read);
        read.memory().expectPlaced(offset, data);
    }

    /** Expects no more than {@code depth} Reads at a time, and the next as soon as one is answered. */
    public void expectOutboundDepth(int depth) {
        var reads = new ArrayDeque<Work>();
        var requests = new ArrayDeque<ReadRequest>();
        for (int i = 0; i < depth + 2; i++) {
            reads.add(app.read(8));
        }
        while (!reads.isEmpty()) {
            while (requests.size() < Math.min(depth, reads.size())) {
                requests.add(peer.expectReadRequest());
            }
            if (reads.size() > depth) {
                wire.expectSilence("while " + depth + " Reads are unanswered");
            }
            answer(reads.removeFirst(), requests.removeFirst(), 0, 8);
        }
    }

    /** Expects a Terminate, with one of the causes if any is given, an error for the application and no success. */
    public Segment expectRefused(String... causes) {
        Segment terminate = peer.expectTerminate(causes);
        expectBroken();
        return terminate;
    }

    /** Expects an error for the application, and no successful completion. */
    public void expectBroken() {
        app.expectBroken();
        app.expectNoSuccess();
    }
}
