package org.itapi.runtime;

import org.itapi.CompletionFields;
import org.itapi.DatagramAddress;
import org.itapi.DatagramEndpoint;
import org.itapi.Endpoint;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.spi.WorkOwner;
import org.jspecify.annotations.Nullable;

/** The fields of a completion. Enums are kept as numbers, because storing a reference runs the collector's barrier. */
@SuppressWarnings({"EnumOrdinal", "ReferenceEquality"})
abstract class CompletionData implements CompletionFields {
    private static final Status[] STATUSES = Status.values();

    private AbstractEndpoint.@Nullable Tag tag;
    private @Nullable DatagramAddress source;
    private long cookie;
    private long length;
    private long vendorCode;
    private int data;
    private int marks;
    private byte operation;
    private byte status;

    final void fill(AbstractEndpoint endpoint, Request request) {
        if (tag != endpoint.tag) {
            tag = endpoint.tag;
        }
        if (source != request.source) {
            source = request.source;
        }
        cookie = request.cookie;
        length = request.moved;
        vendorCode = request.vendorCode;
        data = request.data;
        marks = request.marks;
        operation = request.reportedAs;
        status = request.status;
    }

    final void copyTo(CompletionData copy) {
        copy.source = source;
        copy.cookie = cookie;
        copy.length = length;
        copy.vendorCode = vendorCode;
        copy.data = data;
        copy.marks = marks;
        copy.operation = operation;
        copy.status = status;
    }

    AbstractEndpoint owner() {
        AbstractEndpoint owner = tag == null ? null : tag.endpoint;
        if (owner == null) {
            throw Errors.of(
                    Status.INVALID_STATE, "A view is valid only until its handler returns. Keep a copy() instead.");
        }
        return owner;
    }

    final boolean isShared() {
        return (marks & Request.SHARED) != 0;
    }

    final boolean isQuiet() {
        return (marks & Request.QUIET) != 0;
    }

    @Override
    public final Operation operation() {
        return Request.OPERATIONS[operation];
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
        return STATUSES[status];
    }

    @Override
    public final boolean isSuccess() {
        return status == Request.SUCCESS;
    }

    @Override
    public final long vendorCode() {
        return vendorCode;
    }

    @Override
    public final Endpoint endpoint() {
        if (owner() instanceof RcEndpoint endpoint) {
            return endpoint;
        }
        throw Errors.of(Status.INVALID_STATE, "This completion is a datagram's. Use datagramEndpoint().");
    }

    @Override
    public final boolean isDatagram() {
        return owner() instanceof UdEndpoint;
    }

    @Override
    public final DatagramEndpoint datagramEndpoint() {
        if (owner() instanceof UdEndpoint endpoint) {
            return endpoint;
        }
        throw Errors.of(Status.INVALID_STATE, "This completion is not a datagram's. Use endpoint().");
    }

    @Override
    public final DatagramAddress source() {
        if (source == null || !isSuccess()) {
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
