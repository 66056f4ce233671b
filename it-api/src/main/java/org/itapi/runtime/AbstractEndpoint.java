package org.itapi.runtime;

import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.Statistics;
import org.itapi.Status;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/** What connected and datagram endpoints share: the lock, the two ledgers, the counters, and the start of a post. */
abstract class AbstractEndpoint extends AbstractHandle {
    static final PostFlags NOT_FOR_RECEIVE = PostFlags.UNSIGNALLED
            .with(PostFlags.SOLICITED)
            .with(PostFlags.READ_FENCE)
            .with(PostFlags.UNLINK_FENCE)
            .with(PostFlags.UNLINK_SINK);
    static final PostFlags NOT_FOR_SEND = PostFlags.UNLINK_FENCE.with(PostFlags.UNLINK_SINK);

    /** How ring slots name an endpoint. It is emptied after the close, so that stale slots keep nothing alive. */
    static final class Tag {
        @Nullable
        AbstractEndpoint endpoint;

        private final AtomicInteger ledgers = new AtomicInteger(2);

        void drop() {
            if (ledgers.decrementAndGet() == 0) {
                endpoint = null;
            }
        }
    }

    final Tag tag = new Tag();
    final Pz zone;
    final EndpointLock lock = new EndpointLock();
    final Counters counters = new Counters();
    final Ledger sends;
    final Ledger receives;
    volatile EndpointOptions options;
    volatile @Nullable Failure cause;
    /** Whether successes may reach the dispatcher: not before the established event. */
    boolean mayComplete;
    /** Whether posts are flushed at once. */
    boolean ended;

    AbstractEndpoint(Pz zone, Completions forSends, Completions forReceives, EndpointOptions options) {
        super(Kind.ENDPOINT);
        this.zone = zone;
        this.options = options;
        tag.endpoint = this;
        sends = new Ledger(this, forSends, true, options.sendDepth());
        receives = new Ledger(
                this, forReceives, false, options.sharedReceiveQueue().isPresent() ? 1 : options.receiveDepth());
    }

    /** Throws unless the endpoint takes this operation now. Called under the lock. */
    abstract void admit(Operation operation);

    /** Tells whether one failed request ends the rest, as on a connection. */
    abstract boolean failureEndsAll();

    /** Hears that the ledger failed a request without the provider. */
    void requestRefused(Failure failure) {}

    /** Hears that a ledger has completed work while more was held, or while a disconnect waits. */
    void ledgerAdvanced() {}

    /** Hears, on the consumer's thread, that the completion of a shared receive is being consumed. */
    void sharedReceiveConsumed() {}

    public final ProtectionZone zone() {
        return zone;
    }

    public final Statistics statistics() {
        var snapshot = new Counters();
        addTo(snapshot);
        return snapshot;
    }

    void addTo(Counters sum) {
        sum.add(counters);
        sum.sends += Math.max(0, sends.outstanding());
        sum.receives += Math.max(0, receives.outstanding());
    }

    /** Returns a claimed request <em>with the lock held</em>, or null without it if there is no room. */
    final @Nullable Request begin(Ledger ledger, Operation operation, long cookie, PostFlags flags) {
        Request request = tryBegin(ledger, operation, cookie, flags);
        if (request == null) {
            // Silent operations may have finished, which frees room only once somebody looks.
            ledger.dispatcher.progress();
            request = tryBegin(ledger, operation, cookie, flags);
        }
        return request;
    }

    /** As {@link #begin}, but throws if there is no room. */
    final Request beginOrThrow(Ledger ledger, Operation operation, long cookie, PostFlags flags) {
        Request request = begin(ledger, operation, cookie, flags);
        if (request == null) {
            throw ledger.full();
        }
        return request;
    }

    private @Nullable Request tryBegin(Ledger ledger, Operation operation, long cookie, PostFlags flags) {
        Request request = null;
        lock.lock();
        try {
            requireOpen();
            admit(operation);
            request = ledger.claim(operation, cookie, flags);
            return request;
        } finally {
            if (request == null) {
                lock.unlock();
            }
        }
    }

    /** Adds a buffer to a request from {@link #begin}, submits it, and releases the lock. */
    final void commit(Ledger ledger, Request request, LocalBuffer buffer) {
        try {
            request.add(buffer);
            ledger.submit(request);
        } finally {
            lock.unlock();
        }
    }

    /** Adds one slice to a request from {@link #begin}, submits it, and releases the lock. */
    final boolean commit(Ledger ledger, Request request, Lmr region, long offset, long length) {
        try {
            request.add(region, offset, length);
            ledger.submit(request);
            return true;
        } finally {
            lock.unlock();
        }
    }

    public final void postReceive(LocalBuffer sink, long cookie, PostFlags flags) {
        check(flags, NOT_FOR_RECEIVE, Operation.RECEIVE);
        requireOpen();
        zone.check(sink, options.gather(), true);
        commit(receives, beginOrThrow(receives, Operation.RECEIVE, cookie, flags), sink);
    }

    public final boolean tryPostReceive(
            LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags) {
        check(flags, NOT_FOR_RECEIVE, Operation.RECEIVE);
        Lmr memory = zone.check(region, offset, length, true);
        Request request = begin(receives, Operation.RECEIVE, cookie, flags);
        return request != null && commit(receives, request, memory, offset, length);
    }

    static void check(PostFlags flags, PostFlags forbidden, Operation operation) {
        if (flags.has(forbidden)) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "The flags %s do not apply to this %s. Leave them out.",
                    flags.without(flags.without(forbidden)),
                    operation);
        }
    }

    /** Counts a finished request, and settles the link that it carried. */
    final void account(Request request) {
        boolean success = request.status == Request.SUCCESS;
        if (success) {
            counters.succeeded(request.reportedAs, request.moved);
        } else {
            counters.operationFailed(request.outcome());
        }
        Binding binding = request.binding;
        if (binding != null) {
            request.binding = null;
            binding.links.settle(binding, request.operation() == Operation.LINK, success);
        }
    }

    /** Completes all that is left, and whatever is posted from now on. */
    final void flush() {
        ended = true;
        sends.flush();
        receives.flush();
    }

    /** Runs a task under the lock. */
    final void locked(Runnable task) {
        lock.lock();
        try {
            task.run();
        } finally {
            lock.unlock();
        }
    }
}
