package org.itapi.storage.nvme;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.itapi.storage.engine.Fields.padded;
import static org.itapi.storage.engine.Fields.u16;
import static org.itapi.storage.engine.Fields.u32;
import static org.itapi.storage.engine.Fields.u8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.concurrent.atomic.LongAdder;
import org.itapi.storage.engine.Disk;
import org.itapi.storage.engine.Disk.Extent;
import org.itapi.storage.engine.Limits;
import org.itapi.storage.engine.Work;
import org.jspecify.annotations.Nullable;

/** Namespace 1, the only one: turns I/O commands into {@link Work}, and counts them. Any thread may use it. */
final class Namespace {
    static final int ID = 1;
    private static final int ALL = -1;

    private static final int FLUSH = 0x00;
    private static final int WRITE = 0x01;
    private static final int READ = 0x02;
    private static final int DATASET_MANAGEMENT = 0x09;
    private static final int FUA = 1 << 30;
    private static final int DEALLOCATE = 4;

    private static final int ERROR_LOG = 1;
    private static final int HEALTH_LOG = 2;
    private static final int FIRMWARE_LOG = 3;

    /** What has been done in one direction since the target started. */
    private record Totals(LongAdder commands, LongAdder blocks) {
        long thousandsOfBlocks() {
            return Math.ceilDiv(blocks.sum(), 1000);
        }
    }

    final Disk disk;
    private final Totals reads = new Totals(new LongAdder(), new LongAdder());
    private final Totals writes = new Totals(new LongAdder(), new LongAdder());
    private final LongAdder failures = new LongAdder();

    Namespace(Disk disk) {
        this.disk = disk;
    }

    Work plan(Capsule capsule) {
        int opcode = capsule.opcode();
        if (opcode > READ && opcode != DATASET_MANAGEMENT) {
            return Work.result(NvmeStatus.INVALID_OPCODE);
        } else if (capsule.namespace() != ID && (opcode != FLUSH || capsule.namespace() != ALL)) {
            return Work.result(NvmeStatus.INVALID_NAMESPACE);
        } else if (opcode == FLUSH) {
            return Work.flush(disk, NvmeStatus.WRITE_FAULT);
        } else if (opcode != READ && disk.isReadOnly()) {
            return Work.result(NvmeStatus.WRITE_PROTECTED);
        }
        return opcode == DATASET_MANAGEMENT ? manage(capsule) : transfer(capsule, opcode == WRITE);
    }

    private Work transfer(Capsule capsule, boolean write) {
        var extent = new Extent(capsule.bytes.getLong(40), u16(capsule.bytes, 48) + 1L);
        int length = (int) extent.count() * Disk.BLOCK;
        boolean forced = (capsule.word(12) & FUA) != 0;
        if (!disk.contains(extent)) {
            return Work.result(NvmeStatus.OUT_OF_RANGE);
        } else if (length > Limits.TRANSFER) {
            return Work.result(NvmeStatus.INVALID_FIELD);
        }
        return write
                ? Work.write(disk, extent.block(), length, forced, NvmeStatus.WRITE_FAULT)
                : Work.read(disk, extent.block(), length, forced, NvmeStatus.READ_ERROR);
    }

    /** Notes the end of an I/O command, for the health log. */
    void count(Capsule capsule, int length, int result) {
        if (result == NvmeStatus.READ_ERROR || result == NvmeStatus.WRITE_FAULT) {
            failures.increment();
        } else if (result == Work.OK && (capsule.opcode() == READ || capsule.opcode() == WRITE)) {
            Totals totals = capsule.opcode() == READ ? reads : writes;
            totals.commands.increment();
            totals.blocks.add(length / Disk.BLOCK);
        }
    }

    private Work manage(Capsule capsule) {
        // The other attributes are hints.
        if ((capsule.word(11) & DEALLOCATE) == 0) {
            return Work.result(Work.OK);
        }
        return new Work(
                Work.Direction.OUT,
                16 * (u8(capsule.bytes, 40) + 1),
                Work.Effect.CHANGES_BLOCKS,
                list -> discard(ByteBuffer.wrap(list.toArray(JAVA_BYTE)).order(ByteOrder.LITTLE_ENDIAN)));
    }

    private int discard(ByteBuffer list) {
        var extents = new ArrayList<Extent>();
        for (int at = 0; at < list.capacity(); at += 16) {
            extents.add(new Extent(list.getLong(at + 8), u32(list, at + 4)));
        }
        if (!extents.stream().allMatch(disk::contains)) {
            return NvmeStatus.OUT_OF_RANGE;
        }
        return extents.stream().allMatch(disk::discard) ? Work.OK : NvmeStatus.WRITE_FAULT;
    }

    /** Returns one of the three logs that every controller must have. Errors are counted, but leave no entries. */
    byte @Nullable [] log(int page) {
        return switch (page) {
            case ERROR_LOG -> new byte[64];
            case HEALTH_LOG ->
                Capsule.structure(512)
                        .put(3, (byte) 100) // The spare capacity, in percent
                        .putLong(32, reads.thousandsOfBlocks())
                        .putLong(48, writes.thousandsOfBlocks())
                        .putLong(64, reads.commands.sum())
                        .putLong(80, writes.commands.sum())
                        .putLong(160, failures.sum())
                        .array();
            case FIRMWARE_LOG ->
                Capsule.structure(512)
                        .put(0, (byte) 1)
                        .put(8, padded(Identity.FIRMWARE, 8))
                        .array();
            default -> null;
        };
    }
}
