package org.itapi.runtime;

import com.lmax.disruptor.BusySpinWaitStrategy;
import com.lmax.disruptor.MultiProducerSequencer;
import com.lmax.disruptor.Sequence;
import com.lmax.disruptor.Sequencer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.Status;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * The completion dispatcher: a Disruptor ring that any thread fills and one thread at a time drains.
 *
 * <p>Room is reserved at the post, so claiming a slot never waits. Room is freed just before the handler runs, so that
 * it can post again; the ring has one slot more than the size, for the view that the handler still holds.
 */
final class Completions extends Dispatcher<Completion> implements CompletionDispatcher {
    private static final int BATCH = 64;

    final CompletionQueue queue;
    private final Sequencer ring;
    private final CompletionSlot[] slots;
    private final int mask;
    private final Sequence consumed = new Sequence();
    private final EndpointLock consumer = new EndpointLock();
    // Room in use is their difference. Only the consumer adds to the second, which spares it an atomic instruction.
    private final AtomicLong reserved = new AtomicLong();
    private final AtomicLong freed = new AtomicLong();
    private final AtomicLong readyThrough = new AtomicLong(-1);
    private final List<Lease> leases = new ArrayList<>();
    private final ArrayDeque<Departure> departed = new ArrayDeque<>();
    private volatile long scanned = -1;
    private volatile boolean solicitedOnly;
    private volatile boolean discarding;

    /** Room that comes back once the completions up to a sequence are consumed. */
    private record Lease(long sequence, int room) {}

    private record Departure(long sequence, AbstractEndpoint.Tag tag) {}

    Completions(Adapter adapter, int size) {
        super(adapter, size);
        slots = new CompletionSlot[Integer.highestOneBit(size) * 2];
        Arrays.setAll(slots, _ -> new CompletionSlot());
        mask = slots.length - 1;
        ring = new MultiProducerSequencer(slots.length, new BusySpinWaitStrategy());
        ring.addGatingSequences(consumed);
        queue = adapter.device.createCompletionQueue(size);
    }

    boolean reserve(int room) {
        while (true) {
            long before = reserved.get();
            if (before + room - freed.getAcquire() > size) {
                if (!reclaim()) {
                    return false;
                }
            } else if (reserved.compareAndSet(before, before + room)) {
                return true;
            }
        }
    }

    /** Frees room that no queued completion holds. */
    void unreserve(int room) {
        reserved.getAndAdd(-room);
    }

    /** Frees room that the completions queued now may hold. */
    synchronized void unreserveLater(int room) {
        leases.add(new Lease(ring.getCursor(), room));
    }

    private synchronized boolean reclaim() {
        if (leases.isEmpty() || leases.getFirst().sequence > consumed.get()) {
            return false;
        }
        unreserve(leases.removeFirst().room);
        return true;
    }

    /** Drops a closed endpoint's tag once its completions are consumed, and those of earlier ones that are due. */
    synchronized void dropLater(AbstractEndpoint.Tag tag) {
        departed.add(new Departure(ring.getCursor(), tag));
        long done = consumed.get();
        // The last one consumed may still be lent to a handler.
        long finished = consumer.isFree() ? done : done - 1;
        while (!departed.isEmpty() && departed.getFirst().sequence <= finished) {
            departed.removeFirst().tag.drop();
        }
    }

    long roomInUse() {
        return reserved.get() - freed.get();
    }

    /** Queues a finished request. Follow a run of these with {@link #published()}. */
    void add(AbstractEndpoint endpoint, Request request) {
        long sequence = ring.next();
        slots[(int) sequence & mask].fill(endpoint, request);
        ring.publish(sequence);
    }

    void solicitedArrived() {
        readyThrough.accumulateAndGet(ring.getCursor(), Math::max);
        published();
    }

    @Override
    public int poll(Consumer<? super CompletionView> handler, int limit) {
        Objects.requireNonNull(handler);
        Errors.requirePositive("The limit", limit);
        requireOpen();
        if (pending() < limit) {
            queue.poll(limit);
        }
        int count = 0;
        if (pending() > 0 && consumer.tryLock()) {
            try {
                for (CompletionSlot slot; count < limit && isOpen() && (slot = consume()) != null; count++) {
                    handler.accept(slot);
                }
            } finally {
                leave();
            }
        }
        if (count < limit) {
            drained();
        }
        return count;
    }

    @Override
    public Completion take(Duration timeout) {
        if (consumer.isHeld()) {
            throw Errors.of(
                    Status.INVALID_STATE,
                    "A poll's handler cannot take from the same dispatcher. Return from it first.");
        }
        return super.take(timeout);
    }

    @Override
    @Nullable
    Completion next() {
        if (pending() == 0 || !consumer.tryLock()) {
            return null;
        }
        try {
            CompletionSlot slot = consume();
            return slot == null ? null : slot.copy();
        } finally {
            leave();
        }
    }

    private @Nullable CompletionSlot consume() {
        if (pending() == 0) {
            return null;
        }
        long sequence = consumed.get() + 1;
        CompletionSlot slot = filled(sequence);
        consumed.set(sequence);
        if (slot.isShared()) {
            slot.owner().sharedReceiveConsumed();
        } else {
            freed.setRelease(freed.getPlain() + 1);
        }
        return slot;
    }

    /**
     * Returns a claimed slot, after waiting for its producer's few stores. To call it empty would hide the finished
     * completions behind it, and its producer may have missed a waiter's flag.
     */
    private CompletionSlot filled(long sequence) {
        for (int tries = 0; !ring.isAvailable(sequence) && sequence > consumed.get(); tries++) {
            EndpointLock.pause(tries);
        }
        return slots[(int) sequence & mask];
    }

    private void leave() {
        consumer.unlock();
        if (discarding) {
            dropEvents();
        }
    }

    @Override
    boolean isReady() {
        long done = consumed.get();
        long last = ring.getCursor();
        if (last <= done) {
            return false;
        }
        if (done < readyThrough.get()) {
            return true;
        }
        for (long sequence = Math.max(done, scanned) + 1; sequence <= last; sequence++) {
            CompletionSlot slot = filled(sequence);
            if (!slot.isSuccess()
                    || (solicitedOnly ? slot.isSolicited() : !slot.isQuiet() && sequence - done >= threshold)) {
                if (sequence > done + 1) {
                    readyThrough.accumulateAndGet(solicitedOnly || threshold == 1 ? sequence : last, Math::max);
                }
                return true;
            }
        }
        scanned = last;
        return false;
    }

    @Override
    public int pending() {
        long done = consumed.get();
        return (int) (ring.getCursor() - done);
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
        scanned = -1;
        super.modeChanged();
    }

    @Override
    boolean progress() {
        queue.poll(BATCH);
        return true;
    }

    @Override
    void arm() {
        queue.arm();
    }

    @Override
    void discard() {
        discarding = true;
        dropEvents();
        queue.close();
    }

    /** Consumes what is left, so that shared queues get their places back. A poll under way does so when it ends. */
    private void dropEvents() {
        if (consumer.tryLock()) {
            try {
                while (consume() != null) {}
            } finally {
                consumer.unlock();
            }
        }
    }
}
