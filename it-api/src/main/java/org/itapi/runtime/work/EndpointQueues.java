package org.itapi.runtime.work;

import java.util.Objects;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.Handle;
import org.itapi.Operation;
import org.itapi.runtime.events.CompletionSource;
import org.itapi.runtime.events.WorkDispatcher;
import org.itapi.runtime.handle.Counters;
import org.itapi.runtime.memory.ZoneMemory;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/** An endpoint's two queues, with their lock and counters. Connected and datagram endpoints have one each. */
public final class EndpointQueues implements CompletionSource.Owner {
    private static final Operation[] OPERATIONS = Operation.values();

    public final ZoneMemory memory;
    public final EndpointLock lock;
    public final Counters counters = new Counters();
    public final WorkQueue sends;
    public final WorkQueue receives;

    /** Null unless receives come from a shared queue. */
    public final @Nullable SharedIntake shared;

    public volatile @Nullable Failure cause;

    /** Whether successes may reach the dispatcher: not before the established event. */
    public boolean mayComplete;

    /** Whether posts are flushed at once. */
    public boolean ended;

    final EndpointRules rules;
    final CompletionSource source = new CompletionSource(this);

    /** Whether one failed request ends the rest, as on a connection. */
    final boolean failureEndsAll;

    private final Handle handle;
    private volatile EndpointOptions options;

    /** The operations that the rules have admitted since the state last changed, as bits. */
    private int admitted;

    /** Where an endpoint's work completes, and where its receives come from if they are not its own. */
    public record Wiring(
            ZoneMemory memory,
            WorkDispatcher sends,
            WorkDispatcher receives,
            @Nullable SharedReceivePool shared) {}

    public EndpointQueues(Handle handle, EndpointRules rules, Wiring wiring, EndpointOptions options) {
        this.handle = handle;
        this.rules = rules;
        this.options = options;
        memory = wiring.memory;
        lock = memory.locks.newLock();
        failureEndsAll = handle instanceof Endpoint;
        sends = new WorkQueue(this, wiring.sends, true, options.sendDepth());
        receives = new WorkQueue(this, wiring.receives, false, options.receiveDepth());
        shared = wiring.shared == null ? null : new SharedIntake(wiring.shared, receives, rules);
    }

    public EndpointOptions options() {
        return options;
    }

    /** Replaces the options while both queues are empty. */
    public void modify(EndpointOptions changed) {
        options = changed;
        sends.setDepth(changed.sendDepth());
        receives.setDepth(changed.receiveDepth());
    }

    @SuppressWarnings("EnumOrdinal") // Ordinals are bit positions in memory only.
    static int bit(Operation operation) {
        return 1 << operation.ordinal();
    }

    void admit(Operation operation) {
        admitAll(bit(operation));
    }

    /** Throws unless the endpoint takes some operations now, given as their {@link #bit}s. */
    void admitAll(int operations) {
        if ((operations & ~admitted) != 0) {
            consultRules(operations);
        }
    }

    private void consultRules(int operations) {
        for (Operation operation : OPERATIONS) {
            if ((operations & bit(operation)) != 0) {
                rules.admit(operation);
            }
        }
        admitted |= operations;
    }

    /** Has each operation admitted anew. Call it under the lock when the endpoint's state changes, or it closes. */
    public void stateChanged() {
        admitted = 0;
    }

    /** Completes what the provider has finished. */
    public void collect() {
        receives.collect();
        sends.collect();
        if (shared != null && mayComplete) {
            shared.applyWatermarks();
        }
    }

    /** Offers what is held, and what the provider turned down. */
    public void resume() {
        receives.offerHeld();
        sends.offerHeld();
    }

    /** Completes all that is left, and whatever is posted from now on. */
    public void flush() {
        ended = true;
        stateChanged();
        sends.flush();
        receives.flush();
    }

    /** Makes the queues of an ended endpoint fit for another connection. */
    public void reset() {
        cause = null;
        ended = false;
        mayComplete = false;
        stateChanged();
    }

    /** Lets go of a closed endpoint, whose queues have been flushed. */
    public void closed() {
        memory.locks.remove(lock);
        sends.dispatcher.dropLater(source);
        receives.dispatcher.dropLater(source);
    }

    /** Runs a task under the lock. */
    public void locked(Runnable task) {
        lock.lock();
        try {
            task.run();
        } finally {
            lock.unlock();
        }
    }

    public void addGauges(Counters sum) {
        sum.sends += sends.outstanding();
        sum.receives += receives.outstanding();
    }

    @Override
    public Handle handle() {
        return handle;
    }

    @Override
    public @Nullable Failure cause() {
        return cause;
    }

    @Override
    public void sharedReceiveConsumed() {
        Objects.requireNonNull(shared).consumed();
    }

    /** Gives the depths in words. */
    public String depths() {
        return "sends %d/%d, receives %d/%d"
                .formatted(sends.outstanding(), options.sendDepth(), receives.outstanding(), options.receiveDepth());
    }
}
