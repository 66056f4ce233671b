package org.itapi.runtime.ring;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.itapi.DatagramAddress;
import org.itapi.Handle;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.spi.Destination;
import org.itapi.spi.Linkable;
import org.itapi.spi.Region;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * One record of a {@link WorkRing}: a posted operation and, later, its outcome. It is reused, and its queue's lock guards
 * it. Each post overwrites the flat fields, and a rare part counts only while its mark is set, so that nothing of an
 * earlier operation shows.
 */
@SuppressWarnings({"EnumOrdinal", "ReferenceEquality"
}) // Storing a reference runs the collector's barrier, so look first.
public final class WorkRecord implements WorkRequest {
    // Marks. The lowest bits are the flags of WorkOwner.received.
    public static final int QUIET = 1 << 3;
    public static final int SILENT = 1 << 4;

    /** It holds a place in its dispatcher. */
    public static final int RESERVED = 1 << 5;

    /** A receive that came from a shared queue. */
    public static final int SHARED = 1 << 6;

    /** A provider has reported it by ID. */
    public static final int DONE = 1 << 7;

    /** It has left, and is done when the peer has answered. */
    public static final int AWAITS_ANSWER = 1 << 8;

    /** A Read that unlinks its sink. The next record does that, and completes in its name. */
    public static final int HIDDEN = 1 << 9;

    public static final int COMPLETES_READ = 1 << 10;
    public static final int WITH_IMMEDIATE = 1 << 11;
    public static final int WITH_UNLINK = 1 << 12;
    public static final int DURABLE = 1 << 13;
    public static final int FAILED = 1 << 14;

    // Marks for the rare parts.
    public static final int LINK = 1 << 15;
    public static final int OPERANDS = 1 << 16;
    private static final int GATHER = 1 << 17;
    private static final int ROUTE = 1 << 18;
    private static final int SOURCE = 1 << 19;
    private static final int VENDOR_CODE = 1 << 20;

    /** The marks whose completion has more than the flat fields. */
    public static final int DETAILED = FAILED | SOURCE;

    private static final int OPERATION_SHIFT = 24;

    /** The bits that hold the operation. */
    public static final int OPERATION = 0xf << OPERATION_SHIFT;

    private static final Operation[] OPERATIONS = Arrays.copyOf(Operation.values(), 16);
    private static final int RECEIVE_FLAGS = WorkOwner.SOLICITED | WorkOwner.IMMEDIATE | WorkOwner.UNLINKED;
    private static final Status[] STATUSES = Status.values();

    public long cookie;

    /** The length that the completion reports. */
    public long moved;

    public int marks;

    /** Immediate data on the way out; what arrived with a receive. */
    public int data;

    /** In a provider's private ring, the request that this record holds the place of. */
    public @Nullable WorkRequest standsFor;

    private long id;

    private PostFlags flags = PostFlags.NONE;
    private @Nullable MemoryView memory;
    private long offset;
    private long length;
    private int key;
    private long remoteAddress;
    private byte status;
    private @Nullable RareParts rare;

    public WorkRecord() {}

    /** Returns the marks that a post's flags call for. */
    public static int marksOf(PostFlags flags) {
        return (flags.has(PostFlags.QUIET) ? QUIET : 0) | (flags.has(PostFlags.UNSIGNALLED) ? SILENT : 0);
    }

    public static int markOf(Operation operation) {
        return operation.ordinal() << OPERATION_SHIFT;
    }

    /** Returns the operation that a completion with these marks names. */
    public static Operation reportedAs(int marks) {
        return (marks & COMPLETES_READ) != 0 ? Operation.READ : OPERATIONS[(marks & OPERATION) >>> OPERATION_SHIFT];
    }

    /** Begins an operation. Follow it with one of the methods that set the buffer. */
    public void start(long id, Operation operation, long cookie, PostFlags flags, int marks, int key, long address) {
        this.id = id;
        this.cookie = cookie;
        this.marks = marks | markOf(operation);
        this.key = key;
        remoteAddress = address;

        setFlags(flags);
    }

    public void setBuffer(MemoryView view, long offset, long length) {
        if (memory != view) {
            memory = view;
        }
        this.offset = offset;
        this.length = length;
        moved = length;
    }

    public void clearBuffer() {
        memory = null;
        length = 0;
        moved = 0;
    }

    /** Lengthens the buffer by a slice. */
    public void addSlice(MemoryView view, long sliceOffset, long sliceLength) {
        if (length == 0) {
            setBuffer(view, sliceOffset, sliceLength);
        } else if (sliceLength > 0) {
            RareParts parts = rare();
            if (!has(GATHER)) {
                parts.clearSlices();
                parts.addSlice(view(0), offset, length);
            }
            parts.addSlice(view, sliceOffset, sliceLength);
            marks |= GATHER;
            length += sliceLength;
            moved = length;
        }
    }

    /** Becomes a copy of a Send, Write or Read that a list has prepared. */
    public void copy(long newId, WorkRecord prepared, int moreMarks) {
        id = newId;
        cookie = prepared.cookie;
        marks = (prepared.marks & ~GATHER) | moreMarks;
        key = prepared.key;
        remoteAddress = prepared.remoteAddress;
        data = prepared.data;
        setFlags(prepared.flags);
        if (prepared.has(GATHER)) {
            clearBuffer();
            for (int i = 0; i < prepared.sliceCount(); i++) {
                addSlice(prepared.view(i), prepared.offset(i), prepared.sliceLength(i));
            }
        } else {
            setBuffer(prepared.view(0), prepared.offset, prepared.length);
        }
    }

    public void setFlags(PostFlags newFlags) {
        if (flags != newFlags) {
            flags = newFlags;
        }
    }

    public void setOperands(long operand, long expected, long remoteLength) {
        RareParts parts = rare();
        parts.operand = operand;
        parts.expected = expected;
        parts.remoteLength = remoteLength;
        marks |= OPERANDS;
    }

    /** Makes the rare parts now, so that nothing can fail between a link's change of state and {@link #setLink}. */
    public void prepareLink() {
        rare();
    }

    public void setLink(PostedLink link, int linkKey) {
        rare().link = link;
        key = linkKey;
        marks |= LINK;
    }

    public void setRoute(Handle route, Destination destination) {
        RareParts parts = rare();
        parts.route = route;
        parts.destination = destination;
        marks |= ROUTE;
    }

    public void setSource(DatagramAddress source) {
        rare().source = source;
        marks |= SOURCE;
    }

    /** Notes what a receive got, with the arguments of {@link WorkOwner#received}. */
    public void received(long size, int receiveFlags, int receiveData) {
        moved = size;
        marks |= receiveFlags & RECEIVE_FLAGS;
        data = receiveData;
    }

    /** Keeps the first failure. */
    public void fail(Status failure, long vendorCode) {
        if (!has(FAILED)) {
            status = (byte) (failure == Status.SUCCESS ? Status.PROVIDER_ERROR : failure).ordinal();
            moved = 0;
            marks = (marks & ~(RECEIVE_FLAGS | SOURCE)) | FAILED;
            if (vendorCode != 0) {
                rare().vendorCode = vendorCode;
                marks |= VENDOR_CODE;
            }
        }
    }

    /** Tells a link how its operation has ended, and lets go of it. */
    public void settleLink() {
        PostedLink link = link();
        rare().link = null;
        marks &= ~LINK;
        link.settle(operation() == Operation.LINK, !has(FAILED));
    }

    /** Returns the request that a transport should see here. */
    public WorkRequest request() {
        return standsFor != null ? standsFor : this;
    }

    /** Tells whether any of some marks is set. */
    public boolean has(int someMarks) {
        return (marks & someMarks) != 0;
    }

    /** Tells whether all that this record names is still open. A close waits for the lock that the caller holds. */
    public boolean isUsable() {
        if (!has(GATHER | LINK | ROUTE)) {
            return length == 0 || view(0).handle.isOpen();
        }
        for (int i = 0; i < sliceCount(); i++) {
            if (!view(i).handle.isOpen()) {
                return false;
            }
        }
        return (!has(LINK) || operation() == Operation.UNLINK || link().hasTarget())
                && (!has(ROUTE) || Objects.requireNonNull(rare().route).isOpen());
    }

    /**
     * Returns the address of a buffer that needs no further check until the endpoint's lock is released: one slice of
     * memory that the zone allocated and has not freed. For any other buffer it returns 0.
     */
    public long plainAddress() {
        MemoryView view = memory;
        long base = view == null || has(GATHER) ? 0 : view.address();
        return base == 0 ? 0 : base + offset;
    }

    public Status status() {
        return has(FAILED) ? STATUSES[status] : Status.SUCCESS;
    }

    public long vendorCode() {
        return has(VENDOR_CODE) ? rare().vendorCode : 0;
    }

    public @Nullable DatagramAddress source() {
        return has(SOURCE) ? rare().source : null;
    }

    public PostedLink link() {
        return Objects.requireNonNull(rare().link);
    }

    public MemoryView view(int slice) {
        return slice == 0 ? Objects.requireNonNull(memory) : rare().slice(slice).view;
    }

    public void setView(int slice, MemoryView view) {
        if (slice == 0) {
            memory = view;
        } else {
            rare().slice(slice).view = view;
        }
    }

    private RareParts rare() {
        RareParts parts = rare;
        if (parts == null) {
            parts = new RareParts();
            rare = parts;
        }
        return parts;
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public Operation operation() {
        return OPERATIONS[(marks & OPERATION) >>> OPERATION_SHIFT];
    }

    @Override
    public PostFlags flags() {
        return flags;
    }

    @Override
    public int sliceCount() {
        return has(GATHER) ? rare().sliceCount() : length == 0 ? 0 : 1;
    }

    @Override
    public Region region(int slice) {
        return view(slice).region;
    }

    @Override
    public int regionKey(int slice) {
        return view(slice).key;
    }

    @Override
    public long offset(int slice) {
        return slice == 0 ? offset : rare().slice(slice).offset;
    }

    @Override
    public long sliceLength(int slice) {
        return has(GATHER) ? rare().slice(slice).length : length;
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
        return has(OPERANDS) ? rare().remoteLength : length;
    }

    @Override
    public boolean hasImmediate() {
        return has(WITH_IMMEDIATE);
    }

    @Override
    public int immediate() {
        return hasImmediate() ? data : 0;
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
        return has(OPERANDS) ? rare().operand : 0;
    }

    @Override
    public long expected() {
        return has(OPERANDS) ? rare().expected : 0;
    }

    @Override
    public Linkable target() {
        return link().target();
    }

    @Override
    public MemoryOptions linkOptions() {
        return link().options();
    }

    @Override
    public MemorySegment linkMemory() {
        return link().memory();
    }

    @Override
    public Destination destination() {
        return Objects.requireNonNull(rare().destination);
    }
}
