package org.itapi.iwarp.rdmap;

import java.util.Arrays;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.jspecify.annotations.Nullable;

/** The layer, error type and code of each Terminate that we know, and what it means to an application. */
public enum Cause {
    LOCAL_FAILURE(0x0000, Status.REMOTE_ERROR, "a failure of its own; its terminal event has the cause"),
    INVALID_STAG(0x0100, Status.INVALID_KEY, "a key that is not live; get a new one"),
    BOUNDS(
            0x0101,
            Status.BOUNDS_VIOLATION,
            "an access outside its key's range; keep within the buffer that came with the key"),
    ACCESS_RIGHTS(0x0102, Status.ACCESS_VIOLATION, "an access without the right; grant it at the target"),
    FOREIGN_STAG(
            0x0103, Status.INVALID_KEY, "a key of another zone or connection; use it on the one that it was made for"),
    OFFSET_WRAP(0x0104, Status.BOUNDS_VIOLATION, "a range that wraps around the address space"),
    MAY_NOT_INVALIDATE(0x0109, Status.INVALID_KEY, "a key that this connection may not unlink; use a narrow window"),
    PROTECTION(0x01FF, Status.ACCESS_VIOLATION, "a protection error"),
    RDMAP_VERSION(0x0205, Status.PROTOCOL_ERROR, "a wrong RDMAP version"),
    OPCODE(
            0x0206,
            Status.OPERATION_NOT_ALLOWED,
            "an operation that it lacks or does not allow; check its peer table, or turn the extensions off"),
    STREAM_FAILURE(
            0x0207, Status.REMOTE_ERROR, "an operation that it could not carry out, such as a misaligned atomic"),
    GLOBAL_FAILURE(0x0208, Status.REMOTE_ERROR, "a failure of its whole adapter"),
    CANNOT_INVALIDATE(0x0209, Status.INVALID_KEY, "a key that cannot be unlinked"),
    // These two answer only our own placement requests.
    VERIFY_MISMATCH(
            0x02F0, Status.VERIFY_MISMATCH, "a hash other than the one expected; connect again and rewrite the range"),
    STORAGE(0x02F1, Status.STORAGE_ERROR, "a flush that did not reach storage; check the target's disk"),
    MALFORMED(0x02FF, Status.PROTOCOL_ERROR, "a malformed message"),
    DDP_FAILURE(0x1000, Status.REMOTE_ERROR, "a segment that it could not process"),
    TAGGED_INVALID_STAG(0x1100, INVALID_STAG),
    TAGGED_BOUNDS(0x1101, BOUNDS),
    TAGGED_FOREIGN_STAG(0x1102, FOREIGN_STAG),
    TAGGED_OFFSET_WRAP(0x1103, OFFSET_WRAP),
    TAGGED_VERSION(0x1104, Status.PROTOCOL_ERROR, "a wrong DDP version"),
    INVALID_QUEUE(0x1201, Status.PROTOCOL_ERROR, "an unknown queue"),
    NO_BUFFER(
            0x1202,
            Status.RECEIVER_NOT_READY,
            "a message with no receive posted, or a Read beyond its inbound depth; post receives ahead of the sender"),
    SEQUENCE(0x1203, Status.PROTOCOL_ERROR, "a message sequence number out of range"),
    MESSAGE_OFFSET(0x1204, Status.MESSAGE_TOO_LONG, "a message offset outside its receive"),
    TOO_LONG(0x1205, Status.MESSAGE_TOO_LONG, "a message longer than its receive; post longer receives, or send less"),
    UNTAGGED_VERSION(0x1206, TAGGED_VERSION),
    STREAM_LOST(0x2001, Status.PEER_LOST, "a TCP stream that ended"),
    CRC(0x2002, Status.PROTOCOL_ERROR, "an FPDU with a wrong CRC; check the network between the hosts"),
    MARKER(0x2003, Status.PROTOCOL_ERROR, "a marker that disagrees with its FPDU's length"),
    STARTUP_FAILURE(0x2005, Status.REMOTE_ERROR, "a failure of its own during start-up"),
    INSUFFICIENT_IRD(0x2006, Status.PROTOCOL_ERROR, "an outbound read depth that it cannot serve; lower it"),
    NO_MATCHING_READY_KIND(0x2007, Status.PROTOCOL_ERROR, "no ready-to-receive kind in common; allow more kinds");

    /** The top half of a Terminate's control word. */
    final int bits;

    final Status status;
    final String meaning;

    Cause(int bits, Status status, String meaning) {
        this.bits = bits;
        this.status = status;
        this.meaning = meaning;
    }

    Cause(int bits, Cause same) {
        this(bits, same.status, same.meaning);
    }

    static @Nullable Cause of(int bits) {
        return Arrays.stream(values())
                .filter(cause -> cause.bits == bits)
                .findFirst()
                .orElse(null);
    }

    /** Returns the cause for a fault of the kit's, which a message with this opcode ran into. */
    static Cause of(Fault fault, int opcode) {
        boolean tagged = opcode == Rdmap.WRITE;
        boolean unlink = Rdmap.invalidates(opcode);
        return switch (fault.reason()) {
            case UNKNOWN_KEY -> unlink ? CANNOT_INVALIDATE : tagged ? TAGGED_INVALID_STAG : INVALID_STAG;
            case FOREIGN_KEY -> unlink ? MAY_NOT_INVALIDATE : tagged ? TAGGED_FOREIGN_STAG : FOREIGN_STAG;
            case CANNOT_UNLINK -> MAY_NOT_INVALIDATE;
            case BOUNDS -> tagged ? TAGGED_BOUNDS : BOUNDS;
            case WRAP -> tagged ? TAGGED_OFFSET_WRAP : OFFSET_WRAP;
            // DDP has no code for a Write without the right.
            case RIGHTS -> ACCESS_RIGHTS;
            case MISALIGNED -> STREAM_FAILURE;
            case NOT_ALLOWED -> OPCODE;
            case NO_RECEIVE -> NO_BUFFER;
            case TOO_LONG -> TOO_LONG;
            default ->
                switch (fault.failure().status()) {
                    case VERIFY_MISMATCH -> VERIFY_MISMATCH;
                    case STORAGE_ERROR -> STORAGE;
                    default -> LOCAL_FAILURE;
                };
        };
    }
}
