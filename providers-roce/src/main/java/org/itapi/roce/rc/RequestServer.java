package org.itapi.roce.rc;

import java.lang.foreign.ValueLayout;
import org.itapi.Access;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.Grant;
import org.itapi.kit.ReceiveQueue;
import org.itapi.kit.Responder;
import org.itapi.kit.SoftInfo;
import org.itapi.roce.mad.Farewell;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Psn;
import org.itapi.roce.wire.Syndrome;
import org.jspecify.annotations.Nullable;

/** The receiving half of a connection. It carries out the one packet that is due, answers a repeat again, and drops the rest. */
final class RequestServer {
    private static final int NO_NAK = -1;
    /** Asks the sender to wait 5.12 ms. */
    private static final int NOT_READY = Syndrome.NOT_READY | 18;

    private final ReceiveQueue receives;
    private final Responder memory;
    private final Wire wire;
    private final Terms terms;
    private final Placer placer;
    private final Responses responses;
    private final AckTiming acks;

    private long expected;
    /** How many requests are complete, which each acknowledge header says. */
    private int messages;

    private int nakDue = NO_NAK;
    /** Whether the peer has been told to go back to {@code expected}. It is told once. */
    private boolean toldToGoBack;

    private boolean awaitsReceive;
    /** The flush or verify at {@code expected} that is running on another thread. */
    private @Nullable Opcode running;

    private int refusedPsn = Farewell.NO_PACKET;

    RequestServer(ReceiveQueue receives, Responder memory, Wire wire, Terms terms) {
        this.receives = receives;
        this.memory = memory;
        this.wire = wire;
        this.terms = terms;
        placer = new Placer(receives, memory, terms.mtu());
        responses = new Responses(memory, wire, terms);
        acks = new AckTiming(terms.itapiPeer());
        expected = terms.receivePsn();
    }

    Verdict take(Packet packet, long nowNs) {
        long psn = Psn.expand(packet.psn(), expected);
        if (psn < expected) {
            return repeat(packet, psn, nowNs);
        }
        if (psn > expected || running != null) {
            if (psn == expected || !toldToGoBack) {
                tellToGoBack(running != null ? NOT_READY : Syndrome.SEQUENCE);
            }
            return psn == expected ? Verdict.NOTED : Verdict.DROPPED;
        }
        try {
            placer.requireTurn(packet.opcode());
            if (packet.opcode().kind == Opcode.Kind.QUESTION) {
                answer(packet);
            } else if (placer.place(packet)) {
                advance(1, packet.opcode().last);
                acks.took(packet, nowNs);
                placer.complete(packet);
                return Verdict.TAKEN;
            } else {
                awaitsReceive = true;
                tellToGoBack(NOT_READY);
            }
        } catch (Fault fault) {
            throw refuse(fault, expected);
        }
        // At once, so that a later Write seldom overtakes a Read.
        respond(nowNs);
        return Verdict.TAKEN;
    }

    private Verdict repeat(Packet packet, long psn, long nowNs) {
        Opcode opcode = packet.opcode();
        if (opcode.kind != Opcode.Kind.QUESTION) {
            if (packet.asksForAck() || opcode.last) {
                acks.demand();
            }
            boolean probe = opcode == Opcode.WRITE_ONLY && packet.payloadLength() == 0;
            return probe ? Verdict.NOTED : Verdict.DROPPED;
        }
        if (opcode != Opcode.READ) {
            responses.repeatResult(opcode, psn);
        } else if (terms.inboundDepth() > 0 && psn + terms.packets(packet.rangeLength()) <= expected) {
            responses.addRead(packet, psn, messages, true);
        }
        respond(nowNs);
        return Verdict.DROPPED;
    }

    private void answer(Packet packet) {
        Opcode opcode = packet.opcode();
        if (terms.inboundDepth() == 0 || !responses.makeRoom()) {
            throw new Fault(
                    Status.PROTOCOL_ERROR,
                    "The peer has more than %d Reads and atomics in flight. Lower its outbound read depth, or raise this side's inbound depth."
                            .formatted(terms.inboundDepth()));
        }
        long payload =
                opcode == Opcode.ATOMIC_WRITE ? Long.BYTES : opcode == Opcode.VERIFY_CHECK ? packet.hashLength() : 0;
        if (packet.payloadLength() != payload) {
            throw Placer.violation("a %s with %d bytes of payload".formatted(opcode, packet.payloadLength()));
        }
        switch (opcode) {
            case READ -> read(packet);
            case FETCH_ADD -> finish(opcode, memory.fetchAdd(packet.key(), packet.address(), packet.operand()), null);
            case COMPARE_SWAP ->
                finish(
                        opcode,
                        memory.compareSwap(packet.key(), packet.address(), packet.compared(), packet.operand()),
                        null);
            case ATOMIC_WRITE -> atomicWrite(packet);
            case FLUSH -> flush(packet);
            default -> verify(packet);
        }
    }

    private void read(Packet packet) {
        long length = packet.rangeLength();
        if (length > SoftInfo.MESSAGE_SIZE) {
            throw Placer.violation("a Read of %d bytes".formatted(length));
        } else if (length > 0) {
            memory.check(Operation.READ, Access.REMOTE_READ, packet.key(), packet.address(), length);
        } else {
            memory.allow(Operation.READ);
        }
        responses.addRead(packet, expected, messages + 1, false);
        advance(terms.packets(length), true);
        acks.sent();
    }

    private void atomicWrite(Packet packet) {
        if (packet.rangeLength() != Long.BYTES) {
            throw Placer.violation("an atomic write of %d bytes".formatted(packet.rangeLength()));
        }
        memory.atomicWrite(
                packet.key(),
                packet.address(),
                packet.memory().get(ValueLayout.JAVA_LONG_UNALIGNED, packet.payloadOffset()));
        finish(Opcode.ATOMIC_WRITE, 0, null);
    }

    private void flush(Packet packet) {
        int bits = packet.flushBits() & 0x3f;
        int kinds = bits & ~Packet.FLUSH_WHOLE_REGION;
        if (kinds == 0 || kinds > (Packet.FLUSH_VISIBLE | Packet.FLUSH_DURABLE)) {
            throw Placer.violation("a flush of type and level 0x%02x".formatted(bits));
        }
        boolean durable = (bits & Packet.FLUSH_DURABLE) != 0;
        if ((bits & Packet.FLUSH_WHOLE_REGION) != 0) {
            Grant region = memory.check(Operation.FLUSH, Access.REMOTE_FLUSH, packet.key(), packet.address(), 1);
            memory.startFlush(packet.key(), region.base(), region.memory().byteSize(), durable);
        } else {
            memory.startFlush(packet.key(), packet.address(), packet.rangeLength(), durable);
        }
        running = Opcode.FLUSH;
        finishIfRun();
    }

    private void verify(Packet packet) {
        if (packet.verifyLength() < 0 || packet.hashLength() < 0) {
            throw Placer.violation("a verify with a negative length");
        }
        byte[] hash = packet.opcode() == Opcode.VERIFY_CHECK ? packet.payload() : null;
        memory.startVerify(packet.key(), packet.address(), packet.verifyLength(), packet.hashLength(), hash);
        running = packet.opcode();
        finishIfRun();
    }

    private void finishIfRun() {
        Opcode question = running;
        byte[] hash = question == null ? null : memory.result();
        if (question != null && hash != null) {
            running = null;
            finish(question, 0, question == Opcode.VERIFY_COMPUTE ? hash : null);
        }
    }

    private void finish(Opcode question, long oldValue, byte @Nullable [] hash) {
        responses.addResult(question, expected, messages + 1, oldValue, hash);
        advance(1, true);
        acks.sent();
    }

    private void advance(long packets, boolean endsMessage) {
        expected += packets;
        messages += endsMessage ? 1 : 0;
        nakDue = NO_NAK;
        toldToGoBack = false;
        awaitsReceive = false;
    }

    private void tellToGoBack(int syndrome) {
        nakDue = syndrome;
        toldToGoBack = true;
    }

    /** Sends the responses that may leave, and after the last of them the ACK or NAK that is due. */
    void transmit(long nowNs, boolean polled) {
        try {
            finishIfRun();
            if (awaitsReceive && receives.current() != null) {
                awaitsReceive = false;
                // Another stack would count this against its retries, so it waits out its delay.
                nakDue = terms.itapiPeer() ? Syndrome.SEQUENCE : nakDue;
            }
        } catch (Fault fault) {
            throw refuse(fault, expected);
        }
        boolean ackDue = acks.isDue(nowNs, polled);
        if (respond(nowNs) && (ackDue || nakDue != NO_NAK)) {
            acknowledge();
        }
    }

    private boolean respond(long nowNs) {
        try {
            return responses.send(nowNs);
        } catch (Fault fault) {
            throw refuse(fault, responses.nextPsn());
        }
    }

    /** One that finds the socket full is as good as lost, and the peer's timeout recovers it. */
    private void acknowledge() {
        boolean nak = nakDue != NO_NAK;
        long psn = refusedPsn != Farewell.NO_PACKET ? refusedPsn : nak ? expected : expected - 1;
        wire.send(wire.begin(Opcode.ACKNOWLEDGE, psn).withSyndrome(nak ? nakDue : Syndrome.ACK, messages));
        nakDue = NO_NAK;
        acks.sent();
    }

    private Fault refuse(Fault fault, long psn) {
        refusedPsn = (int) psn & Psn.MASK;
        nakDue = Refusal.nakFor(fault);
        return fault;
    }

    /** Sends the NAK for a request that was refused, or else the ACK that is owed. */
    void lastWord() {
        if (nakDue != NO_NAK || acks.isOwed()) {
            acknowledge();
        }
    }

    Farewell farewell(Status cause) {
        return new Farewell((int) expected & Psn.MASK, refusedPsn, cause);
    }

    void congested() {
        responses.congested();
    }

    boolean isIdle() {
        return responses.size() == 0 && !acks.isOwed();
    }

    long deadlineNs() {
        return responses.deadlineNs();
    }
}
