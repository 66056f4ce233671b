package org.itapi.runtime.events;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.FieldHandles;
import org.itapi.runtime.ring.WaitableQueue;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.Device;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * The completion dispatcher. Any thread adds to it, and whoever holds the consumer lock drains it: a poller for one poll,
 * and the owner of an exclusive dispatcher for as long as it owns it. What that thread completes itself, it gets with
 * plain stores.
 *
 * <p>Room is freed just before the handler runs, so that it can post again.
 */
public final class WorkDispatcher extends Dispatcher<Completion> implements CompletionDispatcher {
    private static final int BATCH = 64;
    private static final VarHandle LENDING = FieldHandles.of(MethodHandles.lookup(), "lending", boolean.class);

    public final CompletionQueue queue;

    private final @Nullable WaitableQueue waitable;
    private final Room room;
    private final CompletionStore store;
    private final CompletionReadiness readiness;
    private final EndpointLock consumer = new EndpointLock();
    private final AfterConsumption leases = new AfterConsumption();
    private final AfterConsumption departures = new AfterConsumption();
    private volatile boolean departuresWait;
    private volatile boolean solicitedOnly;

    /** The thread ID of the owner, or 0. */
    private volatile long owner;

    /** Whether the consumer is inside a poll or a take. */
    private boolean lending;

    public WorkDispatcher(AbstractHandle adapter, Device device, int size) {
        super(adapter, size);
        room = new Room(size);
        store = new CompletionStore(size);
        readiness = new CompletionReadiness(store);
        queue = device.createCompletionQueue(size);
        waitable = queue instanceof WaitableQueue own ? own : null;
        if (waitable != null) {
            waitable.serve(this);
        }
    }

    /**
     * Finds room for a post of {@code needed} operations, and reserves it for {@code reserved} of them.
     *
     * @throws ItException if another thread owns this dispatcher
     */
    public boolean admit(int needed, int reserved) {
        boolean owned = isOwnedByCaller();
        return tryAdmit(needed, reserved, owned) || (reclaim() && tryAdmit(needed, reserved, owned));
    }

    private boolean tryAdmit(int needed, int reserved, boolean owned) {
        if (reserved == 0) {
            return room.has(needed);
        }
        return owned ? room.reserveAsConsumer(needed, reserved) : room.reserve(needed, reserved);
    }

    /** Reserves room for a shared queue, from any thread. */
    public boolean reserve(int places) {
        reclaim();
        return room.reserve(places, places);
    }

    /** Frees room that no queued completion holds. */
    public void unreserve(int places) {
        room.adjust(-places);
    }

    /** Frees room that the completions queued now may hold. */
    public void unreserveLater(int places) {
        leases.add(store.added(), () -> unreserve(places));
    }

    /** Lets go of a closed endpoint once its completions are consumed. */
    public void dropLater(CompletionSource source) {
        departures.add(store.added(), source::drop);
        CompletionStore.Position taken = store.taken();
        // The last completion taken may still be lent to a handler.
        if ((boolean) LENDING.getAcquire(this)) {
            departuresWait = true;
        } else {
            departures.run(taken);
        }
    }

    private boolean reclaim() {
        return !leases.isEmpty() && leases.run(store.taken());
    }

    public long roomInUse() {
        return room.inUse();
    }

    /** Tells whether the caller may add completions as the consumer. */
    public boolean isConsumer() {
        return consumer.isHeld() && threshold == 1 && !solicitedOnly;
    }

    /** Queues a finished record. Follow a run of these with {@link #added}. */
    public void add(CompletionSource source, WorkRecord record, boolean asConsumer) {
        if (!asConsumer || !store.addOwn(source, record)) {
            store.add(source, record);
        }
        // Afterwards, so that an add that throws and is repeated takes one place.
        if (!record.has(WorkRecord.RESERVED | WorkRecord.SHARED)) {
            room.adjust(1);
        }
    }

    /** Queues the success of an operation that has its room and had no record, and wakes whoever waits. */
    public void addSuccess(CompletionSource source, int marks, long cookie, long length) {
        boolean asConsumer = isConsumer();
        store.addSuccess(source, marks, cookie, length, asConsumer);
        added(asConsumer);
    }

    /** Queues finished records that all have their room, as {@link #add} does. */
    public void addRun(CompletionSource source, WorkRing records, long from, int count, boolean asConsumer) {
        for (int i = asConsumer ? store.addOwn(source, records, from, count) : 0; i < count; i++) {
            store.add(source, records.get(from + i));
        }
    }

    /** Wakes whoever waits for the completions just added. A poller does that when it leaves some. */
    public void added(boolean asConsumer) {
        if (!asConsumer || !lending) {
            published();
        }
    }

    public void solicitedArrived() {
        readiness.solicitedArrived();
        published();
    }

    @Override
    public int poll(Consumer<? super CompletionView> handler, int limit) {
        Objects.requireNonNull(handler);
        Errors.requirePositive("The limit", limit);
        requireOpen();
        boolean owned = isOwnedByCaller();
        int count = 0;
        if (enter(owned)) {
            try {
                if (store.hasFewerThan(limit) || isPollDue()) {
                    queue.poll(limit);
                }
                for (CompletionSlot slot; count < limit && isOpen() && (slot = consume()) != null; count++) {
                    handler.accept(slot);
                }
            } catch (RuntimeException | Error e) {
                armIfPollsDisarmed();
                throw e;
            } finally {
                leave(owned);
            }
        } else {
            queue.poll(limit);
        }
        polled(count < limit);
        return count;
    }

    private boolean isPollDue() {
        return waitable != null && waitable.isPollDue();
    }

    @Override
    public Completion take(Duration timeout) {
        if (isInsidePoll()) {
            throw Errors.of(
                    Status.INVALID_STATE,
                    "A poll's handler cannot take from the same dispatcher. Return from it first.");
        }
        return super.take(timeout);
    }

    @Override
    @Nullable
    Completion next() {
        boolean owned = isOwnedByCaller();
        if (store.size() == 0 || !enter(owned)) {
            return null;
        }
        try {
            if (isPollDue()) {
                queue.poll(BATCH);
            }
            CompletionSlot slot = consume();
            return slot == null ? null : slot.copy();
        } finally {
            leave(owned);
        }
    }

    private boolean enter(boolean owned) {
        if (owned ? lending : !consumer.tryLock()) {
            return false;
        }
        LENDING.setRelease(this, true);
        return true;
    }

    private void leave(boolean owned) {
        try {
            if (departuresWait || (!departures.isEmpty() && store.size() == 0)) {
                departuresWait = false;
                departures.run(store.taken());
            }
        } finally {
            LENDING.setRelease(this, false);
            if (!owned) {
                consumer.unlock();
            }
        }
        if (store.ownSize() > 0) {
            if (!owned) {
                // They may have been added with plain stores, and a waiter may be just about to sleep.
                VarHandle.fullFence();
            }
            published();
        }
    }

    private @Nullable CompletionSlot consume() {
        CompletionSlot slot = store.take();
        if (slot != null) {
            if (slot.isShared()) {
                slot.returnSharedPlace();
            } else {
                room.consumed();
            }
        }
        return slot;
    }

    private boolean isInsidePoll() {
        return consumer.isHeld() && lending;
    }

    private boolean isOwnedByCaller() {
        long id = owner;
        if (id != 0 && id != Thread.currentThread().threadId()) {
            throw notOwner(id);
        }
        return id != 0;
    }

    private static ItException notOwner(long id) {
        return Errors.of(
                Status.INVALID_STATE,
                "The dispatcher is exclusive to the thread with ID %d. Make this call there, or have that thread call setExclusive(false) first.",
                id);
    }

    @Override
    public void requireConsumer() {
        isOwnedByCaller();
    }

    @Override
    public void setExclusive(boolean exclusive) {
        if (exclusive) {
            requireOpen();
        }
        if (isOwnedByCaller() == exclusive) {
            return;
        }
        if (isInsidePoll() || (exclusive && hasCallback())) {
            throw Errors.of(
                    Status.INVALID_STATE,
                    "The dispatcher's owner cannot change inside a poll, or while it has a callback. Return from the poll, or detach the callback.");
        }
        if (exclusive) {
            for (int tries = 0; !consumer.tryLock(); tries++) {
                requireOpen();
                requireConsumer();
                EndpointLock.pause(tries);
            }
            owner = Thread.currentThread().threadId();
        } else {
            owner = 0;
            consumer.unlock();
        }
        // Waiters of other threads must learn of an owner, and of what it leaves.
        waiters.wakeAll();
    }

    @Override
    public boolean isExclusive() {
        return owner != 0;
    }

    @Override
    boolean hasOwner() {
        return isExclusive();
    }

    @Override
    public void setSpinLimit(Duration limit) {
        requireOpen();
        long nanos = TimeUnit.NANOSECONDS.convert(limit);
        Errors.requireNotNegative("The spin limit in nanoseconds", nanos);
        spinner.setLimit(nanos);
    }

    @Override
    boolean isReady() {
        return readiness.test(threshold, solicitedOnly);
    }

    @Override
    public int pending() {
        return isOpen() ? store.size() : 0;
    }

    @Override
    public void setSolicitedOnly(boolean solicitedOnly) {
        runWhileOpen(() -> queue.setSolicitedOnly(solicitedOnly));
        this.solicitedOnly = solicitedOnly;
        modeChanged();
    }

    @Override
    public boolean isSolicitedOnly() {
        return solicitedOnly;
    }

    @Override
    void modeChanged() {
        readiness.modeChanged();
        super.modeChanged();
    }

    @Override
    public boolean progress() {
        queue.poll(BATCH);
        return true;
    }

    /** Does the provider's work for a post that found no room. */
    public void progressForPost() {
        queue.poll(Math.max(BATCH, size));
        armIfPollsDisarmed();
    }

    @Override
    void arm() {
        queue.arm();
    }

    @Override
    void armIfPollsDisarmed() {
        if (waitable == null && isWaitedOn()) {
            queue.arm();
        }
    }

    @Override
    @Nullable
    WaitableQueue waitable() {
        return waitable;
    }

    @Override
    void discard() {
        // The endpoints are closed, so nothing more is added.
        store.forEachSlot(CompletionSlot::returnSharedPlace);
        queue.close();
    }

    @Override
    protected String details() {
        return "Completion, " + pending() + " pending, " + roomInUse() + " of " + size + " places in use";
    }
}
