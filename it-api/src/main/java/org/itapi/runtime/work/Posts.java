package org.itapi.runtime.work;

import static org.itapi.runtime.work.Poster.NOT_FOR_READ;
import static org.itapi.runtime.work.Poster.NOT_FOR_SEND;
import static org.itapi.runtime.work.Poster.NOT_FOR_WRITE;
import static org.itapi.runtime.work.Poster.checkFlags;

import java.util.Arrays;
import java.util.function.Consumer;
import org.itapi.Capability;
import org.itapi.FlushMode;
import org.itapi.HashAlgorithm;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.SendList;
import org.itapi.Status;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Ranges;
import org.itapi.runtime.ring.WorkRecord;

/** The operations of a connected endpoint that move data. Each checks what is particular to it, for the {@link Poster}. */
public final class Posts {
    private final EndpointQueues queues;
    private final EndpointRules rules;
    private final Poster poster;
    private final LinkPosts links;

    public Posts(EndpointQueues queues, Poster poster, LinkPosts links) {
        this.queues = queues;
        this.poster = poster;
        this.links = links;
        rules = queues.rules;
    }

    public SendList createList() {
        return new PreparedSends(queues, poster);
    }

    public void send(LocalBuffer source, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_SEND, Operation.SEND);
        poster.post(Operation.SEND, source, 0, 0, 0, 0, cookie, flags, null);
    }

    public boolean trySend(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_SEND, Operation.SEND);
        return poster.trySlice(Operation.SEND, region, offset, length, 0, 0, 0, 0, 0, cookie, flags);
    }

    public void sendAndUnlink(LocalBuffer source, int key, long cookie, PostFlags flags) {
        rules.require(Capability.REMOTE_UNLINK);
        checkFlags(flags, NOT_FOR_SEND, Operation.SEND);
        poster.post(Operation.SEND, source, key, 0, WorkRecord.WITH_UNLINK, 0, cookie, flags, null);
    }

    public boolean trySendAndUnlink(
            LocalMemoryRegion region, long offset, long length, int key, long cookie, PostFlags flags) {
        rules.require(Capability.REMOTE_UNLINK);
        checkFlags(flags, NOT_FOR_SEND, Operation.SEND);
        return poster.trySlice(
                Operation.SEND, region, offset, length, key, 0, WorkRecord.WITH_UNLINK, 0, 0, cookie, flags);
    }

    /** Posts a Write, whose immediate data counts only if {@code carries} says so. */
    public void write(
            LocalBuffer source, RemoteBuffer target, boolean carries, int immediate, long cookie, PostFlags flags) {
        int marks = checkWrite(carries, flags);
        long address = within(target, 0, source.length());
        poster.post(Operation.WRITE, source, target.key(), address, marks, immediate, cookie, flags, null);
    }

    public boolean tryWrite(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer target,
            long targetOffset,
            boolean carries,
            int immediate,
            long cookie,
            PostFlags flags) {
        int marks = checkWrite(carries, flags);
        long address = within(target, targetOffset, region, offset, length);
        return poster.trySlice(
                Operation.WRITE, region, offset, length, target.key(), address, marks, immediate, 0, cookie, flags);
    }

    private int checkWrite(boolean carries, PostFlags flags) {
        if (carries) {
            rules.require(Capability.IMMEDIATE_DATA);
        }
        checkFlags(flags, carries ? NOT_FOR_SEND : NOT_FOR_WRITE, Operation.WRITE);
        return carries ? WorkRecord.WITH_IMMEDIATE : 0;
    }

    public void read(LocalBuffer sink, RemoteBuffer source, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_READ, Operation.READ);
        long address = within(source, 0, sink.length());
        if (!flags.has(PostFlags.UNLINK_SINK)) {
            poster.post(Operation.READ, sink, source.key(), address, 0, 0, cookie, flags, null);
        } else if (!links.tryReadAndUnlinkRegion(sink, source, cookie, flags)) {
            throw queues.sends.full();
        }
    }

    public void read(RemoteMemoryRegion window, long offset, RemoteBuffer source, long cookie, PostFlags flags) {
        LocalBuffer sink = links.sinkOf(window).slice(offset, source.length());
        if (flags.has(PostFlags.UNLINK_SINK)) {
            checkFlags(flags, NOT_FOR_READ, Operation.READ);
            links.readAndUnlinkWindow(window, sink, source, cookie, flags);
        } else {
            read(sink, source, cookie, flags);
        }
    }

    public boolean tryRead(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer source,
            long sourceOffset,
            long cookie,
            PostFlags flags) {
        checkFlags(flags, NOT_FOR_READ, Operation.READ);
        long address = within(source, sourceOffset, region, offset, length);
        if (flags.has(PostFlags.UNLINK_SINK)) {
            return links.tryReadAndUnlinkRegion(
                    region.slice(offset, length), source.slice(sourceOffset, length), cookie, flags);
        }
        return poster.trySlice(Operation.READ, region, offset, length, source.key(), address, 0, 0, 0, cookie, flags);
    }

    public void atomic(
            Operation operation,
            LocalBuffer result,
            RemoteBuffer target,
            long operand,
            long expected,
            long cookie,
            PostFlags flags) {
        rules.require(Capability.ATOMICS);
        if (result.sliceCount() != 1 || result.length() != Long.BYTES) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "An atomic's result is 8 bytes in one slice, but the buffer has %d in %d. Slice it to 8.",
                    result.length(),
                    result.sliceCount());
        }
        if (!tryAtomic(operation, result.region(0), result.offset(0), target, 0, operand, expected, cookie, flags)) {
            throw queues.sends.full();
        }
    }

    public boolean tryAtomic(
            Operation operation,
            LocalMemoryRegion region,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long operand,
            long expected,
            long cookie,
            PostFlags flags) {
        rules.require(Capability.ATOMICS);
        checkFlags(flags, NOT_FOR_WRITE, operation);
        long address = aligned(target, targetOffset);
        int marks = WorkRecord.OPERANDS;
        return poster.trySlice(
                operation, region, offset, Long.BYTES, target.key(), address, marks, operand, expected, cookie, flags);
    }

    public void flush(RemoteBuffer range, FlushMode mode, long cookie, PostFlags flags) {
        rules.require(Capability.FLUSH);
        int marks = mode.equals(FlushMode.DURABLE) ? WorkRecord.DURABLE : 0;
        place(Operation.FLUSH, LocalBuffer.EMPTY, range, marks, cookie, flags);
    }

    public void atomicWrite(RemoteBuffer target, long value, long cookie, PostFlags flags) {
        rules.require(Capability.ATOMIC_WRITE);
        checkFlags(flags, NOT_FOR_WRITE, Operation.ATOMIC_WRITE);
        long address = aligned(target, 0);
        poster.post(Operation.ATOMIC_WRITE, LocalBuffer.EMPTY, target.key(), address, 0, 0, cookie, flags, record -> {
            record.setOperands(value, 0, Long.BYTES);
            record.moved = Long.BYTES;
        });
    }

    public void verify(Operation operation, LocalBuffer hash, RemoteBuffer range, long cookie, PostFlags flags) {
        rules.require(Capability.VERIFY);
        if (Arrays.stream(HashAlgorithm.values()).noneMatch(algorithm -> algorithm.length() == hash.length())) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "The hash buffer has %d bytes. Give 4 for CRC32C, or 32 for SHA-256.",
                    hash.length());
        }
        place(operation, hash, range, 0, cookie, flags);
    }

    private void place(
            Operation operation, LocalBuffer local, RemoteBuffer range, int marks, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_WRITE, operation);
        Consumer<WorkRecord> setLength = record -> record.setOperands(0, 0, range.length());
        poster.post(operation, local, range.key(), range.address(), marks, 0, cookie, flags, setLength);
    }

    /** Returns the address of a range, which must lie within a remote buffer. */
    private static long within(RemoteBuffer remote, long offset, long length) {
        Ranges.check("remote buffer", offset, length, remote.length());
        return remote.address() + offset;
    }

    /** As above, but if the local range is wrong too, the error names that one. */
    private long within(RemoteBuffer remote, long remoteOffset, LocalMemoryRegion region, long offset, long length) {
        if (!Ranges.fit(remoteOffset, length, remote.length())) {
            queues.memory.check(region, offset, length, false);
        }
        return within(remote, remoteOffset, length);
    }

    private static long aligned(RemoteBuffer target, long offset) {
        long address = within(target, offset, Long.BYTES);
        if ((address & 7) != 0) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT, "The target's address 0x%x is not a multiple of 8. Align it.", address);
        }
        return address;
    }
}
