package org.itapi.verbs;

import org.itapi.Failure;
import org.itapi.Status;

/** What a work request's 64-bit ID carries, because a failed completion tells nothing else about its request. */
final class WorkId {
    static final int RECEIVE = 0;
    static final int SEND = 1;
    static final int READ = 2;
    static final int OTHER = 3;
    static final long SIGNALLED = 4;
    /** Marks the closer of a {@link SilentRun}, which has the ID of that run's last request. */
    static final long CLOSER = 8;

    private static final int SHIFT = 4;

    private WorkId() {}

    static long of(long id, int kind) {
        return id << SHIFT | kind;
    }

    static long id(long workId) {
        return workId >>> SHIFT;
    }

    static int kind(long workId) {
        return (int) workId & OTHER;
    }

    /** Maps an {@code enum ibv_wc_status}. */
    static Status statusOf(int status, int kind) {
        return switch (status) {
            case C.IBV_WC_WR_FLUSH_ERR -> Status.FLUSHED;
            case C.IBV_WC_LOC_LEN_ERR -> Status.MESSAGE_TOO_LONG;
            case C.IBV_WC_LOC_PROT_ERR, C.IBV_WC_MW_BIND_ERR -> Status.LOCAL_ACCESS;
            // rxe's word for a receive whose region has gone.
            case C.IBV_WC_LOC_QP_OP_ERR -> kind == RECEIVE ? Status.LOCAL_ACCESS : Status.PROVIDER_ERROR;
            case C.IBV_WC_LOC_ACCESS_ERR, C.IBV_WC_REM_ACCESS_ERR -> Status.ACCESS_VIOLATION;
            // One code stands for a message that outruns its receive, and for an operation that the endpoint bars.
            case C.IBV_WC_REM_INV_REQ_ERR ->
                kind == SEND || kind == RECEIVE ? Status.MESSAGE_TOO_LONG : Status.ACCESS_VIOLATION;
            case C.IBV_WC_REM_OP_ERR, C.IBV_WC_REM_ABORT_ERR -> Status.REMOTE_ERROR;
            case C.IBV_WC_RETRY_EXC_ERR, C.IBV_WC_RESP_TIMEOUT_ERR -> Status.PEER_LOST;
            case C.IBV_WC_RNR_RETRY_EXC_ERR -> Status.RECEIVER_NOT_READY;
            case C.IBV_WC_BAD_RESP_ERR -> Status.PROTOCOL_ERROR;
            case C.IBV_WC_FATAL_ERR -> Status.DEVICE_FAILED;
            default -> Status.PROVIDER_ERROR;
        };
    }

    /** Words a failed completion. */
    static Failure failure(Card card, long workId, Status status, int code, int vendorError) {
        String what = (workId & CLOSER) != 0
                ? "The empty Write that the setting " + Settings.SIGNAL_EVERY + " adds"
                : kind(workId) == RECEIVE ? "A receive" : "An operation";
        String text = card.c.text(Call.IBV_WC_STATUS_STR, code);
        return Failure.of(
                        status,
                        "%s failed on %s with '%s' (status %d, vendor error 0x%x). %s"
                                .formatted(what, card.name, text, code, vendorError, remedy(status)))
                .withVendorCode(code);
    }

    static String remedy(Status status) {
        return switch (status) {
            case MESSAGE_TOO_LONG -> "Post receives that are as long as the longest message.";
            case LOCAL_ACCESS -> "Keep regions and windows open until their operations have completed.";
            case ACCESS_VIOLATION -> "Check the remote key, range and rights, and the rights of the peer's endpoint.";
            case REMOTE_ERROR -> "See the peer's log.";
            case PEER_LOST -> "The peer stopped answering: check that it is running, and the link.";
            case RECEIVER_NOT_READY -> "Have the peer post receives sooner, or raise its receiver timeout.";
            default -> "See the kernel's log ('dmesg') on both hosts.";
        };
    }
}
