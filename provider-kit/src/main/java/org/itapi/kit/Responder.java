package org.itapi.kit;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import org.itapi.Access;
import org.itapi.Operation;
import org.itapi.runtime.jvm.GuardedMemory;
import org.itapi.spi.QueuePairOwner;
import org.jspecify.annotations.Nullable;

/**
 * Checks and carries out the peer's one-sided operations. Each method throws a {@link Fault} before it moves a byte that
 * the key does not grant. Use it under the endpoint's lock.
 */
public final class Responder {
    private static final VarHandle LONG = ValueLayout.JAVA_LONG.varHandle();

    private final SoftQueuePair pair;
    private final SoftZone zone;
    private final QueuePairOwner owner;
    private final int enabled;
    /** The operations that the peer's entry was found to allow, as bits. */
    private int allowed;

    private @Nullable SlowOperation slow;

    Responder(SoftQueuePair pair, SoftZone zone, QueuePairOwner owner) {
        this.pair = pair;
        this.zone = zone;
        this.owner = owner;
        enabled = Grant.bits(owner.options().remoteAccess());
    }

    /** Checks that the peer table allows an operation. The other methods do so themselves; call it for Sends and empty ones. */
    @SuppressWarnings("EnumOrdinal")
    public void allow(Operation operation) {
        if ((allowed & (1 << operation.ordinal())) == 0) {
            consultTable(operation);
            allowed |= 1 << operation.ordinal();
        }
    }

    private void consultTable(Operation operation) {
        if (!owner.peer().operations().contains(operation)) {
            throw new Fault(
                    Fault.Reason.NOT_ALLOWED,
                    "The target's peer table does not allow %s from this peer. Add it to the peer's entry."
                            .formatted(operation));
        }
    }

    /** Checks an access of one byte or more. The result holds until the lock is released or a report is made. */
    public Grant check(Operation operation, Access right, int key, long address, long length) {
        allow(operation);
        Grant grant = find(key);
        if (length < 0 || Long.compareUnsigned(address + length - 1, address) < 0) {
            throw new Fault(
                    Fault.Reason.WRAP,
                    "A %s of %d bytes at 0x%x wraps around the address space. Use the address that came with the key."
                            .formatted(operation, length, address));
        }
        long offset = grant.offsetOf(address);
        if (offset < 0 || length > grant.memory.byteSize() - offset) {
            throw new Fault(
                    Fault.Reason.BOUNDS,
                    "A %s of %d bytes at 0x%x is outside the range of key 0x%08x. Keep within the buffer that came with the key."
                            .formatted(operation, length, address, key));
        }
        if ((grant.rights & enabled & Grant.bit(right)) == 0) {
            throw new Fault(
                    Fault.Reason.RIGHTS,
                    "A %s needs %s, which the target's %s does not grant. Grant it there."
                            .formatted(operation, right, (enabled & Grant.bit(right)) == 0 ? "endpoint" : "key"));
        }
        return grant;
    }

    /** Places part of a Write. An empty one is checked only against the peer table. */
    public void write(int key, long address, MemorySegment source, long sourceOffset, long length) {
        if (length == 0) {
            allow(Operation.WRITE);
            return;
        }
        Grant grant = check(Operation.WRITE, Access.REMOTE_WRITE, key, address, length);
        copy(source, sourceOffset, grant.memory, grant.offsetOf(address), length);
    }

    /** Copies out part of a Read. An empty one is checked only against the peer table. */
    public void read(int key, long address, MemorySegment target, long targetOffset, long length) {
        if (length == 0) {
            allow(Operation.READ);
            return;
        }
        Grant grant = check(Operation.READ, Access.REMOTE_READ, key, address, length);
        copy(grant.memory, grant.offsetOf(address), target, targetOffset, length);
    }

    /** Carries out a fetch-and-add, and returns the old value. */
    public long fetchAdd(int key, long address, long addend) {
        return update(Operation.FETCH_ADD, key, address, addend, 0, (old, add, _) -> old + add);
    }

    /** Carries out a compare-and-swap, and returns the old value. */
    public long compareSwap(int key, long address, long expected, long desired) {
        return update(
                Operation.COMPARE_SWAP,
                key,
                address,
                desired,
                expected,
                (old, swap, compare) -> old == compare ? swap : old);
    }

    /** Carries out an atomic write. */
    public void atomicWrite(int key, long address, long value) {
        update(Operation.ATOMIC_WRITE, key, address, value, 0, (_, stored, _) -> stored);
    }

    /** An atomic operation. Its operands are arguments, because a lambda that captured them would be allocated on each call. */
    public interface Change {
        /** Returns the new value. */
        long apply(long old, long first, long second);
    }

    /** Replaces 8 aligned bytes atomically by a function of them, for masked atomics, and returns the old value. */
    public long update(Operation operation, int key, long address, long first, long second, Change change) {
        Access right = operation == Operation.ATOMIC_WRITE ? Access.REMOTE_ATOMIC_WRITE : Access.REMOTE_ATOMIC;
        Grant grant = check(operation, right, key, address, Long.BYTES);
        long offset = grant.offsetOf(address);
        if (((address | (grant.memory.address() + offset)) & 7) != 0) {
            throw new Fault(
                    Fault.Reason.MISALIGNED,
                    "A %s at 0x%x is not on an 8-byte boundary of the target's memory. Align it."
                            .formatted(operation, address));
        }
        try {
            while (true) {
                // The load goes first: the interpreter's compare-and-set does not survive a missing page.
                long old = (long) LONG.getVolatile(grant.memory, offset);
                GuardedMemory.throwIfFaulted();
                boolean done = LONG.compareAndSet(grant.memory, offset, old, change.apply(old, first, second));
                GuardedMemory.throwIfFaulted();
                if (done) {
                    return old;
                }
            }
        } catch (IllegalStateException | InternalError e) {
            throw Fault.memoryGone(e);
        }
    }

    /** Checks that the peer may unlink a key: one from a link, which no other connection can use. */
    public Grant checkUnlink(int key) {
        Grant grant = find(key);
        if (grant.link == null || (grant.only == null && zone.pairs.size() > 1)) {
            throw new Fault(
                    Fault.Reason.CANNOT_UNLINK,
                    "Key 0x%08x is not this connection's alone, so a Send cannot unlink it. Use a narrow window."
                            .formatted(key));
        }
        return grant;
    }

    /** Unlinks a key for the peer, before its Send completes. */
    public void unlink(int key) {
        Grant grant = checkUnlink(key);
        Objects.requireNonNull(grant.link).unlink(key);
    }

    /** Starts a flush. Hold all later input until {@link #result()} is not null. */
    public void startFlush(int key, long address, long length, boolean durable) {
        Access right = durable ? Access.REMOTE_DURABLE_FLUSH : Access.REMOTE_FLUSH;
        slow = new SlowOperation(pair, zone, Operation.FLUSH, right, key, address, length);
        slow.flush(durable);
    }

    /**
     * Starts a verify compute, or a verify check if there is an expected hash. Hold all later input until {@link
     * #result()} is not null.
     *
     * @param hashLength the length of the requester's buffer, which must be that of the region's hash; or -1 if unknown
     */
    public void startVerify(int key, long address, long length, int hashLength, byte @Nullable [] expected) {
        Operation operation = expected == null ? Operation.VERIFY_COMPUTE : Operation.VERIFY_CHECK;
        slow = new SlowOperation(pair, zone, operation, Access.REMOTE_VERIFY, key, address, length);
        slow.verify(hashLength, expected);
    }

    /**
     * Returns the outcome of the flush or verify that was started: the hash of a verify, or no bytes. Null means that it
     * is still running on another thread, and the pair gets a step when it is done. A failure is thrown.
     */
    public byte @Nullable [] result() {
        return Objects.requireNonNull(slow).result();
    }

    private Grant find(int key) {
        Grant grant = zone.keys.find(key);
        if (grant == null) {
            throw new Fault(
                    Fault.Reason.UNKNOWN_KEY,
                    "Key 0x%08x is not live at the target: it is wrong, unlinked, or its region is closed. Get a new one."
                            .formatted(key));
        }
        if (!grant.zone.equals(zone) || (grant.only != null && !grant.only.equals(pair))) {
            throw new Fault(
                    Fault.Reason.FOREIGN_KEY,
                    "Key 0x%08x belongs to another zone or connection at the target. Use it on the one that it was made for."
                            .formatted(key));
        }
        return grant;
    }

    private static void copy(
            MemorySegment source, long sourceOffset, MemorySegment target, long targetOffset, long length) {
        try {
            GuardedMemory.copy(source, sourceOffset, target, targetOffset, length);
        } catch (IllegalStateException | InternalError e) {
            throw Fault.memoryGone(e);
        }
    }
}
