package org.itapi.kit;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.itapi.Status;
import org.itapi.runtime.jvm.GuardedMemory;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.WorkRequest;

/** Moves bytes between a request's local slices and other memory. Call it under the endpoint's lock. */
public final class Slices {
    private Slices() {}

    /** Returns the grant of a slice's whole region, or throws a {@link Fault} if the region is closed or unlinked. */
    public static Grant grant(WorkRequest request, int slice) {
        Grant grant = ((SoftRegion) request.region(slice)).grant;
        if (grant == null || (grant.link != null && grant.key != request.regionKey(slice))) {
            throw regionGone(request);
        }
        return grant;
    }

    /** Returns the memory of a slice's whole region, as for {@link #grant}. */
    public static MemorySegment memory(WorkRequest request, int slice) {
        return grant(request, slice).memory;
    }

    /** Copies {@code length} bytes, from position {@code from} of the request's buffer, to a target. */
    public static void gather(WorkRequest request, long from, MemorySegment target, long targetOffset, long length) {
        try {
            if (request.sliceCount() == 1) {
                copy(request, memory(request, 0), request.offset(0) + from, target, targetOffset, length);
            } else {
                walk(request, from, target, targetOffset, length, true);
            }
        } catch (IllegalStateException | IndexOutOfBoundsException | InternalError e) {
            throw Fault.memoryGone(e).blame(request);
        }
    }

    /** Copies {@code length} bytes from a source to position {@code to} of the request's buffer, which they must fit. */
    public static void scatter(WorkRequest request, long to, MemorySegment source, long sourceOffset, long length) {
        if (to < 0 || length > request.length() - to) {
            throw tooLong(request, to + length);
        }
        try {
            if (request.sliceCount() == 1) {
                copy(request, source, sourceOffset, memory(request, 0), request.offset(0) + to, length);
            } else {
                walk(request, to, source, sourceOffset, length, false);
            }
        } catch (IllegalStateException | IndexOutOfBoundsException | IllegalArgumentException | InternalError e) {
            throw Fault.memoryGone(e).blame(request);
        }
    }

    /** Stores an atomic operation's result, in this host's byte order. */
    public static void putResult(WorkRequest request, long value) {
        try {
            memory(request, 0).set(ValueLayout.JAVA_LONG_UNALIGNED, request.offset(0), value);
            GuardedMemory.throwIfFaulted();
        } catch (IllegalStateException | IndexOutOfBoundsException | IllegalArgumentException | InternalError e) {
            throw Fault.memoryGone(e).blame(request);
        }
    }

    /** Describes a message that does not fit its receive. */
    public static Fault tooLong(WorkRequest request, long length) {
        return new Fault(
                        Fault.Reason.TOO_LONG,
                        "A message of at least %d bytes met a receive of %d. Post longer receives, or send less."
                                .formatted(length, request.length()))
                .blame(request);
    }

    private static void copy(
            WorkRequest request, MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long length) {
        // What the zone allocated has no file behind it.
        if (request instanceof WorkRecord record && record.plainAddress() != 0) {
            MemorySegment.copy(from, fromOffset, to, toOffset, length);
        } else {
            GuardedMemory.copy(from, fromOffset, to, toOffset, length);
        }
    }

    private static void walk(
            WorkRequest request, long position, MemorySegment other, long otherOffset, long length, boolean out) {
        long skip = position;
        long done = 0;
        for (int slice = 0; done < length; slice++) {
            long count = Math.min(request.sliceLength(slice) - skip, length - done);
            if (count > 0) {
                long offset = request.offset(slice) + skip;
                if (out) {
                    GuardedMemory.copy(memory(request, slice), offset, other, otherOffset + done, count);
                } else {
                    GuardedMemory.copy(other, otherOffset + done, memory(request, slice), offset, count);
                }
                done += count;
            }
            skip = Math.max(0, skip - request.sliceLength(slice));
        }
    }

    private static Fault regionGone(WorkRequest request) {
        return new Fault(
                        Status.LOCAL_ACCESS,
                        "The region of a posted %s was closed or unlinked. Keep it until the operation completes."
                                .formatted(request.operation()))
                .blame(request);
    }
}
