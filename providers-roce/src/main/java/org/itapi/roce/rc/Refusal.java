package org.itapi.roce.rc;

import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.roce.mad.Farewell;
import org.itapi.roce.wire.Syndrome;

/** How a fault at the responder is told to the requester. */
final class Refusal {
    private Refusal() {}

    static int nakFor(Fault fault) {
        if (fault.reason() == Fault.Reason.MISALIGNED) {
            return Syndrome.INVALID_REQUEST;
        }
        return switch (fault.failure().status()) {
            case INVALID_KEY, BOUNDS_VIOLATION, ACCESS_VIOLATION, OPERATION_NOT_ALLOWED -> Syndrome.ACCESS;
            case PROTOCOL_ERROR, MESSAGE_TOO_LONG -> Syndrome.INVALID_REQUEST;
            default -> Syndrome.OPERATION;
        };
    }

    static Failure ofNak(int syndrome) {
        Failure failure = switch (syndrome) {
            case Syndrome.ACCESS ->
                Failure.of(
                        Status.ACCESS_VIOLATION,
                        "The peer refused an access: the key is not live, the range is outside it, or a right is missing. Check what the peer granted.");
            case Syndrome.INVALID_REQUEST ->
                Failure.of(
                        Status.REMOTE_ERROR,
                        "The peer found a request invalid: a message longer than its receive, a misaligned atomic, more Reads than it serves at once, or an operation that it lacks. Check its log.");
            default ->
                Failure.of(
                        Status.REMOTE_ERROR,
                        "The peer could not carry out a request, for a failure of its own. Check its log.");
        };
        return failure.withVendorCode(syndrome);
    }

    /** Returns this side's cause for what the peer gave as its own. */
    static Failure of(Farewell farewell) {
        Status cause = farewell.cause();
        String advice = farewell.refused() == Farewell.NO_PACKET
                ? null
                : switch (cause) {
                    case INVALID_KEY -> "The key is wrong, unlinked, closed or another connection's. Get a new one.";
                    case BOUNDS_VIOLATION ->
                        "The range is outside the key's. Keep within the buffer that came with the key.";
                    case ACCESS_VIOLATION ->
                        "The key or the endpoint lacks the right, or an atomic is misaligned. Check what the peer granted.";
                    case OPERATION_NOT_ALLOWED ->
                        "Its peer table does not allow the operation. Add it to the entry there.";
                    case RECEIVER_NOT_READY ->
                        "It posted no receive in time. Post receives ahead of the sender, or raise its receiver timeout.";
                    case MESSAGE_TOO_LONG ->
                        "The message was longer than its receive. Post longer receives, or send less.";
                    case VERIFY_MISMATCH ->
                        "The range has another hash, or the region another algorithm. Connect again and rewrite the range.";
                    case STORAGE_ERROR -> "It could not force the range to storage. Check its disk.";
                    case PROTOCOL_ERROR ->
                        "It broke the protocol, or the peer's inbound read depth. The peer's terminal event says how.";
                    default -> null;
                };
        return advice != null
                ? Failure.of(cause, "The peer refused a request. " + advice)
                : Failure.of(
                        Status.REMOTE_ERROR,
                        "The peer ended the connection with %s. Its terminal event has the details.".formatted(cause));
    }
}
