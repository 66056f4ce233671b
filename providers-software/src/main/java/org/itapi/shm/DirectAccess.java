package org.itapi.shm;

import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;
import org.itapi.Access;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.Grant;
import org.itapi.kit.Slices;
import org.itapi.spi.WorkRequest;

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

    /** The most bytes that one call copies, so that neither the lock nor a key is held for long. */
    static final int PIECE = 1 << 20;

    private static final int WRITE_RIGHT = Grant.bit(Access.REMOTE_WRITE);
    private static final int READ_RIGHT = Grant.bit(Access.REMOTE_READ);
    private static final int ATOMIC_RIGHT = Grant.bit(Access.REMOTE_ATOMIC);

    final Imports imports;

    private final Channel channel;
    private long zone;
    private long pair;
    private int operations;

    DirectAccess(Channel channel, Executor housekeeping) {
        this.channel = channel;
        imports = new Imports(housekeeping);
    }

    /** Maps the peer's key table. If that fails, everything goes through the ring. */
    void adopt(ControlMessages.Keys keys, int file) {
        if (imports.adoptTable(file)) {
            zone = keys.zone();
            pair = keys.pair();
            operations = keys.operations();
        }
    }

    /** Carries out the next piece of a request, and returns its length; or 0 if the rest must go through the ring. */
    long execute(WorkRequest request, long position) {
        int bit = bit(request.operation());
        long left = request.length() - position;
        if ((operations & bit) == 0 || left == 0) {
            return 0;
        }
        int key = request.key();
        channel.announce(key);
        try {
            // The whole rest is checked, so that an operation that runs out of its range moves nothing.
            int right = bit == WRITE ? WRITE_RIGHT : bit == READ ? READ_RIGHT : ATOMIC_RIGHT;
            long target = locate(key, right, request.remoteAddress() + position, left);
            long length = Math.min(left, PIECE);
            if (target == 0) {
                return 0;
            } else if (bit == WRITE) {
                Payloads.gather(request, position, target, length);
            } else if (bit == READ) {
                Payloads.scatter(request, position, target, length);
            } else if (!update(request, target, length)) {
                return 0;
            }
            return wasEvicted() ? 0 : length;
        } finally {
            channel.retract();
        }
    }

    /** Carries out a Write or Read of one piece on bytes at an address, or returns false if it must take another way. */
    boolean transfer(boolean write, long local, long length, int key, long address) {
        if ((operations & (write ? WRITE : READ)) == 0 || length == 0 || length > PIECE) {
            return false;
        }
        channel.announce(key);
        try {
            long target = locate(key, write ? WRITE_RIGHT : READ_RIGHT, address, length);
            if (target == 0) {
                return false;
            }
            Raw.copy(write ? local : target, write ? target : local, length);
            return !wasEvicted();
        } finally {
            channel.retract();
        }
    }

    private static boolean update(WorkRequest request, long target, long length) {
        if ((target & 7) != 0 || length != Long.BYTES) {
            return false;
        }
        // The result's region is checked first, so that a failed operation has changed nothing.
        Slices.grant(request, 0);
        Slices.putResult(
                request,
                request.operation() == Operation.FETCH_ADD
                        ? Raw.fetchAdd(target, request.operand())
                        : Raw.compareSwap(target, request.expected(), request.operand()));
        return true;
    }

    /** Copies a piece of a Send from the sender's allocation. False means that the sender has ended and taken it back. */
    boolean pull(int key, long address, WorkRequest sink, long position, long length) {
        channel.announce(key);
        try {
            long source = locate(key, 0, address, length);
            if (source != 0) {
                Payloads.scatter(sink, position, source, length);
            }
            VarHandle.acquireFence();
            boolean open = channel.peerState() == Channel.OPEN;
            if (source == 0 && open) {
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

    /** Returns where a range that the key grants is mapped, or 0. The peer may write anything in its table. */
    private long locate(int key, int right, long address, long length) {
        long table = imports.table();
        long entry = table + KeyPage.entry(key);
        // A peer that has ended no longer looks at announcements.
        if (table == 0
                || key == 0
                || Raw.getIntVolatile(entry + KeyPage.KEY) != key
                || channel.peerState() != Channel.OPEN) {
            return 0;
        }
        long only = Raw.getLong(entry + KeyPage.PAIR);
        long inGrant = address - Raw.getLong(entry + KeyPage.BASE);
        long granted = Raw.getLong(entry + KeyPage.LENGTH);
        long offset = Raw.getLong(entry + KeyPage.OFFSET) + inGrant;
        Imports.Import found = imports.find(Raw.getLong(entry + KeyPage.ALLOCATION));
        if (found == null
                || (Raw.getInt(entry + KeyPage.RIGHTS) & right) != right
                || Raw.getLong(entry + KeyPage.ZONE) != zone
                || (only != 0 && only != pair)
                || (inGrant | granted | offset | length) < 0
                || length > granted - inGrant
                || length > found.size() - offset) {
            return 0;
        }
        VarHandle.acquireFence();
        return Raw.getIntVolatile(entry + KeyPage.KEY) == key ? found.address() + offset : 0;
    }
}
