package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.itapi.Access;
import org.itapi.ItException;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.Grant;
import org.itapi.kit.Slices;
import org.itapi.shm.SharedFile.Mapping;
import org.itapi.shm.SharedFile.Mode;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * Carries out operations straight on the peer's allocations, under the endpoint's lock.
 *
 * <p>This side announces the key and then checks the peer's table; the peer withdraws a key and then checks the
 * announcement. So either the access is refused, or the unlink waits for it. Whatever does not pass goes through the ring
 * instead, where the target finds the fault and both sides learn the cause.
 */
final class DirectAccess {
    static final int WRITE = 1;
    static final int READ = 2;
    static final int FETCH_ADD = 4;
    static final int COMPARE_SWAP = 8;

    /** A longer copy could outlast the peer's stall timeout. */
    static final long LONGEST = 256 << 20;

    private static final int MOST_MAPPINGS = 4096;
    private static final long MOST_POPULATED = 64 << 20;

    private record Import(long allocation, Mapping mapping, MemorySegment memory) {}

    private final Channel channel;
    private @Nullable Mapping tableMapping;
    private MemorySegment table = MemorySegment.NULL;
    private @Nullable Import[] imports = new Import[0];
    private int mappings;
    private long zone;
    private long pair;
    private int operations;
    /** Where the range that {@link #locate} found starts in its allocation. */
    private long offset;

    DirectAccess(Channel channel) {
        this.channel = channel;
    }

    boolean isPossible() {
        return mappings > 0;
    }

    /** Maps the peer's key table. If that fails, everything goes through the ring. */
    void adopt(Notes.Keys keys, int file) {
        if (tableMapping == null && SharedFile.sealedSize(file) == KeyPage.SIZE) {
            tableMapping = tryMap(file, KeyPage.SIZE, Mode.READ_ONLY);
            table = tableMapping == null ? MemorySegment.NULL : tableMapping.memory();
            zone = keys.zone();
            pair = keys.pair();
            operations = keys.operations();
        }
    }

    /** Maps an allocation, and tells whether that worked. */
    boolean adopt(long allocation, int file) {
        int index = KeyPage.index(allocation);
        release(index);
        long size = SharedFile.sealedSize(file);
        if (tableMapping == null || size <= 0 || mappings == MOST_MAPPINGS) {
            return false;
        }
        Mapping mapping = tryMap(file, size, size <= MOST_POPULATED ? Mode.POPULATED : Mode.WRITABLE);
        if (mapping == null) {
            return false;
        }
        imports = index < imports.length ? imports : Arrays.copyOf(imports, index * 2 + 1);
        imports[index] = new Import(allocation, mapping, mapping.memory());
        mappings++;
        return true;
    }

    void drop(long allocation) {
        if (find(allocation) != null) {
            release(KeyPage.index(allocation));
        }
    }

    void close() {
        for (int index = 0; index < imports.length; index++) {
            release(index);
        }
        if (tableMapping != null) {
            tableMapping.close();
        }
    }

    /** Carries out a request, or returns false having done nothing. */
    boolean execute(WorkRequest request) {
        Operation operation = request.operation();
        int bit = bit(operation);
        long length = request.length();
        if ((operations & bit) == 0 || length == 0 || length > LONGEST) {
            return false;
        }
        int right =
                Grant.bit(bit == WRITE ? Access.REMOTE_WRITE : bit == READ ? Access.REMOTE_READ : Access.REMOTE_ATOMIC);
        channel.announce(request.key());
        try {
            MemorySegment target = locate(request.key(), right, request.remoteAddress(), length);
            if (target == null) {
                return false;
            }
            if (bit == WRITE) {
                Slices.gather(request, 0, target, offset, length);
            } else if (bit == READ) {
                Slices.scatter(request, 0, target, offset, length);
            } else if ((offset & 7) != 0) {
                return false;
            } else {
                // The result's region is checked first, so that a failed operation has changed nothing.
                Slices.grant(request, 0);
                Slices.putResult(
                        request,
                        bit == FETCH_ADD
                                ? (long) Channel.LONG.getAndAdd(target, offset, request.operand())
                                : (long) Channel.LONG.compareAndExchange(
                                        target, offset, request.expected(), request.operand()));
            }
            return !wasEvicted();
        } finally {
            channel.retract();
        }
    }

    /** Copies the payload of a Send from the sender's allocation. False means that the sender has ended and taken it back. */
    boolean pull(int key, long address, WorkRequest sink, long position, long length) {
        channel.announce(key);
        try {
            MemorySegment source = tableMapping == null ? null : locate(key, 0, address, length);
            if (source != null) {
                Slices.scatter(sink, position, source, offset, length);
            }
            VarHandle.acquireFence();
            boolean open = channel.peerState() == Channel.OPEN;
            if (source == null && open) {
                throw new Fault(
                        Status.REMOTE_ERROR,
                        "The sender closed or changed the memory of a Send before it was delivered. Have it wait for the completion.");
            }
            return open;
        } finally {
            channel.retract();
        }
    }

    /** Tells whether the peer gave up waiting for the access that has just ended, whose memory may then have been gone. */
    private boolean wasEvicted() {
        VarHandle.acquireFence();
        return channel.peerState() == Channel.FAILED;
    }

    static int bit(Operation operation) {
        if (operation == Operation.WRITE) {
            return WRITE;
        }
        if (operation == Operation.READ) {
            return READ;
        }
        return operation == Operation.FETCH_ADD ? FETCH_ADD : operation == Operation.COMPARE_SWAP ? COMPARE_SWAP : 0;
    }

    /** Returns the allocation that holds a range which the key grants, and sets {@link #offset}. */
    private @Nullable MemorySegment locate(int key, int right, long address, long length) {
        MemorySegment keys = table;
        long entry = KeyPage.entry(key);
        // A peer that has ended no longer looks at announcements.
        if (key == 0
                || (int) Channel.INT.getVolatile(keys, entry + KeyPage.KEY) != key
                || channel.peerState() != Channel.OPEN) {
            return null;
        }
        long only = keys.get(JAVA_LONG, entry + KeyPage.PAIR);
        long inGrant = address - keys.get(JAVA_LONG, entry + KeyPage.BASE);
        long granted = keys.get(JAVA_LONG, entry + KeyPage.LENGTH);
        offset = keys.get(JAVA_LONG, entry + KeyPage.OFFSET) + inGrant;
        Import found = find(keys.get(JAVA_LONG, entry + KeyPage.ALLOCATION));
        boolean allowed = (keys.get(JAVA_INT, entry + KeyPage.RIGHTS) & right) == right
                && keys.get(JAVA_LONG, entry + KeyPage.ZONE) == zone
                && (only == 0 || only == pair)
                && (inGrant | granted | offset) >= 0
                && length <= granted - inGrant;
        VarHandle.acquireFence();
        return allowed
                        && found != null
                        && length <= found.memory.byteSize() - offset
                        && (int) Channel.INT.getVolatile(keys, entry + KeyPage.KEY) == key
                ? found.memory
                : null;
    }

    private @Nullable Import find(long allocation) {
        int index = KeyPage.index(allocation);
        Import found = index < imports.length ? imports[index] : null;
        return found != null && found.allocation == allocation ? found : null;
    }

    private void release(int index) {
        Import old = index < imports.length ? imports[index] : null;
        if (old != null) {
            imports[index] = null;
            mappings--;
            old.mapping.close();
        }
    }

    private static @Nullable Mapping tryMap(int file, long size, Mode mode) {
        try {
            return Mapping.of(file, size, mode);
        } catch (ItException e) {
            System.getLogger("org.itapi.shm").log(System.Logger.Level.DEBUG, "Using the ring in place of a mapping", e);
            return null;
        }
    }
}
