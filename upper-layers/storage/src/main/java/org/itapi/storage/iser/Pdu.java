package org.itapi.storage.iser;

import static org.itapi.storage.engine.Fields.u8;

import java.nio.ByteBuffer;
import java.util.Optional;
import org.itapi.RemoteBuffer;
import org.itapi.storage.engine.Fields;
import org.jspecify.annotations.Nullable;

/**
 * An iSER message: 28 bytes that name the initiator's buffers, an iSCSI header of 48, and data. Fields are big-endian.
 *
 * @param header the iSCSI header, so that offsets in it are those of RFC 7143
 */
record Pdu(ByteBuffer message, ByteBuffer header, ByteBuffer data) {
    static final int NOP_OUT = 0x00;
    static final int COMMAND = 0x01;
    static final int TASK_MANAGEMENT = 0x02;
    static final int LOGIN = 0x03;
    static final int TEXT = 0x04;
    static final int LOGOUT = 0x06;

    /** A response's opcode is its request's plus this. */
    static final int RESPONSE = 0x20;

    static final int REJECT = 0x3f;
    static final int FINAL = 0x80;
    static final int CONTINUE = 0x40;
    static final int NO_TAG = -1;

    private static final int ISER_HEADER = 28;
    private static final int ISCSI_HEADER = 48;
    static final int HEADERS = ISER_HEADER + ISCSI_HEADER;
    static final int LONGEST_DATA_IN = 8192;
    static final int LONGEST_DATA_OUT = 2048;

    private static final int CONTROL = 0x10;
    private static final int HAS_WRITE_KEY = 0x08;
    private static final int HAS_READ_KEY = 0x04;

    /** Returns null unless the message is a whole iSCSI control PDU. Additional headers are skipped. */
    static @Nullable Pdu parse(ByteBuffer message) {
        if (message.capacity() < HEADERS || (u8(message, 0) & 0xf0) != CONTROL) {
            return null;
        }
        ByteBuffer header = message.slice(ISER_HEADER, ISCSI_HEADER);
        int start = HEADERS + 4 * u8(header, 4);
        int length = header.getInt(4) & 0xff_ffff;
        return start + length > message.capacity() ? null : new Pdu(message, header, message.slice(start, length));
    }

    /** Makes a PDU to send, with its data padded to whole words. */
    static Pdu of(int opcode, int flags, int tag, ByteBuffer data) {
        int length = data.remaining();
        var message = ByteBuffer.allocate(HEADERS + ((length + 3) & -4))
                .put(0, (byte) CONTROL)
                .put(HEADERS, data, data.position(), length);
        ByteBuffer header = message.slice(ISER_HEADER, ISCSI_HEADER)
                .put(0, (byte) opcode)
                .put(1, (byte) flags)
                .putInt(4, length)
                .putInt(16, tag);
        return new Pdu(message, header, data);
    }

    int opcode() {
        return u8(header, 0) & 0x3f;
    }

    /** Tells whether the PDU is outside the numbering of commands. */
    boolean isImmediate() {
        return (u8(header, 0) & 0x40) != 0;
    }

    int flags() {
        return u8(header, 1);
    }

    long lun() {
        return header.getLong(8);
    }

    int tag() {
        return header.getInt(16);
    }

    int commandNumber() {
        return header.getInt(24);
    }

    /** Returns the initiator's buffer for a SCSI write or read, if it has named a valid one. */
    Optional<RemoteBuffer> buffer(boolean write, long length) {
        int at = write ? 4 : 16;
        return (u8(message, 0) & (write ? HAS_WRITE_KEY : HAS_READ_KEY)) == 0
                ? Optional.empty()
                : Fields.remote(message.getInt(at), message.getLong(at + 4), length);
    }
}
