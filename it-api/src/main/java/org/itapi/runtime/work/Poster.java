package org.itapi.runtime.work;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.function.Consumer;
import org.itapi.Access;
import org.itapi.AddressHandle;
import org.itapi.Capability;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.memory.DatagramRoute;
import org.itapi.runtime.memory.ZoneMemory;
import org.itapi.runtime.ring.MemoryView;
import org.itapi.runtime.ring.SeparateCalls;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * Puts operations into an endpoint's queues. Each post takes the lock once, checks its memory, fills a draft record and
 * commits it, so one that throws or finds no room has changed nothing. One that finds no room does the provider's work and
 * tries again, because silent operations free their room only when somebody looks.
 */
public final class Poster {
    static final PostFlags NOT_FOR_SEND = PostFlags.UNLINK_FENCE.with(PostFlags.UNLINK_SINK);
    static final PostFlags NOT_FOR_WRITE = NOT_FOR_SEND.with(PostFlags.SOLICITED);
    static final PostFlags NOT_FOR_READ = NOT_FOR_WRITE.without(PostFlags.UNLINK_SINK);
    private static final PostFlags NOT_FOR_DATAGRAM = NOT_FOR_SEND.with(PostFlags.READ_FENCE);
    private static final PostFlags NOT_FOR_RECEIVE =
            NOT_FOR_WRITE.with(PostFlags.UNSIGNALLED).with(PostFlags.READ_FENCE);

    private static final MethodHandle TRY_ANY_BUFFER = SeparateCalls.find(
            MethodHandles.lookup(),
            Poster.class,
            "tryAnyBuffer",
            boolean.class,
            Operation.class,
            LocalBuffer.class,
            int.class,
            long.class,
            int.class,
            int.class,
            long.class,
            PostFlags.class,
            Consumer.class);

    private final MethodHandle tryAnyBuffer = TRY_ANY_BUFFER;
    private final EndpointQueues queues;
    private final EndpointLock lock;
    private final ZoneMemory memory;
    private final WorkQueue sends;
    private final WorkQueue receives;
    private final int readGather;
    private final boolean sinkNeedsRemoteWrite;
    private final long datagramSize;

    public Poster(EndpointQueues queues) {
        this.queues = queues;
        lock = queues.lock;
        memory = queues.memory;
        sends = queues.sends;
        receives = queues.receives;
        readGather = Math.clamp(memory.features.limit(Limit.READ_GATHER), 1, Integer.MAX_VALUE);
        sinkNeedsRemoteWrite = memory.features.has(Capability.READ_SINK_NEEDS_REMOTE_WRITE);
        datagramSize = memory.features.limit(Limit.DATAGRAM_SIZE);
    }

    public boolean tryReceive(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_RECEIVE, Operation.RECEIVE);
        int tries = 0;
        do {
            lock.lock();
            try {
                WorkRecord record = draft(receives, Operation.RECEIVE, cookie, flags, 0, 0, 0);
                record.setBuffer(memory.check(region, offset, length, true), offset, length);
                if (receives.commit(record)) {
                    return true;
                }
            } finally {
                lock.unlock();
            }
        } while (mayRetry(receives, tries++));
        return false;
    }

    public boolean tryReceive(LocalBuffer sink, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_RECEIVE, Operation.RECEIVE);
        return trySeparately(Operation.RECEIVE, sink, 0, 0, 0, 0, cookie, flags, null);
    }

    public void receive(LocalBuffer sink, long cookie, PostFlags flags) {
        if (!tryReceive(sink, cookie, flags)) {
            throw receives.full();
        }
    }

    public boolean tryReceives(
            LocalMemoryRegion region, long offset, long length, long stride, int count, long firstCookie) {
        int tries = 0;
        do {
            lock.lock();
            try {
                queues.admit(Operation.RECEIVE);
                MemoryView view = memory.checkRun(region, offset, length, stride, count);
                receives.makeRoom(count);
                if (receives.reserve(count, count)) {
                    WorkRing ring = receives.ring;
                    long first = ring.posted;
                    for (int i = 0; i < count; i++) {
                        long id = first + i;
                        WorkRecord record = ring.get(id);
                        record.start(id, Operation.RECEIVE, firstCookie + i, PostFlags.NONE, WorkRecord.RESERVED, 0, 0);
                        record.setBuffer(view, offset + i * stride, length);
                    }
                    receives.submit(count, false);
                    return true;
                }
            } finally {
                lock.unlock();
            }
        } while (mayRetry(receives, tries++));
        return false;
    }

    /**
     * Posts an operation on one slice, without allocating.
     *
     * @param operand immediate data, or the operand that {@link WorkRecord#OPERANDS} in the marks announces
     */
    boolean trySlice(
            Operation operation,
            LocalMemoryRegion region,
            long offset,
            long length,
            int key,
            long address,
            int marks,
            long operand,
            long expected,
            long cookie,
            PostFlags flags) {
        int tries = 0;
        do {
            lock.lock();
            try {
                MemoryView view = check(operation, region, offset, length);
                queues.admit(operation);
                if (marks == 0 && sends.finishNow(operation, view, offset, length, key, address, cookie, flags)) {
                    return true;
                }
                WorkRecord record = draft(sends, operation, cookie, flags, marks, key, address);
                record.setBuffer(view, offset, length);
                if (marks != 0) {
                    record.data = (int) operand;
                    if (record.has(WorkRecord.OPERANDS)) {
                        record.setOperands(operand, expected, length);
                    }
                }
                if (sends.commit(record)) {
                    return true;
                }
            } finally {
                lock.unlock();
            }
        } while (mayRetry(sends, tries++));
        return false;
    }

    /** Posts an operation on a buffer to the send queue, or throws if there is no room. */
    void post(
            Operation operation,
            LocalBuffer buffer,
            int key,
            long address,
            int marks,
            int immediate,
            long cookie,
            PostFlags flags,
            @Nullable Consumer<WorkRecord> rareParts) {
        if (!trySeparately(operation, buffer, key, address, marks, immediate, cookie, flags, rareParts)) {
            throw sends.full();
        }
    }

    /** Half a dozen thin methods lead here, and the JIT would compile the whole post into each. */
    private boolean trySeparately(
            Operation operation,
            LocalBuffer buffer,
            int key,
            long address,
            int marks,
            int immediate,
            long cookie,
            PostFlags flags,
            @Nullable Consumer<WorkRecord> rareParts) {
        try {
            return (boolean) tryAnyBuffer.invokeExact(
                    this, operation, buffer, key, address, marks, immediate, cookie, flags, rareParts);
        } catch (Throwable thrown) {
            throw SeparateCalls.rethrow(thrown);
        }
    }

    @SuppressWarnings("UnusedMethod") // It is one of the SeparateCalls.
    private boolean tryAnyBuffer(
            Operation operation,
            LocalBuffer buffer,
            int key,
            long address,
            int marks,
            int immediate,
            long cookie,
            PostFlags flags,
            @Nullable Consumer<WorkRecord> rareParts) {
        return (buffer.sliceCount() == 1 && rareParts == null && operation != Operation.RECEIVE)
                ? trySlice(
                        operation,
                        buffer.region(0),
                        buffer.offset(0),
                        buffer.length(),
                        key,
                        address,
                        marks,
                        immediate,
                        0,
                        cookie,
                        flags)
                : tryBuffer(operation, buffer, key, address, marks, immediate, cookie, flags, rareParts);
    }

    private boolean tryBuffer(
            Operation operation,
            LocalBuffer buffer,
            int key,
            long address,
            int marks,
            int immediate,
            long cookie,
            PostFlags flags,
            @Nullable Consumer<WorkRecord> rareParts) {
        WorkQueue queue = operation == Operation.RECEIVE ? receives : sends;
        int tries = 0;
        do {
            lock.lock();
            try {
                WorkRecord record = draft(queue, operation, cookie, flags, marks, key, address);
                fill(record, buffer);
                record.data = immediate;
                if (rareParts != null) {
                    rareParts.accept(record);
                }
                if (queue.commit(record)) {
                    return true;
                }
            } finally {
                lock.unlock();
            }
        } while (mayRetry(queue, tries++));
        return false;
    }

    public void datagram(LocalBuffer source, AddressHandle destination, long cookie, PostFlags flags) {
        DatagramRoute route = checkDatagram(destination, source.length(), flags);
        post(Operation.SEND, source, 0, 0, 0, 0, cookie, flags, record -> record.setRoute(route, route.destination));
    }

    public boolean tryDatagram(
            LocalMemoryRegion region,
            long offset,
            long length,
            AddressHandle destination,
            long cookie,
            PostFlags flags) {
        DatagramRoute route = checkDatagram(destination, length, flags);
        int tries = 0;
        do {
            lock.lock();
            try {
                WorkRecord record = draft(sends, Operation.SEND, cookie, flags, 0, 0, 0);
                record.setBuffer(memory.check(region, offset, length, false), offset, length);
                record.setRoute(route, route.destination);
                if (sends.commit(record)) {
                    return true;
                }
            } finally {
                lock.unlock();
            }
        } while (mayRetry(sends, tries++));
        return false;
    }

    private DatagramRoute checkDatagram(AddressHandle destination, long length, PostFlags flags) {
        checkFlags(flags, NOT_FOR_DATAGRAM, Operation.SEND);
        if (length > datagramSize) {
            memory.features.within(Limit.DATAGRAM_SIZE, "The datagram's length", length);
        }
        DatagramRoute route = Errors.own(DatagramRoute.class, destination);
        memory.requireMine(route, route.memory);
        return route;
    }

    /** Begins the next record of a queue. The caller holds the lock. */
    WorkRecord draft(
            WorkQueue queue, Operation operation, long cookie, PostFlags flags, int marks, int key, long address) {
        queues.admit(operation);
        WorkRecord record = queue.draft();
        record.start(queue.ring.posted, operation, cookie, flags, marks | WorkRecord.marksOf(flags), key, address);
        return record;
    }

    /** Checks a buffer, and makes it that of a record that has been started. */
    void fill(WorkRecord record, LocalBuffer buffer) {
        Operation operation = record.operation();
        memory.fill(record, buffer, gatherLimit(operation), fills(operation));
        for (int i = 0; operation == Operation.READ && i < record.sliceCount(); i++) {
            checkReadSink(record.view(i));
        }
    }

    /** Checks one slice of an operation's buffer. */
    MemoryView check(Operation operation, LocalMemoryRegion region, long offset, long length) {
        MemoryView view = memory.check(region, offset, length, fills(operation));
        if (operation == Operation.READ) {
            checkReadSink(view);
        }
        return view;
    }

    int gatherLimit(Operation operation) {
        int gather = queues.options().gather();
        return operation == Operation.READ ? Math.min(readGather, gather) : gather;
    }

    private static boolean fills(Operation operation) {
        return operation != Operation.SEND
                && operation != Operation.WRITE
                && operation != Operation.VERIFY_CHECK
                && operation != Operation.LINK;
    }

    private void checkReadSink(MemoryView sink) {
        if (sinkNeedsRemoteWrite && !sink.options.access().contains(Access.REMOTE_WRITE)) {
            throw Errors.of(
                    Status.UNSUITABLE_MEMORY,
                    "On this adapter a Read's sink needs REMOTE_WRITE. Register it with that right.");
        }
    }

    /** Does the provider's work after a post's first try, without the lock, and tells whether that was the first. */
    static boolean mayRetry(WorkQueue queue, int earlierTries) {
        if (earlierTries == 0) {
            queue.dispatcher.progressForPost();
        }
        return earlierTries == 0;
    }

    static void checkFlags(PostFlags flags, PostFlags forbidden, Operation operation) {
        if (flags.has(forbidden)) {
            throw wrongFlags(flags.without(flags.without(forbidden)), operation);
        }
    }

    private static ItException wrongFlags(PostFlags flags, Operation operation) {
        return Errors.of(
                Status.INVALID_ARGUMENT, "The flags %s do not apply to this %s. Leave them out.", flags, operation);
    }
}
