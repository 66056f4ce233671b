package org.itapi.storage;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.itapi.storage.Initiator.Kind;

/** The SCSI bytes that the SRP and iSER initiators share. */
final class Scsi {
    private Scsi() {}

    static byte[] cdb(String hex) {
        return Arrays.copyOf(HexFormat.of().parseHex(hex.replace(" ", "")), 16);
    }

    static boolean goesOut(Kind kind) {
        return kind == Kind.WRITE || kind == Kind.WRITE_FUA || kind == Kind.DISCARD;
    }

    static byte[] cdb(Link link, Kind kind, long block, int blocks) {
        if (kind == Kind.DISCARD) {
            link.put(
                    0,
                    ByteBuffer.allocate(24)
                            .putInt(22 << 16 | 16)
                            .putLong(8, block)
                            .putInt(16, blocks)
                            .array());
            return cdb("42 00 00000000 00 0018");
        }
        int start = switch (kind) {
            case READ -> 0x8800;
            case WRITE -> 0x8a00;
            case WRITE_FUA -> 0x8a08;
            case FLUSH -> 0x9100;
            default -> 0xc100;
        };
        return ByteBuffer.allocate(16)
                .putShort((short) start)
                .putLong(block)
                .putInt(blocks)
                .array();
    }

    static int error(int status, ByteBuffer message, int sense) {
        if (status == 0) {
            return 0;
        }
        assertEquals(2, status);
        assertEquals(0x70, message.get(sense));
        return message.get(sense + 2) << 16 | message.getShort(sense + 12);
    }
}
