package org.itapi.runtime.events;

import com.lmax.disruptor.BusySpinWaitStrategy;
import com.lmax.disruptor.InsufficientCapacityException;
import com.lmax.disruptor.MultiProducerSequencer;
import com.lmax.disruptor.Sequence;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.Consumer;
import org.itapi.runtime.handle.FieldHandles;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * A dispatcher's queued completions, in three parts that are consumed in this order:
 *
 * <ol>
 *   <li>The consumer's own, which it adds with plain stores while the other parts are empty.
 *   <li>A Disruptor ring, for what any other thread completes.
 *   <li>A list for what finds that ring full. Only silent operations that fail can cause that, as they reserve no room.
 * </ol>
 *
 * <p>An endpoint adds under its lock, and never to an earlier part than one that is in use, so its order holds. One
 * thread at a time consumes. Each ring keeps a slot free for the view that a handler still holds.
 */
final class CompletionStore {
    private static final int MOST_OWN = 512;
    private static final VarHandle OWN_HEAD = FieldHandles.of(MethodHandles.lookup(), "ownHead", long.class);
    private static final VarHandle CONSUMED = FieldHandles.of(MethodHandles.lookup(), "consumed", long.class);
    private static final VarHandle OWN_TAIL = FieldHandles.of(MethodHandles.lookup(), "ownTail", long.class);

    /** How many completions each part has had added, or taken. */
    record Position(long own, long ring, long spilled) {
        boolean isAtOrPast(Position other) {
            return own >= other.own && ring >= other.ring && spilled >= other.spilled;
        }
    }

    private final CompletionSlot[] own;
    private long ownHead;
    private long ownTail;

    private final CompletionSlot[] slots;
    private final MultiProducerSequencer ring;

    @SuppressWarnings("UnusedVariable") // Read through its handle.
    private long consumed = -1;

    private final ArrayDeque<CompletionSlot> spilled = new ArrayDeque<>(0);
    private volatile int spilledNow;
    private long spilledEver;

    CompletionStore(int size) {
        slots = slots(Integer.highestOneBit(size) * 2);
        own = slots(Math.min(slots.length, MOST_OWN));
        ring = new MultiProducerSequencer(slots.length, new BusySpinWaitStrategy());
        // The gate lags by one, for the slot that is lent.
        ring.addGatingSequences(new Sequence() {
            @Override
            public long get() {
                return lastConsumed() - 1;
            }
        });
    }

    private static CompletionSlot[] slots(int count) {
        var made = new CompletionSlot[count];
        Arrays.setAll(made, _ -> new CompletionSlot());
        return made;
    }

    /** Adds a completion as the consumer, or returns false if it must go behind others. */
    boolean addOwn(CompletionSource source, WorkRecord record) {
        if (ownRoom() == 0) {
            return false;
        }
        long tail = ownTail;
        own[(int) tail & (own.length - 1)].fill(source, record);
        OWN_TAIL.setRelease(this, tail + 1);
        return true;
    }

    /** Adds records from a position as the consumer, up to a count, and returns how many. */
    int addOwn(CompletionSource source, WorkRing records, long from, int count) {
        int added = Math.min(count, ownRoom());
        CompletionSlot[] mine = own;
        long tail = ownTail;
        for (int i = 0; i < added; i++) {
            mine[(int) (tail + i) & (mine.length - 1)].fill(source, records.get(from + i));
        }
        OWN_TAIL.setRelease(this, tail + added);
        return added;
    }

    private int ownRoom() {
        return hasShared() ? 0 : own.length - 1 - (int) (ownTail - ownHead);
    }

    /** Adds a completion from any thread, with a full fence. */
    void add(CompletionSource source, WorkRecord record) {
        long sequence = claim();
        CompletionSlot slot = slotFor(sequence);
        slot.blank = true;
        try {
            slot.fill(source, record);
            slot.blank = false;
        } finally {
            // A claimed slot that is never published would hold up the consumer for ever.
            publish(sequence, slot);
        }
    }

    /** Adds a success that had no record, as the consumer if the caller is that, or else with a full fence. */
    void addSuccess(CompletionSource source, int marks, long cookie, long length, boolean asConsumer) {
        if (asConsumer && ownRoom() > 0) {
            long tail = ownTail;
            own[(int) tail & (own.length - 1)].fill(source, marks, cookie, length);
            OWN_TAIL.setRelease(this, tail + 1);
            return;
        }
        long sequence = claim();
        CompletionSlot slot = slotFor(sequence);
        slot.blank = true;
        try {
            slot.fill(source, marks, cookie, length);
            slot.blank = false;
        } finally {
            publish(sequence, slot);
        }
    }

    /** Returns a sequence of the ring, or -1 for a completion that must be spilled. */
    private long claim() {
        try {
            return spilledNow == 0 ? ring.tryNext() : -1;
        } catch (InsufficientCapacityException full) {
            return -1;
        }
    }

    private CompletionSlot slotFor(long sequence) {
        return sequence >= 0 ? slots[(int) sequence & (slots.length - 1)] : new CompletionSlot();
    }

    private void publish(long sequence, CompletionSlot slot) {
        if (sequence >= 0) {
            ring.publish(sequence);
        } else {
            spill(slot);
        }
    }

    private synchronized void spill(CompletionSlot slot) {
        spilled.add(slot);
        spilledEver++;
        spilledNow = spilled.size();
    }

    /** Takes the next completion, as the consumer. Its slot is not reused before the next call. */
    @Nullable
    CompletionSlot take() {
        long head = ownHead;
        if (head != ownTail) {
            OWN_HEAD.setRelease(this, head + 1);
            return own[(int) head & (own.length - 1)];
        }
        CompletionSlot slot;
        do {
            slot = takeShared();
        } while (slot != null && slot.blank);
        return slot;
    }

    /** Tells the consumer whether fewer than so many completions are queued. */
    boolean hasFewerThan(int count) {
        long mine = ownTail - ownHead;
        return mine < count && mine + ring.getCursor() - lastConsumed() + spilledNow < count;
    }

    private @Nullable CompletionSlot takeShared() {
        // Read first, so that the ring shows all that came before a spilled completion.
        boolean hasSpilled = spilledNow > 0;
        long next = lastConsumed() + 1;
        if (next <= ring.getCursor()) {
            CompletionSlot slot = inRing(next);
            CONSUMED.setRelease(this, next);
            return slot;
        }
        return hasSpilled ? unspill() : null;
    }

    private synchronized CompletionSlot unspill() {
        spilledNow = spilled.size() - 1;
        return spilled.removeFirst();
    }

    int size() {
        long done = lastConsumed();
        return ownSize() + (int) (ring.getCursor() - done) + spilledNow;
    }

    int ownSize() {
        long head = (long) OWN_HEAD.getAcquire(this);
        return (int) ((long) OWN_TAIL.getAcquire(this) - head);
    }

    /** Returns one of the consumer's own, counting from the oldest. To any other thread it is only a hint. */
    CompletionSlot ownAt(int index) {
        return own[(int) ((long) OWN_HEAD.getAcquire(this) + index) & (own.length - 1)];
    }

    long ownTaken() {
        return (long) OWN_HEAD.getAcquire(this);
    }

    boolean hasSpilled() {
        return spilledNow > 0;
    }

    long lastConsumed() {
        return (long) CONSUMED.getAcquire(this);
    }

    long lastClaimed() {
        return ring.getCursor();
    }

    /**
     * Returns a claimed slot, after waiting for its producer's few stores. To call it empty would hide the finished
     * completions behind it, and its producer may have missed a waiter's flag.
     */
    CompletionSlot inRing(long sequence) {
        for (int tries = 0; !ring.isAvailable(sequence) && sequence > lastConsumed(); tries++) {
            EndpointLock.pause(tries);
        }
        return slots[(int) sequence & (slots.length - 1)];
    }

    synchronized Position added() {
        return new Position((long) OWN_TAIL.getAcquire(this), ring.getCursor(), spilledEver);
    }

    synchronized Position taken() {
        return new Position((long) OWN_HEAD.getAcquire(this), lastConsumed(), spilledEver - spilled.size());
    }

    /** Visits every slot, used or not. Nothing may be added any more. */
    synchronized void forEachSlot(Consumer<CompletionSlot> action) {
        Arrays.stream(own).forEach(action);
        Arrays.stream(slots).forEach(action);
        spilled.forEach(action);
    }

    private boolean hasShared() {
        return ring.getCursor() != lastConsumed() || spilledNow > 0;
    }
}
