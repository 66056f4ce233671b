package org.itapi.roce.rc;

import org.itapi.Counter;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.ReceiveQueue;
import org.itapi.kit.Responder;
import org.itapi.kit.SendQueue;
import org.itapi.roce.mad.Farewell;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * Both halves of a reliable connection, on the kit's queues. Use it under the endpoint's lock. A {@link Fault} from any
 * method ends it; after that, call only {@link #lastWord} and {@link #farewell}.
 */
public final class ReliableConnection {
    public static final long NEVER = Long.MAX_VALUE;

    private final Wire wire;
    private final Requester requester;
    private final RequestServer server;

    public ReliableConnection(
            SendQueue sends, ReceiveQueue receives, Responder memory, Wire wire, Terms terms, long nowNs) {
        this.wire = wire;
        requester = new Requester(sends, wire, terms, nowNs);
        server = new RequestServer(receives, memory, wire, terms);
    }

    /** Tells whether taking a packet completes a receive. */
    public static boolean takesReceive(Opcode opcode) {
        return Placer.takesReceive(opcode);
    }

    /** Starts the peer timeout, when the connection is established. */
    public void begin(long nowNs) {
        requester.peerSpoke(nowNs);
    }

    /** Takes a packet whose ICRC, source, queue pair and partition are right. */
    public Verdict take(Packet packet, long nowNs) {
        if (packet.reportsCongestion()) {
            wire.count(Counter.CONGESTION_NOTICES);
            requester.congested();
            server.congested();
        }
        return switch (packet.opcode().kind) {
            case SEND, WRITE, QUESTION -> {
                requester.peerSpoke(nowNs);
                yield server.take(packet, nowNs);
            }
            case RESPONSE -> requester.take(packet, nowNs);
            case CONGESTION -> Verdict.NOTED;
            case DATAGRAM -> Verdict.DROPPED;
        };
    }

    /**
     * Sends what may leave now.
     *
     * @param polled whether another call is certain to follow within a few milliseconds
     */
    public void transmit(long nowNs, boolean polled) {
        requester.transmit(nowNs);
        server.transmit(nowNs, polled);
    }

    /** Acts on timeouts, and returns false if the peer has been silent for too long. Take what has arrived first. */
    public boolean keepsTrying(long nowNs) {
        return requester.keepsTrying(nowNs);
    }

    /** Returns when {@link #keepsTrying} and {@link #transmit} are next needed, if nothing comes or is posted. */
    public long deadlineNs() {
        return Math.min(requester.deadlineNs(), server.deadlineNs());
    }

    /** Tells whether nothing is in flight or owed, so that the deadline is only that of the next probe. */
    public boolean isIdle() {
        return requester.isIdle() && server.isIdle();
    }

    /** Returns since when the peer has owed an answer, or {@link #NEVER}. */
    public long awaitedSinceNs() {
        return requester.awaitedSinceNs();
    }

    public long silenceNs(long nowNs) {
        return requester.silenceNs(nowNs);
    }

    /** Tells whether the peer has asked this side to wait. */
    public boolean peerIsNotReady() {
        return requester.peerIsNotReady();
    }

    /** Returns the send window, in packets. */
    public int window() {
        return requester.window();
    }

    /** Asks the peer for a sign of life, by any path. */
    public void probe(Wire path) {
        requester.probe(path);
    }

    /** Sends again whatever is not acknowledged, without waiting for a timeout. */
    public void pathChanged(long nowNs) {
        requester.goBack(nowNs);
    }

    /** Sends the NAK for a request that ended the connection, or else the ACK that is owed. */
    public void lastWord() {
        server.lastWord();
    }

    public Farewell farewell(Status cause) {
        return server.farewell(cause);
    }

    /** Completes what the peer says that it has carried out, and returns the fault to end with, if it gave a cause. */
    public @Nullable Fault take(Farewell farewell, long nowNs) {
        WorkRequest refused = requester.settle(farewell, nowNs);
        return farewell.cause() == Status.SUCCESS ? null : new Fault(Refusal.of(farewell)).blame(refused);
    }
}
