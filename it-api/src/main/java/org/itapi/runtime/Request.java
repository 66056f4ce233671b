package org.itapi.runtime;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.itapi.DatagramAddress;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.spi.Destination;
import org.itapi.spi.Linkable;
import org.itapi.spi.Region;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** One entry of a ledger: a posted operation and, later, its outcome. Reused; its queue's lock guards it. */
@SuppressWarnings({"EnumOrdinal", "ReferenceEquality"
}) // See CompletionData: references are stored only when they change.
final class Request implements WorkRequest {
    static final Operation[] OPERATIONS = Operation.values();
    static final byte SUCCESS = (byte) Status.SUCCESS.ordinal();

    // Marks, beside the flags of WorkOwner.received.
    static final int SHARED = 1 << 8;
    static final int QUIET = 1 << 9;
    static final int DONE = 1 << 10;
    /** The first half of an operation that takes two entries. The second reports for both. */
    static final int HIDDEN = 1 << 11;

    static final int WITH_IMMEDIATE = 1 << 12;
    static final int WITH_UNLINK = 1 << 13;
    static final int DURABLE = 1 << 14;
    static final int SILENT = 1 << 15;

    private static final Status[] STATUSES = Status.values();

    /** A slice after the first, which is kept in this object to spare most requests a cache miss. */
    private static final class Slice {
        @Nullable
        Lmr memory;

        @Nullable
        Region region;

        int key;
        long offset;
        long length;
    }

    long id;
    long cookie;
    long moved;
    long vendorCode;
    int marks;
    /** Immediate data on the way out; what arrived with a receive. */
    int data;

    byte reportedAs;
    byte status;
    int key;
    long remoteAddress;
    long remoteLength;
    long operand;
    long expected;

    @Nullable
    Binding binding;

    @Nullable
    Route route;

    @Nullable
    DatagramAddress source;

    private byte operation;
    private PostFlags flags = PostFlags.NONE;
    private long length;
    private int count;
    private @Nullable Lmr firstMemory;
    private @Nullable Region firstRegion;
    private int firstKey;
    private long firstOffset;
    private long firstLength;
    private Slice @Nullable [] more;

    void start(long id, Operation operation, long cookie, PostFlags flags) {
        this.id = id;
        this.operation = (byte) operation.ordinal();
        this.reportedAs = this.operation;
        this.cookie = cookie;
        if (this.flags != flags) {
            this.flags = flags;
        }
        marks = (flags.has(PostFlags.QUIET) ? QUIET : 0) | (flags.has(PostFlags.UNSIGNALLED) ? SILENT : 0);
        status = SUCCESS;
        vendorCode = 0;
        length = 0;
        moved = 0;
        count = 0;
    }

    void add(Lmr memory, long offset, long size) {
        if (size == 0) {
            return;
        }
        Lmr.View view = memory.lastView();
        Region region = view.region();
        if (count == 0) {
            if (firstMemory != memory || firstRegion != region) {
                firstMemory = memory;
                firstRegion = region;
            }
            firstKey = view.key();
            firstOffset = offset;
            firstLength = size;
        } else {
            Slice slice = extra(count - 1);
            slice.memory = memory;
            slice.region = region;
            slice.key = view.key();
            slice.offset = offset;
            slice.length = size;
        }
        length += size;
        moved = length;
        count++;
    }

    void add(LocalBuffer buffer) {
        for (int i = 0; i < buffer.sliceCount(); i++) {
            add((Lmr) buffer.region(i), buffer.offset(i), buffer.sliceLength(i));
        }
    }

    void aim(RemoteBuffer target, long offset, long size) {
        key = target.key();
        remoteAddress = target.address() + offset;
        remoteLength = size;
    }

    /** Tells whether all that this request names is still open. A close waits for the lock that the caller holds. */
    boolean isUsable() {
        if (count > 0 && !Objects.requireNonNull(firstMemory).isOpen()) {
            return false;
        }
        for (int i = 1; i < count; i++) {
            if (!Objects.requireNonNull(slice(i).memory).isOpen()) {
                return false;
            }
        }
        return (binding == null || operation() == Operation.UNLINK || binding.hasTarget())
                && (route == null || route.isOpen());
    }

    boolean has(int mark) {
        return (marks & mark) != 0;
    }

    void received(long size, int receiveFlags, int receiveData) {
        moved = size;
        marks |= DONE | (receiveFlags & (WorkOwner.SOLICITED | WorkOwner.IMMEDIATE | WorkOwner.UNLINKED));
        data = receiveData;
    }

    /** Keeps the first failure. */
    void fail(Status failure, long code) {
        if (status == SUCCESS) {
            status = (byte) (failure == Status.SUCCESS ? Status.PROVIDER_ERROR : failure).ordinal();
            vendorCode = code;
            moved = 0;
            marks &= ~(WorkOwner.SOLICITED | WorkOwner.IMMEDIATE | WorkOwner.UNLINKED);
        }
    }

    Status outcome() {
        return STATUSES[status];
    }

    private Slice slice(int index) {
        return Objects.requireNonNull(more)[index - 1];
    }

    private Slice extra(int index) {
        Slice[] slices = more == null ? new Slice[0] : more;
        if (index == slices.length) {
            slices = Arrays.copyOf(slices, index + 1);
            slices[index] = new Slice();
            more = slices;
        }
        return slices[index];
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public Operation operation() {
        return OPERATIONS[operation];
    }

    @Override
    public PostFlags flags() {
        return flags;
    }

    @Override
    public int sliceCount() {
        return count;
    }

    @Override
    public Region region(int slice) {
        return Objects.requireNonNull(slice == 0 ? firstRegion : slice(slice).region);
    }

    @Override
    public int regionKey(int slice) {
        return slice == 0 ? firstKey : slice(slice).key;
    }

    @Override
    public long offset(int slice) {
        return slice == 0 ? firstOffset : slice(slice).offset;
    }

    @Override
    public long sliceLength(int slice) {
        return slice == 0 ? firstLength : slice(slice).length;
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public int key() {
        return key;
    }

    @Override
    public long remoteAddress() {
        return remoteAddress;
    }

    @Override
    public long remoteLength() {
        return remoteLength;
    }

    @Override
    public boolean hasImmediate() {
        return has(WITH_IMMEDIATE);
    }

    @Override
    public int immediate() {
        return data;
    }

    @Override
    public boolean unlinksRemoteKey() {
        return has(WITH_UNLINK);
    }

    @Override
    public boolean isDurable() {
        return has(DURABLE);
    }

    @Override
    public long operand() {
        return operand;
    }

    @Override
    public long expected() {
        return expected;
    }

    @Override
    public Linkable target() {
        return Objects.requireNonNull(binding).target;
    }

    @Override
    public MemoryOptions linkOptions() {
        return Objects.requireNonNull(binding).options;
    }

    @Override
    public MemorySegment linkMemory() {
        return Objects.requireNonNull(binding).memory;
    }

    @Override
    public Destination destination() {
        return Objects.requireNonNull(route).destination;
    }
}
