package org.itapi.iwarp.rdmap;

import org.itapi.Status;
import org.itapi.iwarp.ddp.Segment;
import org.itapi.iwarp.mpa.Agreement;
import org.itapi.iwarp.mpa.Fpdu;
import org.itapi.iwarp.mpa.FpduReader;
import org.itapi.iwarp.mpa.FpduWriter;
import org.itapi.iwarp.mpa.StartupFrame.Enhanced;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.kit.Fault;
import org.itapi.kit.ReceiveQueue;
import org.itapi.kit.Responder;
import org.itapi.kit.SendQueue;
import org.jspecify.annotations.Nullable;

/**
 * A stream after start-up: bytes in, bytes out. Input may stop at any byte. Neither direction allocates, and every
 * failure is a {@link Fault} that carries its Terminate.
 */
public final class RdmapStream {
    /** The room that a buffer needs past the limit given to {@link #frame}: one FPDU, and then a Terminate. */
    public static final int HEADROOM = Fpdu.MAX_WIRE_LENGTH + 256;

    /**
     * The endpoint that a stream serves.
     *
     * @param extensions whether RFC 7306 is in use
     * @param placement whether the peer is allowed any placement operation
     * @param segmentSize the TCP segment size that FPDUs must fit
     * @param peerServesReads whether the peer has said that it takes Reads, whatever this side's depth
     * @param firstFpdu what to run when the first sound FPDU has arrived, before it is processed
     */
    public record Parts(
            SendQueue sends,
            ReceiveQueue receives,
            Responder responder,
            boolean extensions,
            boolean placement,
            int segmentSize,
            boolean peerServesReads,
            Runnable firstFpdu) {}

    private final Segment segment = new Segment();
    private final Termination termination = new Termination();
    private final FpduReader reader;
    private final SegmentWriter writer;
    private final Outstanding outstanding;
    private final Answers answers;
    private final Transmitter transmitter;
    private final Receiver receiver;
    private final boolean mayProbe;
    private @Nullable Runnable firstFpdu;
    private int readyKind;
    private boolean answersTurn;
    private boolean probeWanted;
    private boolean heartbeatWanted;
    private boolean unconfirmed;
    private boolean traffic;
    private boolean stopped;

    /** Starts a stream. An initiator's first FPDU is the ready-to-receive message, if one was agreed. */
    public RdmapStream(Agreement terms, boolean initiator, Parts parts) {
        this(terms, initiator, parts, 1);
    }

    /** Starts at another sequence number, so that a test can reach the wrap. */
    RdmapStream(Agreement terms, boolean initiator, Parts parts, int firstSequence) {
        reader = new FpduReader(terms.crc(), terms.markersIn());
        writer = new SegmentWriter(terms, Fpdu.mulpdu(parts.segmentSize(), terms.markersOut()), firstSequence);
        outstanding = new Outstanding(parts.sends(), terms.ord(), firstSequence);
        answers = new Answers(writer, parts.responder(), termination, terms.ird());
        transmitter = new Transmitter(writer, parts.sends(), outstanding, parts.extensions());
        receiver = new Receiver(parts, terms, initiator ? 0 : terms.readyKinds(), outstanding, answers, termination);
        readyKind = initiator ? terms.readyKinds() : 0;
        mayProbe = terms.ord() > 0 || parts.peerServesReads();
        firstFpdu = parts.firstFpdu();
        parts.sends().setReadDepth(terms.ord());
    }

    /** Consumes each whole FPDU. Returns false if one must wait, for a receive or for a flush or verify to finish. */
    public boolean receive(WireBuffer in) {
        while (!stopped) {
            FpduReader.Result result = reader.next(in);
            if (result == FpduReader.Result.INCOMPLETE) {
                traffic |= in.length() > 0;
                return true;
            }
            if (result != FpduReader.Result.READY) {
                Cause cause = result == FpduReader.Result.BAD_CRC ? Cause.CRC : Cause.MARKER;
                throw termination.raise(
                        cause, new Fault(Status.PROTOCOL_ERROR, "The peer sent " + cause.meaning + "."));
            }
            Runnable first = firstFpdu;
            if (first != null) {
                firstFpdu = null;
                first.run();
            }
            segment.wrap(in, FpduReader.ulpduOffset(in), reader.ulpduLength());
            traffic = traffic || !isSignOfLife(segment);
            if (!receiver.take(segment)) {
                return false;
            }
            reader.consume(in);
        }
        return true;
    }

    /** Tells whether anything but probes and their answers came or went since the last call. */
    public boolean takeTraffic() {
        boolean seen = traffic;
        traffic = false;
        return seen;
    }

    private boolean isSignOfLife(Segment arrived) {
        int opcode = arrived.hasHeader() ? arrived.upperByte() & Rdmap.OPCODE_MASK : -1;
        return opcode == Rdmap.READ_RESPONSE
                ? outstanding.isProbing()
                : opcode == Rdmap.READ_REQUEST
                        && arrived.length() == Rdmap.READ_LENGTH
                        && arrived.intAt(Rdmap.READ_SOURCE_STAG) == Rdmap.PRIVATE_STAG;
    }

    /** Has {@link #receive} take nothing more. It may be called from inside a report. */
    public void stop() {
        stopped = true;
    }

    /** Frames FPDUs until the buffer is filled to a limit. Returns true if it stopped there, and more may be waiting. */
    public boolean frame(WireBuffer out, int limit) {
        if (readyKind != 0) {
            transmitter.framePrivate(out, readyKind);
            readyKind = 0;
        }
        if (heartbeatWanted) {
            heartbeatWanted = false;
            // A message that is part way out is a sign of life already.
            if (!transmitter.isMidMessage() && !answers.isMidMessage()) {
                transmitter.framePrivate(out, Enhanced.READY_WRITE);
            }
        }
        while (out.end() < limit) {
            if (!frameOne(out)) {
                return false;
            }
        }
        return true;
    }

    /** Answers and posted work take turns by whole messages, so that neither starves. */
    private boolean frameOne(WireBuffer out) {
        if (!transmitter.isMidMessage() && (probeWanted || !answers.isEmpty())) {
            if (probeWanted && !answers.isMidMessage()) {
                probeWanted = false;
                if (outstanding.isEmpty()) {
                    transmitter.framePrivate(out, Enhanced.READY_READ);
                    unconfirmed = false;
                }
                return true;
            }
            if (answersTurn || answers.isMidMessage() || !transmitter.frame(out)) {
                unconfirmed |= !answers.nextIsProbe();
                traffic |= !answers.nextIsProbe();
                answers.frame(out);
                answersTurn = false;
                return true;
            }
        } else if (!transmitter.frame(out)) {
            return false;
        }
        unconfirmed = true;
        traffic = true;
        answersTurn = true;
        return true;
    }

    /** Tells whether there is something to frame besides posted work. */
    public boolean hasOwnWork() {
        return readyKind != 0 || probeWanted || heartbeatWanted || !answers.isEmpty();
    }

    /** Tells whether the peer owes an answer. */
    public boolean awaitsAnswer() {
        return !outstanding.isEmpty();
    }

    /** Tells whether something went out since the last {@link #probe}. */
    public boolean hasUnconfirmed() {
        return unconfirmed;
    }

    /** As {@link #hasUnconfirmed}, for a caller that will confirm it in another way. */
    public boolean takeUnconfirmed() {
        boolean sent = unconfirmed;
        unconfirmed = false;
        return sent;
    }

    /** Tells whether the peer takes a {@link #probe}. */
    public boolean mayProbe() {
        return mayProbe;
    }

    /** Asks the peer for a sign of life with an empty Read, unless it owes an answer anyway. */
    public void probe() {
        probeWanted = unconfirmed && mayProbe;
    }

    /** Gives the peer a sign of life with an empty Write, for when its probe cannot be read. */
    public void heartbeat() {
        heartbeatWanted = true;
    }

    /** Tells whether the peer has sent a {@link #heartbeat} within some time. */
    public boolean hadHeartbeatWithin(long nanos) {
        return receiver.hadHeartbeatWithin(nanos);
    }

    /** Tells whether the fault that ended this stream was the peer's Terminate. */
    public boolean wasTerminatedByPeer() {
        return termination.isReceived();
    }

    /** Returns a fault with a Terminate for this cause, unless an earlier one was raised. */
    public Fault raise(Cause cause, Fault fault) {
        return termination.isRaised() ? fault : termination.raise(cause, fault);
    }

    /** Frames the Terminate that was raised. Answers to earlier, sound requests go first, as far as the limit. */
    public void frameTerminate(WireBuffer out, int limit) {
        byte[] body = termination.body();
        try {
            while (!answers.isEmpty() && !transmitter.isMidMessage() && out.end() < limit) {
                answers.frame(out);
            }
        } catch (Fault | InternalError later) {
            // The first cause stands.
        }
        out.bytes().put(FpduWriter.ulpduOffset(out) + Rdmap.BODY, body);
        writer.whole(out, Rdmap.TERMINATE, 1, Rdmap.BODY + body.length);
    }
}
