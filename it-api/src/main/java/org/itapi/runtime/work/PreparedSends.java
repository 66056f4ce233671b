package org.itapi.runtime.work;

import static org.itapi.runtime.work.Poster.NOT_FOR_SEND;
import static org.itapi.runtime.work.Poster.NOT_FOR_WRITE;
import static org.itapi.runtime.work.Poster.checkFlags;

import java.util.Arrays;
import org.itapi.Capability;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.SendList;
import org.itapi.Status;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Ranges;
import org.itapi.runtime.ring.MemoryView;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.jspecify.annotations.Nullable;

/** A send list: checked records, which a post copies into the ring. Only what may have changed is checked again. */
final class PreparedSends implements SendList {
    private final EndpointQueues queues;
    private final Poster poster;
    private final WorkQueue sends;
    private WorkRecord[] records = {};
    private int size;
    private int signalled;

    /** The operations in the list, as the marks of {@link EndpointQueues#admitAll}. */
    private int operations;

    /** The one view that all slices are in, or null if there are several. */
    private @Nullable MemoryView onlyView;

    PreparedSends(EndpointQueues queues, Poster poster) {
        this.queues = queues;
        this.poster = poster;
        sends = queues.sends;
    }

    @Override
    public SendList send(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_SEND, Operation.SEND);
        add(Operation.SEND, region, offset, length, 0, 0, 0, cookie, flags);
        return this;
    }

    @Override
    public SendList sendAndUnlink(
            LocalMemoryRegion region, long offset, long length, int key, long cookie, PostFlags flags) {
        queues.rules.require(Capability.REMOTE_UNLINK);
        checkFlags(flags, NOT_FOR_SEND, Operation.SEND);
        add(Operation.SEND, region, offset, length, key, 0, WorkRecord.WITH_UNLINK, cookie, flags);
        return this;
    }

    @Override
    public SendList write(
            LocalMemoryRegion region, long offset, long length, int key, long address, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_WRITE, Operation.WRITE);
        add(Operation.WRITE, region, offset, length, key, address, 0, cookie, flags);
        return this;
    }

    @Override
    public SendList writeWithImmediate(
            LocalMemoryRegion region,
            long offset,
            long length,
            int key,
            long address,
            int immediate,
            long cookie,
            PostFlags flags) {
        queues.rules.require(Capability.IMMEDIATE_DATA);
        checkFlags(flags, NOT_FOR_SEND, Operation.WRITE);
        add(Operation.WRITE, region, offset, length, key, address, WorkRecord.WITH_IMMEDIATE, cookie, flags).data =
                immediate;
        return this;
    }

    @Override
    public SendList read(
            LocalMemoryRegion region, long offset, long length, int key, long address, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_WRITE, Operation.READ);
        add(Operation.READ, region, offset, length, key, address, 0, cookie, flags);
        return this;
    }

    private WorkRecord add(
            Operation operation,
            LocalMemoryRegion region,
            long offset,
            long length,
            int key,
            long address,
            int marks,
            long cookie,
            PostFlags flags) {
        MemoryView view = poster.check(operation, region, offset, length);
        Ranges.checkRemote(address, length);
        if (size == records.length) {
            grow();
        }
        if (size > 0) {
            records[size - 1].setFlags(records[size - 1].flags().with(PostFlags.MORE));
        }
        onlyView = size == 0 || view.equals(onlyView) ? view : null;
        operations |= EndpointQueues.bit(operation);
        WorkRecord record = records[size++];
        record.start(0, operation, cookie, flags, marks | WorkRecord.marksOf(flags), key, address);
        record.setBuffer(view, offset, length);
        signalled += record.has(WorkRecord.SILENT) ? 0 : 1;
        return record;
    }

    private void grow() {
        int depth = queues.options().sendDepth();
        if (size >= depth) {
            throw Errors.of(
                    Status.LIMIT_EXCEEDED,
                    "The list holds %d operations, which is the endpoint's send depth. Post it and clear it, or raise the depth.",
                    size);
        }
        WorkRecord[] larger = Arrays.copyOf(records, Math.min(depth, 2 * size + 1));
        Arrays.setAll(larger, i -> i < size ? records[i] : new WorkRecord());
        records = larger;
    }

    @Override
    public SendList gather(LocalMemoryRegion region, long offset, long length) {
        if (size == 0) {
            throw Errors.of(Status.INVALID_STATE, "The list is empty. Add an operation before its further slices.");
        }
        WorkRecord last = records[size - 1];
        Operation operation = last.operation();
        MemoryView view = poster.check(operation, region, offset, length);
        queues.memory.checkShape(last.sliceCount() + 1, last.length() + length, poster.gatherLimit(operation));
        Ranges.checkRemote(last.remoteAddress(), last.length() + length);
        last.addSlice(view, offset, length);
        onlyView = view.equals(onlyView) ? view : null;
        return this;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public SendList clear() {
        size = 0;
        signalled = 0;
        operations = 0;
        return this;
    }

    @Override
    public boolean tryPost() {
        if (size == 0) {
            return true;
        }
        int tries = 0;
        do {
            queues.lock.lock();
            try {
                if (commit()) {
                    return true;
                }
            } finally {
                queues.lock.unlock();
            }
        } while (Poster.mayRetry(sends, tries++));
        return false;
    }

    private boolean commit() {
        int count = size;
        queues.admitAll(operations);
        if (onlyView == null || onlyView.foreign || !onlyView.isCurrent()) {
            onlyView = null;
            for (int i = 0; i < count; i++) {
                checkAgain(records[i]);
            }
        }
        if (count == 1 && finishNow(records[0])) {
            return true;
        }
        if (sends.makeRoom(count)) {
            WorkRing ring = sends.ring;
            long first = ring.posted;
            for (int i = 0; i < count; i++) {
                WorkRecord prepared = records[i];
                ring.get(first + i).copy(first + i, prepared, sends.reservation(prepared.marks));
            }
        }
        if (!sends.reserve(count, signalled)) {
            return false;
        }
        sends.submit(count, records[count - 1].flags().has(PostFlags.MORE));
        return true;
    }

    private boolean finishNow(WorkRecord only) {
        return only.sliceCount() == 1
                && !only.has(WorkRecord.WITH_IMMEDIATE | WorkRecord.WITH_UNLINK)
                && sends.finishNow(
                        only.operation(),
                        only.view(0),
                        only.offset(0),
                        only.length(),
                        only.key(),
                        only.remoteAddress(),
                        only.cookie,
                        only.flags());
    }

    /** Looks up each slice whose region was closed, changed or linked anew since it was added. */
    private void checkAgain(WorkRecord prepared) {
        for (int i = 0; i < Math.max(1, prepared.sliceCount()); i++) {
            MemoryView old = prepared.view(i);
            if (old.foreign || !old.isCurrent()) {
                prepared.setView(
                        i, poster.check(prepared.operation(), old.handle, prepared.offset(i), prepared.sliceLength(i)));
            }
        }
    }

    @Override
    public String toString() {
        return "SendList[" + size() + " operations]";
    }
}
