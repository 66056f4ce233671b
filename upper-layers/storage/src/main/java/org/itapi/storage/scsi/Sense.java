package org.itapi.storage.scsi;

import java.nio.ByteBuffer;

/** The errors of a SCSI command: a sense key, an additional code and its qualifier, a byte each. */
public final class Sense {
    public static final byte CHECK_CONDITION = 2;

    static final int WRITE_ERROR = 0x03_0c_00;
    static final int READ_ERROR = 0x03_11_00;
    public static final int INVALID_FIELD_IN_COMMAND = 0x05_0e_03;
    static final int PARAMETER_LIST_LENGTH = 0x05_1a_00;
    static final int INVALID_OPCODE = 0x05_20_00;
    static final int OUT_OF_RANGE = 0x05_21_00;
    static final int INVALID_FIELD_IN_CDB = 0x05_24_00;
    static final int NO_SUCH_UNIT = 0x05_25_00;
    static final int INVALID_FIELD_IN_PARAMETERS = 0x05_26_00;
    static final int SAVING_UNSUPPORTED = 0x05_39_00;
    static final int INVALID_MESSAGE = 0x05_49_00;
    static final int WAS_RESET = 0x06_29_03;
    static final int WRITE_PROTECTED = 0x07_27_00;

    private Sense() {}

    /** Returns sense data in the fixed format. */
    public static byte[] data(int error) {
        return ByteBuffer.allocate(18)
                .put(0, (byte) 0x70)
                .put(2, (byte) (error >> 16))
                .put(7, (byte) 10)
                .putShort(12, (short) error)
                .array();
    }
}
