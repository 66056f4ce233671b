package org.itapi.storage.nvme;

import static org.itapi.storage.engine.Fields.u16;
import static org.itapi.storage.engine.Fields.u32;
import static org.itapi.storage.engine.Fields.u8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import org.itapi.RemoteBuffer;
import org.itapi.storage.engine.Fields;

/** A command of 64 bytes, and the result that its completion will carry. All NVMe fields are little-endian. */
final class Capsule {
    static final int BYTES = 64;
    static final int COMPLETION_BYTES = 16;

    private static final int KEYED = 0x40;
    private static final int KEYED_WITH_UNLINK = 0x4f;

    final ByteBuffer bytes;
    long result;

    Capsule(ByteBuffer bytes) {
        this.bytes = bytes.order(ByteOrder.LITTLE_ENDIAN);
    }

    static ByteBuffer structure(int length) {
        return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    }

    int opcode() {
        return u8(bytes, 0);
    }

    int id() {
        return u16(bytes, 2);
    }

    boolean isFused() {
        return (u8(bytes, 1) & 3) != 0;
    }

    int namespace() {
        return bytes.getInt(4);
    }

    /** Returns a double word by the number that the specification gives it. */
    long word(int number) {
        return u32(bytes, 4 * number);
    }

    /** Returns the host's buffer, if the command has a keyed descriptor with a valid range. */
    Optional<RemoteBuffer> buffer() {
        int type = u8(bytes, 39);
        return (u8(bytes, 1) >> 6) == 0 || (type != KEYED && type != KEYED_WITH_UNLINK)
                ? Optional.empty()
                : Fields.remote(bytes.getInt(35), bytes.getLong(24), bytes.getInt(32) & 0xff_ffff);
    }

    boolean wantsUnlink() {
        return u8(bytes, 39) == KEYED_WITH_UNLINK;
    }
}
