package org.itapi.runtime.events;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.LockGroup;
import org.itapi.testing.Meeting;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The runtime's lock-free handshakes, for jcstress. {@link RuntimeRacesTest} runs them. */
public final class RuntimeRaces {
    private static final CompletionQueue IDLE = new CompletionQueue() {
        @Override
        public void poll(int limit) {}

        @Override
        public void arm() {}

        @Override
        public void close() {}
    };

    private RuntimeRaces() {}

    /** A dispatcher, and a thread that is about to sleep on it. */
    private static final class Wait {
        final Feeder feeder = new Feeder(IDLE, 2);
        final Meeting meeting = new Meeting();
        Waiters.Waiter waiter;

        boolean beginAndLook() {
            meeting.attend();
            waiter = feeder.dispatcher.waiters.begin(true);
            return feeder.dispatcher.isReady();
        }

        void complete() {
            meeting.attend();
            feeder.dispatcher.addSuccess(feeder.source, 0, 1, 0);
        }
    }

    /** A completion goes into the ring while a thread begins to wait. */
    @JCStressTest
    @Outcome(id = "false, false", expect = FORBIDDEN, desc = "The waiter sleeps, and nobody wakes it")
    @Outcome(expect = ACCEPTABLE, desc = "The waiter sees the completion, or is woken")
    @State
    public static class WakeUpForTheRing {
        private final Wait wait = new Wait();

        @Actor
        public void complete() {
            wait.complete();
        }

        @Actor
        public void sleep(ZZ_Result result) {
            result.r1 = wait.beginAndLook();
        }

        @Arbiter
        public void woken(ZZ_Result result) {
            result.r2 = !wait.waiter.isQueued();
        }
    }

    /** A poller leaves a completion of its own behind while a thread begins to wait. */
    @JCStressTest
    @Outcome(id = "false, false", expect = FORBIDDEN, desc = "The waiter sleeps, and nobody wakes it")
    @Outcome(expect = ACCEPTABLE, desc = "The waiter sees the completion, or is woken")
    @State
    public static class WakeUpForLeftovers {
        private final Wait wait = new Wait();

        public WakeUpForLeftovers() {
            wait.feeder.completeMarked(0, WorkRecord.QUIET);
        }

        @Actor
        public void poll() {
            wait.feeder.dispatcher.poll(_ -> wait.complete(), 1);
        }

        @Actor
        public void sleep(ZZ_Result result) {
            result.r1 = wait.beginAndLook();
        }

        @Arbiter
        public void woken(ZZ_Result result) {
            result.r2 = !wait.waiter.isQueued();
        }
    }

    /** Memory is revoked while a lock that its group has not listed is taken to use it. */
    @JCStressTest
    @Outcome(id = "false, true", expect = FORBIDDEN, desc = "The memory was used after the wait")
    @Outcome(expect = ACCEPTABLE, desc = "The use was refused, or over when the wait ended")
    @State
    public static class RevokeAgainstHolder {
        private final LockGroup group = new LockGroup();
        private final EndpointLock lock = group.newLock();
        private final Meeting meeting = new Meeting();
        private volatile boolean revoked;
        private boolean used;

        @Actor
        public void use() {
            meeting.attend();
            lock.lock();
            if (!revoked) {
                // As long as a small copy.
                for (int i = 0; i < 8; i++) {
                    Thread.onSpinWait();
                }
                used = true;
            }
            lock.unlock();
        }

        @Actor
        public void revoke(ZZ_Result result) {
            meeting.attend();
            revoked = true;
            group.awaitHolders();
            result.r1 = used;
        }

        @Arbiter
        public void later(ZZ_Result result) {
            result.r2 = used;
        }
    }
}
