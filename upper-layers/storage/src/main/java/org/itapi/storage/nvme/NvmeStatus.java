package org.itapi.storage.nvme;

/** The errors of an NVMe command: the status code, with its type in the byte above. */
final class NvmeStatus {
    static final int INVALID_OPCODE = 0x001;
    static final int INVALID_FIELD = 0x002;
    static final int ABORT_REQUESTED = 0x007;
    static final int INVALID_NAMESPACE = 0x00b;
    static final int SEQUENCE_ERROR = 0x00c;
    static final int INVALID_DATA_LENGTH = 0x00f;
    static final int INVALID_DESCRIPTOR = 0x011;
    static final int WRITE_PROTECTED = 0x020;
    static final int OUT_OF_RANGE = 0x080;
    static final int TOO_MANY_EVENT_REQUESTS = 0x105;
    static final int INVALID_LOG_PAGE = 0x109;
    static final int NOT_SAVEABLE = 0x10d;
    static final int NOT_CHANGEABLE = 0x10e;
    static final int INCOMPATIBLE_FORMAT = 0x180;
    static final int INVALID_CONNECT_PARAMETER = 0x182;
    static final int WRITE_FAULT = 0x280;
    static final int READ_ERROR = 0x281;

    private static final int DO_NOT_RETRY = 0x4000;

    private NvmeStatus() {}

    /** Returns a completion's status field. Only an aborted command is worth another try. */
    static short field(int error) {
        return (short) ((error == 0 || error == ABORT_REQUESTED ? error : error | DO_NOT_RETRY) << 1);
    }
}
