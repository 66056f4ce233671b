package org.itapi.storage.scsi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.itapi.storage.engine.Fields.u16;
import static org.itapi.storage.engine.Fields.u32;
import static org.itapi.storage.engine.Fields.u8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.storage.engine.Disk;
import org.itapi.storage.engine.Disk.Extent;
import org.itapi.storage.engine.Limits;
import org.itapi.storage.engine.Work;
import org.jspecify.annotations.Nullable;

/** LUN 0, the only one: turns SCSI commands into {@link Work}, whose errors are {@link Sense}'s. Any thread may use it. */
public final class LogicalUnit {
    /**
     * A command as its transport carried it.
     *
     * @param cdb 16 bytes
     * @param attribute the task attribute, whose codes for ordered and ACA tasks both transports share
     * @param in the length of the initiator's buffer for data in
     * @param out the same for data out
     */
    public record Request(long lun, ByteBuffer cdb, int attribute, long in, long out) {}

    /** One initiator's view of the unit. */
    public final class Nexus {
        private final AtomicInteger resetsSeen = new AtomicInteger(resets.get());

        /** Checks a command, and says what to do. */
        public Work plan(Request request) {
            return LogicalUnit.this.plan(request, this);
        }

        private boolean takeAttention() {
            int now = resets.get();
            return resetsSeen.get() != now && resetsSeen.getAndSet(now) != now;
        }
    }

    private static final int TEST_UNIT_READY = 0x00;
    private static final int REQUEST_SENSE = 0x03;
    private static final int READ_6 = 0x08;
    private static final int WRITE_6 = 0x0a;
    private static final int INQUIRY = 0x12;
    private static final int MODE_SENSE_6 = 0x1a;
    private static final int START_STOP_UNIT = 0x1b;
    private static final int READ_CAPACITY_10 = 0x25;
    private static final int READ_10 = 0x28;
    private static final int WRITE_10 = 0x2a;
    private static final int SYNCHRONIZE_CACHE_10 = 0x35;
    private static final int UNMAP = 0x42;
    private static final int MODE_SENSE_10 = 0x5a;
    private static final int READ_16 = 0x88;
    private static final int WRITE_16 = 0x8a;
    private static final int SYNCHRONIZE_CACHE_16 = 0x91;
    private static final int SERVICE_ACTION_IN = 0x9e;
    private static final int REPORT_LUNS = 0xa0;
    private static final int READ_12 = 0xa8;
    private static final int WRITE_12 = 0xaa;

    private static final int READ_CAPACITY_16 = 0x10;
    private static final int ORDERED = 2;
    private static final int ACA = 4;
    private static final int FUA = 0x08;
    private static final int PROTECTION = 0xe0;
    private static final Work INVALID_FIELD = Work.result(Sense.INVALID_FIELD_IN_CDB);

    private final Disk disk;
    private final Pages pages;
    private final AtomicInteger resets = new AtomicInteger();

    public LogicalUnit(Disk disk) {
        this.disk = disk;
        pages = new Pages(disk);
    }

    /** Makes every initiator's next command report a reset. */
    public void reset() {
        resets.incrementAndGet();
    }

    private Work plan(Request request, Nexus nexus) {
        ByteBuffer cdb = request.cdb();
        int opcode = u8(cdb, 0);
        if (request.attribute() == ORDERED || request.attribute() == ACA) {
            return Work.result(Sense.INVALID_MESSAGE);
        }
        // These two work on any unit, and leave a unit attention pending.
        if (opcode == INQUIRY) {
            return inquiry(cdb, request.lun() == 0);
        } else if (opcode == REPORT_LUNS) {
            return reportLuns(cdb);
        }
        int pending = request.lun() != 0 ? Sense.NO_SUCH_UNIT : nexus.takeAttention() ? Sense.WAS_RESET : Work.OK;
        if (opcode != REQUEST_SENSE && pending != Work.OK) {
            return Work.result(pending);
        }
        return switch (opcode) {
            case TEST_UNIT_READY -> Work.result(Work.OK);
            case REQUEST_SENSE -> (u8(cdb, 1) & 1) != 0 ? INVALID_FIELD : answer(Sense.data(pending), u8(cdb, 4));
            case MODE_SENSE_6, MODE_SENSE_10 -> modeSense(cdb, opcode == MODE_SENSE_10);
            case READ_CAPACITY_10 -> answer(pages.capacity10(), 8);
            case SERVICE_ACTION_IN ->
                (u8(cdb, 1) & 0x1f) == READ_CAPACITY_16 ? answer(pages.capacity16(), u32(cdb, 10)) : INVALID_FIELD;
            case READ_6, READ_10, READ_12, READ_16 -> transfer(cdb, false, request.in());
            case WRITE_6, WRITE_10, WRITE_12, WRITE_16 -> transfer(cdb, true, request.out());
            case SYNCHRONIZE_CACHE_10, SYNCHRONIZE_CACHE_16 ->
                disk.contains(extent(cdb)) ? Work.flush(disk, Sense.WRITE_ERROR) : Work.result(Sense.OUT_OF_RANGE);
            // Nothing spins and nothing ejects, but a stop must empty the cache.
            case START_STOP_UNIT -> (u8(cdb, 4) & 0xf2) == 2 ? INVALID_FIELD : Work.flush(disk, Sense.WRITE_ERROR);
            case UNMAP -> unmap(cdb, request.out());
            default -> Work.result(Sense.INVALID_OPCODE);
        };
    }

    private Work inquiry(ByteBuffer cdb, boolean unitExists) {
        if ((u8(cdb, 1) & 1) == 0) {
            return u8(cdb, 2) == 0 ? answer(pages.inquiry(unitExists), u16(cdb, 3)) : INVALID_FIELD;
        }
        return unitExists ? answer(pages.vital(u8(cdb, 2)), u16(cdb, 3)) : Work.result(Sense.NO_SUCH_UNIT);
    }

    private static Work reportLuns(ByteBuffer cdb) {
        return switch (u8(cdb, 2)) {
            case 0, 2 -> answer(ByteBuffer.allocate(16).putInt(8).array(), u32(cdb, 6));
            case 1 -> answer(new byte[8], u32(cdb, 6)); // There are no well-known units.
            default -> INVALID_FIELD;
        };
    }

    private Work modeSense(ByteBuffer cdb, boolean tenBytes) {
        int control = u8(cdb, 2) >> 6;
        if (control == 3) {
            return Work.result(Sense.SAVING_UNSUPPORTED);
        } else if (u8(cdb, 3) != 0 && u8(cdb, 3) != 0xff) {
            return INVALID_FIELD;
        }
        return answer(
                pages.mode(u8(cdb, 2) & 0x3f, tenBytes, (u8(cdb, 1) & 8) == 0, control == 1),
                tenBytes ? u16(cdb, 7) : u8(cdb, 4));
    }

    private static Work answer(byte @Nullable [] data, long allocated) {
        return data == null ? INVALID_FIELD : Work.answer(data, (int) Math.min(data.length, allocated));
    }

    /** The top three bits of an opcode give the length of its CDB, and so where these fields are. */
    private static Extent extent(ByteBuffer cdb) {
        return switch (u8(cdb, 0) >> 5) {
            case 0 -> new Extent(cdb.getInt(0) & 0x1f_ffff, u8(cdb, 4) == 0 ? 256 : u8(cdb, 4));
            case 4 -> new Extent(cdb.getLong(2), u32(cdb, 10));
            case 5 -> new Extent(u32(cdb, 2), u32(cdb, 6));
            default -> new Extent(u32(cdb, 2), u16(cdb, 7));
        };
    }

    private Work transfer(ByteBuffer cdb, boolean write, long buffer) {
        Extent extent = extent(cdb);
        int flags = u8(cdb, 0) >> 5 == 0 ? 0 : u8(cdb, 1);
        long length = extent.count() * Disk.BLOCK;
        if (write && disk.isReadOnly()) {
            return Work.result(Sense.WRITE_PROTECTED);
        } else if (!disk.contains(extent)) {
            return Work.result(Sense.OUT_OF_RANGE);
        } else if ((flags & PROTECTION) != 0 || length > Limits.TRANSFER) {
            return INVALID_FIELD;
        } else if (length > buffer) {
            return Work.result(Sense.INVALID_FIELD_IN_COMMAND);
        }
        return write
                ? Work.write(disk, extent.block(), (int) length, (flags & FUA) != 0, Sense.WRITE_ERROR)
                : Work.read(disk, extent.block(), (int) length, (flags & FUA) != 0, Sense.READ_ERROR);
    }

    private Work unmap(ByteBuffer cdb, long buffer) {
        int length = u16(cdb, 7);
        if (disk.isReadOnly()) {
            return Work.result(Sense.WRITE_PROTECTED);
        } else if ((u8(cdb, 1) & 1) != 0) {
            return INVALID_FIELD; // Anchoring
        } else if (length > buffer) {
            return Work.result(Sense.INVALID_FIELD_IN_COMMAND);
        } else if (length < 8) {
            return Work.result(length == 0 ? Work.OK : Sense.PARAMETER_LIST_LENGTH);
        }
        return new Work(
                Work.Direction.OUT,
                length,
                Work.Effect.CHANGES_BLOCKS,
                list -> discard(ByteBuffer.wrap(list.toArray(JAVA_BYTE))));
    }

    private int discard(ByteBuffer list) {
        int count = u16(list, 2) / 16;
        if (8 + count * 16 > list.capacity()) {
            return Sense.PARAMETER_LIST_LENGTH;
        } else if (count > Limits.EXTENTS) {
            return Sense.INVALID_FIELD_IN_PARAMETERS;
        }
        var extents = new ArrayList<Extent>();
        for (int at = 8; extents.size() < count; at += 16) {
            extents.add(new Extent(list.getLong(at), u32(list, at + 8)));
        }
        if (!extents.stream().allMatch(disk::contains)) {
            return Sense.OUT_OF_RANGE;
        }
        return extents.stream().allMatch(disk::discard) ? Work.OK : Sense.WRITE_ERROR;
    }
}
