package org.itapi.storage.scsi;

import static org.itapi.storage.engine.Fields.ascii;
import static org.itapi.storage.engine.Fields.padded;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.itapi.storage.engine.Disk;
import org.itapi.storage.engine.Limits;
import org.jspecify.annotations.Nullable;

/** What a SCSI disk says about itself. */
final class Pages {
    private static final int SUPPORTED_PAGES = 0x00;
    private static final int SERIAL_NUMBER = 0x80;
    private static final int IDENTIFICATION = 0x83;
    private static final int BLOCK_LIMITS = 0xb0;
    private static final int CHARACTERISTICS = 0xb1;
    private static final int PROVISIONING = 0xb2;

    private static final int CACHING = 0x08;
    private static final int CONTROL = 0x0a;
    private static final int ALL_MODES = 0x3f;

    /** A physical block is 4 KiB, since a smaller write makes the host read the page first. */
    private static final int PHYSICAL_EXPONENT = 3;

    private final Disk disk;

    Pages(Disk disk) {
        this.disk = disk;
    }

    byte[] inquiry(boolean unitExists) {
        return ByteBuffer.allocate(74)
                .put(0, (byte) (unitExists ? 0 : 0x7f))
                .put(2, (byte) 6) // SPC-4
                .put(3, (byte) 2) // The response's format
                .put(4, (byte) (74 - 5))
                .put(7, (byte) 2) // Commands are queued.
                .put(8, padded("itapi", 8))
                .put(16, padded("RDMA disk", 16))
                .put(32, padded("1", 4))
                .putShort(58, (short) 0x0460) // SPC-4
                .putShort(60, (short) 0x04c0) // SBC-3
                .array();
    }

    /** Returns a page of vital product data, if there is such a page. */
    byte @Nullable [] vital(int page) {
        byte[] body = switch (page) {
            case SUPPORTED_PAGES ->
                new byte[] {
                    SUPPORTED_PAGES,
                    (byte) SERIAL_NUMBER,
                    (byte) IDENTIFICATION,
                    (byte) BLOCK_LIMITS,
                    (byte) CHARACTERISTICS,
                    (byte) PROVISIONING
                };
            case SERIAL_NUMBER -> ascii(disk.serialNumber());
            case IDENTIFICATION -> identification();
            case BLOCK_LIMITS -> blockLimits();
            case CHARACTERISTICS -> ByteBuffer.allocate(60).putShort((short) 1).array(); // It does not rotate.
            case PROVISIONING -> disk.isReadOnly() ? new byte[4] : new byte[] {0, (byte) 0x80, 2, 0}; // UNMAP
            default -> null;
        };
        return body == null
                ? null
                : ByteBuffer.allocate(4 + body.length)
                        .putShort((short) page)
                        .putShort((short) body.length)
                        .put(body)
                        .array();
    }

    /** A locally assigned NAA name, and the vendor with the serial number. */
    private byte[] identification() {
        byte[] vendor = ascii("itapi   " + disk.serialNumber());
        return ByteBuffer.allocate(16 + vendor.length)
                .putInt(0x01_03_00_08)
                .putLong(3L << 60 | ByteBuffer.wrap(disk.id()).getLong() >>> 4)
                .putInt(0x02_01_00_00 | vendor.length)
                .put(vendor)
                .array();
    }

    private byte[] blockLimits() {
        var limits = ByteBuffer.allocate(60)
                .putShort(2, (short) (1 << PHYSICAL_EXPONENT))
                .putInt(4, Limits.TRANSFER / Disk.BLOCK);
        if (!disk.isReadOnly()) {
            limits.putInt(16, -1).putInt(20, Limits.EXTENTS).putInt(24, 1 << PHYSICAL_EXPONENT);
        }
        return limits.array();
    }

    byte[] capacity10() {
        return ByteBuffer.allocate(8)
                .putInt(saturated(disk.blocks() - 1))
                .putInt(Disk.BLOCK)
                .array();
    }

    byte[] capacity16() {
        return ByteBuffer.allocate(32)
                .putLong(disk.blocks() - 1)
                .putInt(Disk.BLOCK)
                .put(13, (byte) PHYSICAL_EXPONENT)
                .put(14, (byte) (disk.isReadOnly() ? 0 : 0x80)) // Thinly provisioned
                .array();
    }

    /** Returns the answer to MODE SENSE, if there is such a page. No value can be changed, so their mask is zeros. */
    byte @Nullable [] mode(int page, boolean tenBytes, boolean withDescriptor, boolean mask) {
        if (page != CACHING && page != CONTROL && page != ALL_MODES) {
            return null;
        }
        var data = ByteBuffer.allocate(48).position(tenBytes ? 8 : 4);
        if (withDescriptor) {
            data.putInt(mask ? 0 : saturated(disk.blocks())).putInt(mask ? 0 : Disk.BLOCK);
        }
        if (page != CONTROL) {
            // Writes are cached, so the initiator must flush.
            data.put(Arrays.copyOf(new byte[] {CACHING, 18, (byte) (mask ? 0 : 4)}, 20));
        }
        if (page != CACHING) {
            // Commands may be reordered freely.
            data.put(Arrays.copyOf(new byte[] {CONTROL, 10, 0, (byte) (mask ? 0 : 0x10)}, 12));
        }
        int length = data.position();
        byte flags = (byte) (0x10 | (disk.isReadOnly() ? 0x80 : 0)); // FUA works; write protection
        byte descriptor = (byte) (withDescriptor ? 8 : 0);
        if (tenBytes) {
            data.putShort(0, (short) (length - 2)).put(3, flags).put(7, descriptor);
        } else {
            data.put(0, (byte) (length - 1)).put(2, flags).put(3, descriptor);
        }
        return Arrays.copyOf(data.array(), length);
    }

    private static int saturated(long value) {
        return (int) Math.min(value, 0xffff_ffffL);
    }
}
