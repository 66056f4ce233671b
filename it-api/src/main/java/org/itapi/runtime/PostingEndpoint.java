package org.itapi.runtime;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.FlushMode;
import org.itapi.HashAlgorithm;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/** The posts of a connected endpoint: each checks its arguments, and then fills one entry of the send ledger. */
abstract class PostingEndpoint extends AbstractEndpoint implements Endpoint {
    private static final PostFlags NOT_FOR_WRITE = NOT_FOR_SEND.with(PostFlags.SOLICITED);
    private static final PostFlags NOT_FOR_READ = NOT_FOR_WRITE.without(PostFlags.UNLINK_SINK);
    private static final PostFlags NOT_FOR_UNLINK = NOT_FOR_WRITE.without(PostFlags.UNLINK_FENCE);

    private final int readGather;
    private final boolean sinkNeedsRemoteWrite;

    PostingEndpoint(Pz zone, Completions forSends, Completions forReceives, EndpointOptions options) {
        super(zone, forSends, forReceives, options);
        readGather = Math.clamp(zone.features.limit(Limit.READ_GATHER), 1, Integer.MAX_VALUE);
        sinkNeedsRemoteWrite = zone.features.has(Capability.READ_SINK_NEEDS_REMOTE_WRITE);
    }

    /** Throws unless this endpoint has a capability. */
    abstract void require(Capability capability);

    abstract RcEndpoint self();

    @Override
    public final void postSend(LocalBuffer source, long cookie, PostFlags flags) {
        commit(sends, begin(Operation.SEND, source, cookie, flags, NOT_FOR_SEND), source);
    }

    @Override
    public final boolean tryPostSend(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags) {
        check(flags, NOT_FOR_SEND, Operation.SEND);
        Lmr memory = zone.check(region, offset, length, false);
        Request request = begin(sends, Operation.SEND, cookie, flags);
        return request != null && commit(sends, request, memory, offset, length);
    }

    @Override
    public final void postSendAndUnlink(LocalBuffer source, RemoteBuffer unlink, long cookie, PostFlags flags) {
        require(Capability.REMOTE_UNLINK);
        int key = unlink.key();
        Request request = begin(Operation.SEND, source, cookie, flags, NOT_FOR_SEND);
        request.key = key;
        request.marks |= Request.WITH_UNLINK;
        commit(sends, request, source);
    }

    @Override
    public final void postWrite(LocalBuffer source, RemoteBuffer target, long cookie, PostFlags flags) {
        commit(sends, beginRemote(Operation.WRITE, source, target, cookie, flags, NOT_FOR_WRITE), source);
    }

    @Override
    public final void postWriteWithImmediate(
            LocalBuffer source, RemoteBuffer target, int immediate, long cookie, PostFlags flags) {
        require(Capability.IMMEDIATE_DATA);
        commit(
                sends,
                carry(beginRemote(Operation.WRITE, source, target, cookie, flags, NOT_FOR_SEND), immediate),
                source);
    }

    @Override
    public final boolean tryPostWrite(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer target,
            long targetOffset,
            long cookie,
            PostFlags flags) {
        Lmr memory = zone.check(region, offset, length, false);
        Request request = tryBeginRemote(Operation.WRITE, target, targetOffset, length, cookie, flags, NOT_FOR_WRITE);
        return request != null && commit(sends, request, memory, offset, length);
    }

    @Override
    public final boolean tryPostWriteWithImmediate(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer target,
            long targetOffset,
            int immediate,
            long cookie,
            PostFlags flags) {
        require(Capability.IMMEDIATE_DATA);
        Lmr memory = zone.check(region, offset, length, false);
        Request request = tryBeginRemote(Operation.WRITE, target, targetOffset, length, cookie, flags, NOT_FOR_SEND);
        return request != null && commit(sends, carry(request, immediate), memory, offset, length);
    }

    @Override
    public final void postRead(LocalBuffer sink, RemoteBuffer source, long cookie, PostFlags flags) {
        if (flags.has(PostFlags.UNLINK_SINK)) {
            if (sink.sliceCount() != 1) {
                throw Errors.of(
                        Status.INVALID_ARGUMENT,
                        "UNLINK_SINK needs a sink of one slice, but this has %d. Use one.",
                        sink.sliceCount());
            }
            readAndUnlink(sink, Errors.own(Lmr.class, sink.region(0)).links(), source, cookie, flags);
        } else {
            commit(sends, beginRemote(Operation.READ, sink, source, cookie, flags, NOT_FOR_READ), sink);
        }
    }

    @Override
    public final void postRead(
            RemoteMemoryRegion sink, long offset, RemoteBuffer source, long cookie, PostFlags flags) {
        Links links = window(sink).links;
        Binding binding = links.currentOn(self());
        if (!binding.options.access().contains(Access.REMOTE_WRITE)) {
            throw Errors.of(
                    Status.ACCESS_VIOLATION,
                    "A Read fills its window as a Write would. Link the window with REMOTE_WRITE.");
        }
        LocalBuffer memory = binding.buffer.slice(offset, source.length());
        if (flags.has(PostFlags.UNLINK_SINK)) {
            readAndUnlink(memory, links, source, cookie, flags);
        } else {
            postRead(memory, source, cookie, flags);
        }
    }

    @Override
    public final boolean tryPostRead(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer source,
            long sourceOffset,
            long cookie,
            PostFlags flags) {
        Lmr memory = zone.check(region, offset, length, true);
        checkSink(memory);
        Request request = tryBeginRemote(Operation.READ, source, sourceOffset, length, cookie, flags, NOT_FOR_READ);
        if (request != null && flags.has(PostFlags.UNLINK_SINK)) {
            request.add(memory, offset, length);
            submitWithUnlink(request, memory::links);
            return true;
        }
        return request != null && commit(sends, request, memory, offset, length);
    }

    private void readAndUnlink(LocalBuffer sink, Links links, RemoteBuffer source, long cookie, PostFlags flags) {
        Request read = beginRemote(Operation.READ, sink, source, cookie, flags, NOT_FOR_READ);
        read.add(sink);
        submitWithUnlink(read, () -> links);
    }

    /** Follows a Read with a fenced unlink, which completes in its name. */
    private void submitWithUnlink(Request read, Supplier<Links> links) {
        submitLink(2, () -> {
            Request unlink = sends.claimSecond(
                    Operation.UNLINK, read.cookie, read.flags().with(PostFlags.UNLINK_FENCE));
            unlink.reportedAs = read.reportedAs;
            unlink.moved = read.moved;
            read.marks |= Request.HIDDEN;
            return bind(unlink, links.get().unlink(self()));
        });
    }

    @Override
    public final void postFetchAdd(LocalBuffer result, RemoteBuffer target, long addend, long cookie, PostFlags flags) {
        Request request = beginAtomic(Operation.FETCH_ADD, result, target, cookie, flags);
        commit(sends, operands(request, addend, 0), result);
    }

    @Override
    public final void postCompareSwap(
            LocalBuffer result, RemoteBuffer target, long expected, long desired, long cookie, PostFlags flags) {
        Request request = beginAtomic(Operation.COMPARE_SWAP, result, target, cookie, flags);
        commit(sends, operands(request, desired, expected), result);
    }

    @Override
    public final boolean tryPostFetchAdd(
            LocalMemoryRegion region,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long addend,
            long cookie,
            PostFlags flags) {
        return tryAtomic(Operation.FETCH_ADD, region, offset, target, targetOffset, addend, 0, cookie, flags);
    }

    @Override
    public final boolean tryPostCompareSwap(
            LocalMemoryRegion region,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long expected,
            long desired,
            long cookie,
            PostFlags flags) {
        return tryAtomic(
                Operation.COMPARE_SWAP, region, offset, target, targetOffset, desired, expected, cookie, flags);
    }

    private Request beginAtomic(
            Operation operation, LocalBuffer result, RemoteBuffer target, long cookie, PostFlags flags) {
        require(Capability.ATOMICS);
        if (result.sliceCount() != 1 || result.length() != Long.BYTES) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "An atomic's result is 8 bytes in one slice, but the buffer has %d in %d. Slice it to 8.",
                    result.length(),
                    result.sliceCount());
        }
        checkAligned(target, 0);
        return beginRemote(operation, result, target, cookie, flags, NOT_FOR_WRITE);
    }

    private boolean tryAtomic(
            Operation operation,
            LocalMemoryRegion region,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long operand,
            long expected,
            long cookie,
            PostFlags flags) {
        require(Capability.ATOMICS);
        Lmr memory = zone.check(region, offset, Long.BYTES, true);
        checkAligned(target, targetOffset);
        Request request = tryBeginRemote(operation, target, targetOffset, Long.BYTES, cookie, flags, NOT_FOR_WRITE);
        return request != null && commit(sends, operands(request, operand, expected), memory, offset, Long.BYTES);
    }

    @Override
    public final RemoteBuffer postLink(
            RemoteMemoryRegion window, LocalBuffer memory, MemoryOptions options, long cookie, PostFlags flags) {
        Rmr rmr = window(window);
        if (memory.sliceCount() != 1 || memory.length() == 0) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "A window covers one slice of 1 byte or more, but the buffer has %d bytes in %d. Give one slice.",
                    memory.length(),
                    memory.sliceCount());
        }
        Lmr region = zone.check(memory.region(0), memory.offset(0), 0, false);
        if (region.isLinkable()) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "A window cannot be linked to a linkable region. Use a registered or allocated one.");
        }
        if (options.zeroBased()) {
            require(Capability.ZERO_BASED_WINDOWS);
            if (rmr.scope() != RemoteMemoryRegion.Scope.NARROW) {
                throw Errors.of(
                        Status.UNSUPPORTED,
                        "Only a narrow window can be zero-based. Use a narrow one, or absolute addresses.");
            }
        }
        MemorySegment segment = memory.segment();
        zone.features.check(options, region.options().readOnly() ? segment.asReadOnly() : segment);
        return link(rmr.links, segment, memory, options, cookie, flags);
    }

    @Override
    public final RemoteBuffer postLink(
            LocalMemoryRegion region, MemorySegment memory, MemoryOptions options, long cookie, PostFlags flags) {
        Links links = linksOf(region);
        zone.checkForeign(memory);
        zone.features.requireIf(options.zeroBased(), Capability.ZERO_BASED_REGIONS);
        zone.features.check(options, memory);
        return link(links, memory, LocalBuffer.EMPTY, options, cookie, flags);
    }

    private RemoteBuffer link(
            Links links,
            MemorySegment memory,
            LocalBuffer buffer,
            MemoryOptions options,
            long cookie,
            PostFlags flags) {
        check(flags, NOT_FOR_WRITE, Operation.LINK);
        Request request = beginOrThrow(sends, Operation.LINK, cookie, flags);
        return submitLink(1, () -> {
                    request.add(buffer);
                    request.moved = 0;
                    return bind(request, links.link(self(), memory, buffer, options));
                })
                .remoteBuffer();
    }

    @Override
    public final void postUnlink(RemoteMemoryRegion window, long cookie, PostFlags flags) {
        unlink(window(window).links, cookie, flags);
    }

    @Override
    public final void postUnlink(LocalMemoryRegion region, long cookie, PostFlags flags) {
        unlink(linksOf(region), cookie, flags);
    }

    private void unlink(Links links, long cookie, PostFlags flags) {
        check(flags, NOT_FOR_UNLINK, Operation.UNLINK);
        Request request = beginOrThrow(sends, Operation.UNLINK, cookie, flags);
        submitLink(1, () -> bind(request, links.unlink(self())));
    }

    /** Changes a link's state only once there is room, and gives the room back if that change is refused. */
    private Binding submitLink(int entries, Supplier<Binding> change) {
        try {
            Binding binding;
            try {
                binding = change.get();
            } catch (RuntimeException e) {
                sends.cancel();
                throw e;
            }
            sends.submit(entries);
            return binding;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public final void postFlush(RemoteBuffer range, FlushMode mode, long cookie, PostFlags flags) {
        require(Capability.FLUSH);
        int marks = mode.equals(FlushMode.DURABLE) ? Request.DURABLE : 0;
        Request request = beginPlacement(Operation.FLUSH, LocalBuffer.EMPTY, range, cookie, flags);
        request.marks |= marks;
        commit(sends, request, LocalBuffer.EMPTY);
    }

    @Override
    public final void postAtomicWrite(RemoteBuffer target, long value, long cookie, PostFlags flags) {
        require(Capability.ATOMIC_WRITE);
        checkAligned(target, 0);
        Request request = beginPlacement(Operation.ATOMIC_WRITE, LocalBuffer.EMPTY, target, cookie, flags);
        request.remoteLength = Long.BYTES;
        request.moved = Long.BYTES;
        commit(sends, operands(request, value, 0), LocalBuffer.EMPTY);
    }

    @Override
    public final void postVerifyCompute(LocalBuffer hash, RemoteBuffer range, long cookie, PostFlags flags) {
        verify(Operation.VERIFY_COMPUTE, hash, range, cookie, flags);
    }

    @Override
    public final void postVerifyCheck(LocalBuffer hash, RemoteBuffer range, long cookie, PostFlags flags) {
        verify(Operation.VERIFY_CHECK, hash, range, cookie, flags);
    }

    private void verify(Operation operation, LocalBuffer hash, RemoteBuffer range, long cookie, PostFlags flags) {
        require(Capability.VERIFY);
        if (Arrays.stream(HashAlgorithm.values()).noneMatch(algorithm -> algorithm.length() == hash.length())) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "The hash buffer has %d bytes. Give 4 for CRC32C, or 32 for SHA-256.",
                    hash.length());
        }
        commit(sends, beginPlacement(operation, hash, range, cookie, flags), hash);
    }

    private Request beginPlacement(
            Operation operation, LocalBuffer local, RemoteBuffer range, long cookie, PostFlags flags) {
        long length = range.length();
        Request request = begin(operation, local, cookie, flags, NOT_FOR_WRITE);
        request.aim(range, 0, length);
        return request;
    }

    private Request beginRemote(
            Operation operation,
            LocalBuffer local,
            RemoteBuffer remote,
            long cookie,
            PostFlags flags,
            PostFlags forbidden) {
        Ranges.check("remote buffer", 0, local.length(), remote.length());
        Request request = begin(operation, local, cookie, flags, forbidden);
        request.aim(remote, 0, local.length());
        return request;
    }

    private @Nullable Request tryBeginRemote(
            Operation operation,
            RemoteBuffer remote,
            long offset,
            long length,
            long cookie,
            PostFlags flags,
            PostFlags forbidden) {
        check(flags, forbidden, operation);
        Ranges.check("remote buffer", offset, length, remote.length());
        Request request = begin(sends, operation, cookie, flags);
        if (request != null) {
            request.aim(remote, offset, length);
        }
        return request;
    }

    private Request begin(Operation operation, LocalBuffer local, long cookie, PostFlags flags, PostFlags forbidden) {
        requireOpen();
        check(flags, forbidden, operation);
        boolean read = operation == Operation.READ;
        boolean sink =
                operation != Operation.SEND && operation != Operation.WRITE && operation != Operation.VERIFY_CHECK;
        zone.check(local, read ? Math.min(readGather, options.gather()) : options.gather(), sink);
        for (int i = 0; read && i < local.sliceCount(); i++) {
            checkSink(local.region(i));
        }
        return beginOrThrow(sends, operation, cookie, flags);
    }

    private void checkSink(LocalMemoryRegion sink) {
        if (sinkNeedsRemoteWrite && !sink.options().access().contains(Access.REMOTE_WRITE)) {
            throw Errors.of(
                    Status.UNSUITABLE_MEMORY,
                    "On this adapter a Read's sink needs REMOTE_WRITE. Register it with that right.");
        }
    }

    private Rmr window(RemoteMemoryRegion argument) {
        Rmr window = Errors.own(Rmr.class, argument);
        zone.requireMine(window, window.zone);
        return window;
    }

    private Links linksOf(LocalMemoryRegion argument) {
        require(Capability.LINKABLE_REGIONS);
        Lmr region = Errors.own(Lmr.class, argument);
        zone.requireMine(region, region.zone);
        return region.links();
    }

    private static void checkAligned(RemoteBuffer target, long offset) {
        Ranges.check("remote buffer", offset, Long.BYTES, target.length());
        if (((target.address() + offset) & 7) != 0) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "The target's address 0x%x is not a multiple of 8. Align it.",
                    target.address() + offset);
        }
    }

    private static Request carry(Request request, int immediate) {
        request.data = immediate;
        request.marks |= Request.WITH_IMMEDIATE;
        return request;
    }

    private static Request operands(Request request, long operand, long expected) {
        request.operand = operand;
        request.expected = expected;
        return request;
    }

    private static Binding bind(Request request, Binding binding) {
        request.binding = binding;
        request.key = binding.key;
        return binding;
    }
}
