package org.itapi.runtime.events;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Optional;
import org.itapi.CompletionFields;
import org.itapi.DatagramAddress;
import org.itapi.DatagramEndpoint;
import org.itapi.Endpoint;
import org.itapi.Failure;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.FieldHandles;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.WorkOwner;
import org.jspecify.annotations.Nullable;

/** The fields of a completion. Its source, cause, vendor code and status count only if its marks say so. */
@SuppressWarnings({"EnumOrdinal", "ReferenceEquality"})
abstract class CompletionData implements CompletionFields {
    private static final VarHandle MARKS = FieldHandles.of(MethodHandles.lookup(), "marks", int.class);
    private static final Status[] STATUSES = Status.values();

    private @Nullable CompletionSource tag;
    private @Nullable DatagramAddress source;
    private @Nullable Failure cause;
    private long cookie;
    private long length;
    private long vendorCode;
    private int data;
    private int marks;
    private byte status;

    final void fill(CompletionSource from, int newMarks, long newCookie, long newLength) {
        if (tag != from) {
            tag = from;
        }
        cookie = newCookie;
        length = newLength;
        marks = newMarks;
    }

    final void fill(CompletionSource from, WorkRecord record) {
        fill(from, record.marks, record.cookie, record.moved);
        data = record.data;
        if (record.has(WorkRecord.DETAILED)) {
            fillDetails(from, record);
        }
    }

    private void fillDetails(CompletionSource from, WorkRecord record) {
        source = record.source();
        vendorCode = record.vendorCode();
        status = (byte) record.status().ordinal();
        // Taken now, since the endpoint may be on another connection by the time that this is consumed.
        CompletionSource.Owner owner = from.owner();
        cause = owner == null ? null : owner.cause();
    }

    /** Gives a shared receive's place back to its queue, once: the consumer and a close may both try. */
    final void returnSharedPlace() {
        if (isShared() && ((int) MARKS.getAndBitwiseAnd(this, ~WorkRecord.SHARED) & WorkRecord.SHARED) != 0) {
            owner().sharedReceiveConsumed();
        }
    }

    final void copyTo(CompletionData copy) {
        copy.source = source;
        copy.cause = cause;
        copy.cookie = cookie;
        copy.length = length;
        copy.vendorCode = vendorCode;
        copy.data = data;
        copy.marks = marks;
        copy.status = status;
    }

    CompletionSource.Owner owner() {
        CompletionSource.Owner owner = tag == null ? null : tag.owner();
        if (owner == null) {
            throw Errors.of(
                    Status.INVALID_STATE, "A view is valid only until its handler returns. Keep a copy() instead.");
        }
        return owner;
    }

    final boolean isShared() {
        return (marks & WorkRecord.SHARED) != 0;
    }

    final boolean isQuiet() {
        return (marks & WorkRecord.QUIET) != 0;
    }

    @Override
    public final Operation operation() {
        return WorkRecord.reportedAs(marks);
    }

    @Override
    public final long cookie() {
        return cookie;
    }

    @Override
    public final long length() {
        return length;
    }

    @Override
    public final Status status() {
        return isSuccess() ? Status.SUCCESS : STATUSES[status];
    }

    @Override
    public final boolean isSuccess() {
        return (marks & WorkRecord.FAILED) == 0;
    }

    @Override
    public final Optional<Failure> cause() {
        return isSuccess() ? Optional.empty() : Optional.ofNullable(cause);
    }

    @Override
    public final long vendorCode() {
        return isSuccess() ? 0 : vendorCode;
    }

    @Override
    public final Endpoint endpoint() {
        if (owner().handle() instanceof Endpoint endpoint) {
            return endpoint;
        }
        throw Errors.of(Status.INVALID_STATE, "This completion is a datagram's. Use datagramEndpoint().");
    }

    @Override
    public final boolean isDatagram() {
        return owner().handle() instanceof DatagramEndpoint;
    }

    @Override
    public final DatagramEndpoint datagramEndpoint() {
        if (owner().handle() instanceof DatagramEndpoint endpoint) {
            return endpoint;
        }
        throw Errors.of(Status.INVALID_STATE, "This completion is not a datagram's. Use endpoint().");
    }

    @Override
    public final DatagramAddress source() {
        if (source == null || !isSuccess() || (marks & WorkRecord.DETAILED) == 0) {
            throw Errors.of(
                    Status.INVALID_STATE,
                    "Only a received datagram has a source. Check the operation and its status first.");
        }
        return source;
    }

    @Override
    public final boolean isSolicited() {
        return (marks & WorkOwner.SOLICITED) != 0;
    }

    @Override
    public final boolean hasImmediate() {
        return (marks & WorkOwner.IMMEDIATE) != 0;
    }

    @Override
    public final int immediate() {
        return hasImmediate() ? data : 0;
    }

    @Override
    public final boolean hasUnlinkedKey() {
        return (marks & WorkOwner.UNLINKED) != 0;
    }

    @Override
    public final int unlinkedKey() {
        return hasUnlinkedKey() ? data : 0;
    }

    @Override
    public final String toString() {
        return "Completion[%s, cookie %d, %s, %d bytes]".formatted(operation(), cookie, status(), length);
    }
}
