package org.itapi.kit;

import java.time.Duration;
import java.util.Set;
import org.itapi.ConnectionInfo;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.kit.poll.RingReader;
import org.itapi.runtime.ring.Immediate;
import org.itapi.runtime.ring.RingOwner;
import org.itapi.runtime.ring.RingWorker;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.runtime.ring.WaitSource;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * The transport-independent part of a software connection. A transport adds the steps of {@link Polled}, set-up and
 * teardown, and calls {@link #end} exactly when it stops touching posted memory. It may go on stepping afterwards, to
 * send its last bytes, until it calls {@link #retire()}.
 */
public abstract class SoftQueuePair extends Polled implements QueuePair {
    /** The runtime's side of the connection. */
    protected final QueuePairOwner owner;

    /** What the application has posted. */
    protected final SendQueue sends;

    /** Where the peer's messages go. */
    protected final ReceiveQueue receives;

    /** What carries out the peer's one-sided operations. */
    protected final Responder responder;

    private final SoftZone zone;
    /** Null if the pair gets its work by posts and reports it by ID, as it does behind a wrapper. */
    private @Nullable RingOwner rings;

    private boolean ended;

    /** Makes a pair in a zone. */
    @SuppressWarnings("this-escape") // The parts only keep the reference, and the zone uses it only for the lock.
    protected SoftQueuePair(SoftZone zone, QueuePairOwner owner) {
        super(zone.device(), owner);
        this.zone = zone;
        this.owner = owner;
        sends = new SendQueue(this, owner);
        receives = new ReceiveQueue(this, owner);
        responder = new Responder(this, zone, owner);
        zone.join(this);
        if (owner instanceof RingOwner runtime) {
            runtime.propose(this, new Worker(runtime));
        }
    }

    /** Lets go of the transport, under the lock, for {@link #close()}. It tries to deliver what has completed. */
    protected abstract void closeTransport();

    @Override
    public final boolean postSend(WorkRequest request) {
        if (ended) {
            return false;
        }
        sends.add(request);
        posted(request.flags().has(PostFlags.MORE));
        return true;
    }

    @Override
    public final boolean postReceive(WorkRequest request) {
        if (ended) {
            return false;
        }
        receives.add(request);
        receivePosted();
        return true;
    }

    @Override
    public final void close() {
        lock.lock();
        try {
            closeTransport();
            release(null);
        } finally {
            lock.unlock();
        }
    }

    /** Tells whether the connection has ended. */
    protected final boolean isEnded() {
        return ended;
    }

    /** Reports the end, once: orderly if there is no fault. */
    protected final void end(@Nullable Fault fault) {
        if (release(fault)) {
            owner.ended(fault == null ? null : fault.failure());
        }
    }

    /** Reports that the peer turned the connect away, unless the attempt has ended. */
    protected final void endRejected(@Nullable ConnectionInfo info, byte[] privateData) {
        if (release(null)) {
            owner.rejected(info, privateData);
        }
    }

    /** Runs a task under the lock after a delay, and then a step. */
    protected final ProgressThread.Timer after(Duration delay, Runnable task) {
        return progress.schedule(delay, () -> {
            lock.lock();
            try {
                task.run();
                step(true);
            } finally {
                lock.unlock();
            }
        });
    }

    private boolean release(@Nullable Fault fault) {
        if (ended) {
            return false;
        }
        ended = true;
        zone.leave(this);
        WorkRequest blamed = fault == null ? null : fault.request();
        if (fault != null && blamed != null && blamed.operation() != Operation.RECEIVE) {
            owner.sendFailed(blamed.id(), fault.failure().status(), 0);
        }
        sends.abandon();
        receives.abandon(fault);
        return true;
    }

    @Override
    final void collect() {
        if (rings != null && !ended) {
            rings.collect();
        }
    }

    /** Goes on with a message that was waiting for a receive. */
    private void receivePosted() {
        if (receives.isWaiting()) {
            inputReleased();
        }
    }

    private final class Worker implements RingWorker {
        private final RingOwner runtime;

        Worker(RingOwner runtime) {
            this.runtime = runtime;
        }

        @Override
        public void share(WorkRing sendRing, WorkRing receiveRing) {
            rings = runtime;
            sends.share(sendRing);
            receives.share(receiveRing);
            if (SoftQueuePair.this instanceof RingReader reader) {
                reader.ringsShared(sendRing, receiveRing);
            }
        }

        @Override
        public void sendsOffered(boolean more) {
            if (!ended) {
                posted(more);
            }
        }

        @Override
        public @Nullable Immediate immediate() {
            return SoftQueuePair.this instanceof RingReader reader ? reader.immediate() : null;
        }

        @Override
        public void explainWaits(Set<WaitReason> reasons) {
            sends.explainWaits(reasons);
            if (receives.isWaiting()) {
                // An answer may be there, behind the message.
                reasons.add(WaitReason.NO_RECEIVE);
            } else if (sends.awaited() != null) {
                reasons.add(WaitReason.SILENT_PEER);
            }
            if (SoftQueuePair.this instanceof WaitSource transport) {
                transport.explainWaits(reasons);
            }
        }

        @Override
        public void receivesOffered() {
            receivePosted();
        }
    }
}
