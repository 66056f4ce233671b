package org.itapi.iwarp.rdmap;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.itapi.Failure;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.Terminate;
import org.itapi.iwarp.ddp.Segment;
import org.itapi.kit.Fault;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** A stream's one Terminate (RFC 5040, section 4.8), whichever way it goes. The first cause is kept. */
final class Termination {
    private static final int LENGTH_VALID = 0x8000;
    private static final int HAS_DDP_HEADER = 0x4000;
    private static final int HAS_READ_HEADER = 0x2000;
    private static final int ECHO = Integer.BYTES + Short.BYTES;

    private byte @Nullable [] body;
    private boolean received;

    /** Tells whether the peer ended the stream, so that no Terminate goes back. */
    boolean isReceived() {
        return received;
    }

    /** Tells whether a cause is settled. */
    boolean isRaised() {
        return body != null || received;
    }

    /** Returns what follows the Terminate's DDP header. */
    byte[] body() {
        return Objects.requireNonNull(body);
    }

    /** Raises a Terminate that echoes nothing. */
    Fault raise(Cause cause, Fault fault) {
        body = ByteBuffer.allocate(Integer.BYTES).putInt(cause.bits << 16).array();
        return withTerminate(cause, fault);
    }

    /** Raises a Terminate for a segment that broke the protocol. */
    Fault violation(Cause cause, Segment segment, String what) {
        return raise(
                cause,
                new Fault(Status.PROTOCOL_ERROR, "The peer sent " + what + ". Check its iWARP stack and settings."),
                segment);
    }

    /** Raises a Terminate that echoes a segment's headers. */
    Fault raise(Cause cause, Fault fault, Segment segment) {
        return segment.hasHeader()
                ? raise(cause, fault, segment.head(Math.min(segment.length(), Rdmap.READ_LENGTH)), segment.length())
                : raise(cause, fault);
    }

    /** Raises a Terminate that echoes headers from the first bytes of a segment. */
    Fault raise(Cause cause, Fault fault, byte[] head, int segmentLength) {
        if (cause == Cause.LOCAL_FAILURE) {
            return raise(cause, fault);
        }
        boolean tagged = head[0] < 0;
        boolean protection = cause.bits >> 8 == 0x01;
        boolean read = protection && !tagged && (head[1] & Rdmap.OPCODE_MASK) == Rdmap.READ_REQUEST;
        int echoed = read ? Rdmap.READ_LENGTH : tagged ? Segment.TAGGED_HEADER : Segment.UNTAGGED_HEADER;
        body = ByteBuffer.allocate(ECHO + echoed)
                .putInt(cause.bits << 16 | LENGTH_VALID | HAS_DDP_HEADER | (read ? HAS_READ_HEADER : 0))
                .putShort((short) segmentLength)
                .put(head, 0, echoed)
                .array();
        return withTerminate(cause, fault);
    }

    /** Reads the peer's Terminate, and blames the request that it echoes. */
    Fault receive(Segment segment, int version, Outstanding outstanding) {
        received = true;
        if (segment.upperByte() >>> Rdmap.VERSION_SHIFT != version || segment.payloadLength() < Integer.BYTES) {
            return new Fault(
                    Status.PROTOCOL_ERROR,
                    "The peer ended the connection with a malformed Terminate. Its log may have the cause.");
        }
        int control = segment.intAt(Rdmap.BODY);
        int bits = control >>> 16;
        Cause cause = Cause.of(bits);
        Status status = cause == null ? Status.REMOTE_ERROR : cause.status;
        WorkRequest blamed = null;
        int echo = Rdmap.BODY + ECHO;
        if ((control & HAS_DDP_HEADER) != 0
                && segment.length() >= echo + Segment.UNTAGGED_HEADER
                && segment.intAt(echo) >= 0
                && segment.intAt(echo + Segment.QUEUE) == Rdmap.REQUEST_QUEUE) {
            blamed = outstanding.find(segment.intAt(echo + Segment.SEQUENCE));
            // RFC 7306 gives this code to a misaligned atomic.
            if (cause == Cause.STREAM_FAILURE && blamed != null && blamed.operation() != Operation.READ) {
                status = Status.ACCESS_VIOLATION;
            }
        }
        String meaning = cause == null ? "a cause that no RFC lists" : cause.meaning;
        return new Fault(Failure.of(status, "The peer ended the connection over " + meaning + ".")
                        .withTerminate(Terminate.received(bits >> 12, bits >> 8 & 0x0F, bits & 0xFF)))
                .blame(blamed);
    }

    private static Fault withTerminate(Cause cause, Fault fault) {
        var terminate = Terminate.sent(cause.bits >> 12, cause.bits >> 8 & 0x0F, cause.bits & 0xFF);
        return new Fault(fault.failure().withTerminate(terminate)).blame(fault.request());
    }
}
