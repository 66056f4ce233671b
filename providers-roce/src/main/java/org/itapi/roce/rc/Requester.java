package org.itapi.roce.rc;

import org.itapi.Counter;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.SendQueue;
import org.itapi.kit.Slices;
import org.itapi.roce.mad.Farewell;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Psn;
import org.itapi.roce.wire.Syndrome;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a connection. Its cursors are sequence numbers, with {@code oldest <= next <= unsent}. On a loss it
 * goes back: {@code next} returns to {@code oldest}, since the peer keeps nothing that came out of order.
 */
final class Requester {
    private static final long NEVER = ReliableConnection.NEVER;
    private static final long FULL_SOCKET_NS = 200_000;
    private static final long FAREWELL_NS = 1_000_000_000;
    private static final int MOST_PACKETS_PER_ACK = 32;

    private final Wire wire;
    private final Terms terms;
    private final Flights flights;
    private final RequestWriter writer;
    private final SendWindow window;
    private final RetryTimer timer;

    /** The first that is not acknowledged. */
    private long oldest;
    /** The one to transmit next, and the index of its flight. */
    private long next;

    private int nextFlight;
    /** The first that has never left. */
    private long unsent;

    private int sinceAckRequest;
    /** A gap shows in many packets. It is acted on once, until there is progress. */
    private boolean wentBack;

    private long pausedUntilNs = NEVER;
    /** While the peer is not ready, only the oldest packet is offered. */
    private long notReadySinceNs = NEVER;

    /** A NAK from a peer of ours. It waits for the disconnect request, which was lost and has the exact cause. */
    private @Nullable Fault refusal;

    private long timedPsn = NEVER;
    private long timedAtNs;
    private boolean flushWasRepeated;

    Requester(SendQueue sends, Wire wire, Terms terms, long nowNs) {
        this.wire = wire;
        this.terms = terms;
        flights = new Flights(sends, terms);
        writer = new RequestWriter(wire, terms);
        window = new SendWindow(terms.mostInFlight());
        timer = new RetryTimer(terms, nowNs);
        oldest = terms.sendPsn();
        next = oldest;
        unsent = oldest;
    }

    boolean isIdle() {
        return flights.isEmpty();
    }

    boolean peerIsNotReady() {
        return notReadySinceNs != NEVER;
    }

    int window() {
        return window.size();
    }

    /** Sends what the window allows. */
    void transmit(long nowNs) {
        if (pausedUntilNs != NEVER) {
            if (nowNs < pausedUntilNs) {
                return;
            }
            if (refusal != null) {
                throw refusal;
            }
            pausedUntilNs = NEVER;
            timer.restart(nowNs);
        }
        int room = notReadySinceNs == NEVER ? window.size() : 1;
        while (nextFlight < flights.size() || flights.admit(window.size())) {
            Flight flight = flights.get(nextFlight);
            long after = flight.question ? flight.end : next + 1;
            if ((next > oldest && after - oldest > room) || !send(flight, after - oldest >= room, nowNs)) {
                return;
            }
            next = after;
            unsent = Math.max(unsent, after);
            nextFlight += after == flight.end ? 1 : 0;
        }
    }

    private boolean send(Flight flight, boolean fillsWindow, long nowNs) {
        Packet packet;
        try {
            packet = writer.write(flight, next);
        } catch (Fault fault) {
            // Earlier requests finish first. This one is tried again then, and fails.
            if (flight.first > oldest) {
                return false;
            }
            throw fault;
        }
        boolean repeat = next < unsent;
        boolean asks = fillsWindow
                || ++sinceAckRequest >= Math.min(window.size() / 4, MOST_PACKETS_PER_ACK)
                || (packet.opcode().last && (repeat || isAwaited(flight)));
        if (oldest == unsent) {
            timer.progressed(nowNs);
        }
        if (!wire.send(asks ? packet.askForAck() : packet)) {
            pausedUntilNs = nowNs + FULL_SOCKET_NS;
            return false;
        }
        sinceAckRequest = asks ? 0 : sinceAckRequest;
        if (repeat) {
            wire.count(Counter.RESENT_PACKETS);
        } else if (asks && timedPsn == NEVER) {
            timedPsn = next;
            timedAtNs = nowNs;
        }
        if (flight.request.operation() == Operation.FLUSH && !terms.itapiPeer() && (repeat || flushWasRepeated)) {
            // The peer may be an rxe that drops the regular form. Any peer drops one of the two.
            flushWasRepeated = true;
            wire.send(writer.write(flight, next).askForAck().withRxeIcrc());
        }
        return true;
    }

    /** An ACK costs the peer as much as a message. One that nobody waits for is left to a peer that sends it in time unasked. */
    private boolean isAwaited(Flight flight) {
        return flight.question
                || !terms.itapiPeer()
                || !flight.request.flags().has(PostFlags.UNSIGNALLED)
                || 2 * flights.size() >= terms.sendDepth();
    }

    Verdict take(Packet packet, long nowNs) {
        long psn = Psn.expand(packet.psn(), oldest);
        boolean acknowledge = packet.opcode() == Opcode.ACKNOWLEDGE;
        if (psn == oldest - 1 && acknowledge && Syndrome.isAck(packet.syndrome())) {
            timer.heard(nowNs);
            return Verdict.NOTED;
        }
        if (psn < oldest || psn >= unsent || refusal != null) {
            return Verdict.DROPPED;
        }
        boolean covers = acknowledge && Syndrome.isAck(packet.syndrome());
        boolean reached = acknowledgeBefore(covers ? psn + 1 : psn, nowNs);
        if (acknowledge && !covers) {
            refused(packet.syndrome(), psn, nowNs);
        } else if (!reached) {
            // The peer has gone past a question whose response has not come.
            timer.heard(nowNs);
            goBackForLoss(nowNs);
            return acknowledge ? Verdict.NOTED : Verdict.DROPPED;
        } else if (!acknowledge) {
            place(packet, flights.get(0));
            advance(psn + 1, nowNs);
        }
        return Verdict.TAKEN;
    }

    /** Finishes the Sends and Writes before a sequence number, and tells whether no question stood in the way. */
    private boolean acknowledgeBefore(long psn, long nowNs) {
        while (oldest < psn && !flights.get(0).question) {
            advance(Math.min(psn, flights.get(0).end), nowNs);
        }
        return oldest >= psn;
    }

    /** Moves {@code oldest} within its flight, or to the end of it. */
    private void advance(long psn, long nowNs) {
        window.acknowledged(psn - oldest);
        oldest = psn;
        next = Math.max(next, psn);
        if (psn == flights.get(0).end) {
            flights.finishOldest();
            nextFlight = Math.max(0, nextFlight - 1);
        }
        if (psn > timedPsn) {
            timer.measured(Math.max(0, nowNs - timedAtNs));
            timedPsn = NEVER;
        }
        timer.progressed(nowNs);
        sinceAckRequest = psn == unsent ? 0 : sinceAckRequest;
        wentBack = false;
        notReadySinceNs = NEVER;
        pausedUntilNs = NEVER;
    }

    /** A Read that was asked again starts a new run of responses, so the opcode's place in the run says nothing. */
    private void place(Packet packet, Flight flight) {
        WorkRequest request = flight.request;
        Operation operation = request.operation();
        boolean atomic = operation == Operation.FETCH_ADD || operation == Operation.COMPARE_SWAP;
        long done = (oldest - flight.first) * terms.mtu();
        long due = switch (operation) {
            case READ -> Math.min(terms.mtu(), flight.length - done);
            case VERIFY_COMPUTE -> request.length();
            default -> 0;
        };
        if (!flight.question
                || atomic != (packet.opcode() == Opcode.ATOMIC_ACKNOWLEDGE)
                || packet.payloadLength() != due) {
            throw new Fault(
                            Status.PROTOCOL_ERROR,
                            "The peer answered a %s with a %s of %d bytes. Check its RoCE stack, and that both sides use the MTU %d."
                                    .formatted(operation, packet.opcode(), packet.payloadLength(), terms.mtu()))
                    .blame(request);
        }
        if (atomic) {
            Slices.putResult(request, packet.oldValue());
        } else if (due > 0) {
            Slices.scatter(request, flight.offset + done, packet.memory(), packet.payloadOffset(), due);
        }
    }

    private void refused(int syndrome, long psn, long nowNs) {
        if (Syndrome.isNotReady(syndrome)) {
            notReady(syndrome, psn, nowNs);
        } else if (syndrome != Syndrome.SEQUENCE) {
            Fault fault = new Fault(Refusal.ofNak(syndrome)).blame(flights.requestAt(psn));
            if (!terms.itapiPeer()) {
                throw fault;
            }
            refusal = fault;
            pausedUntilNs = nowNs + FAREWELL_NS;
        } else if (notReadySinceNs != NEVER) {
            // The peer has a receive now, and says where to go on. Nothing was lost.
            notReadySinceNs = NEVER;
            pausedUntilNs = NEVER;
            goBack(nowNs);
        } else {
            goBackForLoss(nowNs);
        }
    }

    private void notReady(int syndrome, long psn, long nowNs) {
        notReadySinceNs = Math.min(notReadySinceNs, nowNs);
        long waitedNs = nowNs - notReadySinceNs;
        if (!terms.itapiPeer() && waitedNs >= Terms.nanos(terms.receiverTimeout())) {
            throw new Fault(
                            Status.RECEIVER_NOT_READY,
                            "The peer had no receive posted for %d ms. Post receives there ahead of the sender, or raise this side's receiver timeout."
                                    .formatted(waitedNs / 1_000_000))
                    .blame(flights.requestAt(psn));
        }
        timer.progressed(nowNs);
        goBack(nowNs);
        pausedUntilNs = nowNs + Syndrome.delayNs(syndrome);
    }

    private void goBackForLoss(long nowNs) {
        if (!wentBack) {
            window.lost(oldest, unsent);
            goBack(nowNs);
        }
    }

    /** Sends everything again that is not acknowledged. */
    void goBack(long nowNs) {
        next = oldest;
        nextFlight = 0;
        wentBack = true;
        timedPsn = NEVER;
        timer.restart(nowNs);
    }

    void congested() {
        window.congested(oldest, unsent);
    }

    /** Notes a request of the peer's. While this side awaits an answer, only an answer shows that its own packets arrive. */
    void peerSpoke(long nowNs) {
        if (isIdle()) {
            timer.heard(nowNs);
        }
    }

    /** Takes the peer's last word on how far it got, and returns the request that it refused. */
    @Nullable
    WorkRequest settle(Farewell farewell, long nowNs) {
        long expected = Psn.expand(farewell.expected(), oldest);
        if (expected <= unsent) {
            acknowledgeBefore(expected, nowNs);
        }
        return farewell.refused() == Farewell.NO_PACKET
                ? null
                : flights.requestAt(Psn.expand(farewell.refused(), oldest));
    }

    long deadlineNs() {
        return pausedUntilNs != NEVER ? pausedUntilNs : isIdle() ? timer.probeAtNs() : timer.resendAtNs();
    }

    long awaitedSinceNs() {
        return pausedUntilNs != NEVER ? NEVER : timer.awaitedSinceNs(isIdle());
    }

    /** Acts on a deadline that has passed, and returns false if the peer is to be given up. */
    boolean keepsTrying(long nowNs) {
        if (pausedUntilNs != NEVER || nowNs < deadlineNs()) {
            return true;
        }
        if (isIdle()) {
            probe(wire);
            return timer.probe();
        }
        window.timedOut(oldest, unsent);
        goBack(nowNs);
        return timer.timedOut(nowNs);
    }

    long silenceNs(long nowNs) {
        return timer.silenceNs(nowNs);
    }

    /** Asks for a sign of life. An empty Write with a number that is used up is a repeat: it is acknowledged, and does nothing. */
    void probe(Wire path) {
        path.send(path.begin(Opcode.WRITE_ONLY, oldest - 1).withRange(0, 0, 0).askForAck());
    }
}
