package org.itapi.kit;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.atomic.AtomicBoolean;
import org.itapi.Status;
import org.itapi.kit.poll.Attendance;
import org.itapi.kit.poll.Courtesy;
import org.itapi.kit.poll.Movable;
import org.itapi.kit.poll.PollGroup;
import org.itapi.kit.poll.Steps;
import org.itapi.runtime.ring.SeparateCalls;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.WorkOwner;

/**
 * A queue pair whose work is done by whoever polls its dispatcher, or else by the {@link ProgressThread}.
 *
 * <p>It starts <em>watched</em>: the transport wakes that thread for I/O, and the thread calls {@link #drive()}. Traffic
 * makes it <em>active</em>, so that polls visit it, and a visit stops the watching unless somebody waits. It is watched
 * again when a poller goes to sleep, or a tick passes with no poll; and it stops being active after a while with no traffic.
 *
 * <p>The protected methods run under the endpoint's lock, unless they say otherwise, and never inside one another.
 */
public abstract class Polled {
    @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack trace, and cannot be made when it is needed.
    private static final Fault OUT_OF_MEMORY = new Fault(
            Status.NO_RESOURCES,
            "The JVM ran out of memory. Raise -Xmx or -XX:MaxDirectMemorySize, or use fewer connections.");

    /** How often one step may repeat before it lets go of the lock. */
    private static final int ROUNDS = 4;

    private static final MethodHandle RUN_ONCE =
            SeparateCalls.find(MethodHandles.lookup(), Polled.class, "runOnce", void.class);

    /** The endpoint's lock. */
    protected final EndpointLock lock;

    /** The adapter's background thread. */
    protected final ProgressThread progress;

    private final MethodHandle runOnce = RUN_ONCE;
    private final Attendance attendance;
    private final Runnable driver = this::driveQueued;
    private final AtomicBoolean driveQueued = new AtomicBoolean();
    private boolean retired;
    private boolean running;
    private boolean wantsReceive;
    private boolean wantsTransmit;

    /** Joins the completion queues of a {@link SoftDevice}. */
    @SuppressWarnings("this-escape") // Nothing is called before the first traffic.
    protected Polled(SoftDevice device, WorkOwner owner) {
        lock = owner.lock();
        progress = device.progress();
        attendance = new Attendance(
                new OwnSteps(),
                lock,
                this instanceof Movable movable ? movable : null,
                (PollGroup) owner.sendCompletions(),
                (PollGroup) owner.receiveCompletions());
    }

    /** Takes a bounded amount of what has arrived, without blocking. */
    protected abstract void receive();

    /** Sends a bounded amount of what is waiting, without blocking. It follows every {@link #receive()}. */
    protected abstract void transmit();

    /**
     * Has the transport wake the progress thread for whatever this pair now waits for: input, unless that is held, and
     * room for output. Called again after each step while watched, so make a repeat cheap.
     *
     * @return true if there is work already that no wake-up will come for
     */
    protected abstract boolean watch();

    /** Says that a poller has taken over, so wake-ups are not needed. A late one does no harm. */
    protected abstract void unwatch();

    /** Ends the connection for a fault that a step threw, and tells the peer if the transport can. */
    protected abstract void fail(Fault fault);

    /** Tells whether a step might find work. Called <em>without</em> the lock, on every poll. */
    protected boolean mayHaveWork() {
        return true;
    }

    /** Hears that there has been no traffic for a while: the time to give memory back. */
    protected void idled() {}

    /** Takes a step now. For the reactor, timers and workers; the caller holds no other endpoint's lock. */
    public final void drive() {
        lock.lock();
        try {
            step(true);
        } finally {
            lock.unlock();
        }
    }

    /** Has the progress thread take a step soon. Any thread may call it, whatever it holds. */
    public final void driveSoon() {
        if (!driveQueued.getAndSet(true)) {
            try {
                progress.execute(driver);
            } catch (OutOfMemoryError e) {
                driveQueued.set(false);
                throw e;
            }
        }
    }

    /** Tells whether the progress thread is responsible for this pair now, rather than a poller. */
    protected final boolean isWatched() {
        return attendance.isWatched();
    }

    /** Notes that bytes came or went, which keeps this pair active. */
    protected final void noteTraffic() {
        attendance.noteTraffic();
    }

    /** Notes a post that took no step, and tells whether a later post, poll or tick will transmit for it. */
    protected final boolean defer(boolean more) {
        noteTraffic();
        if (more && attendance.putOff()) {
            wantsTransmit = true;
            return true;
        }
        return false;
    }

    /** Transmits after a post: now, or with the next post, poll or tick if more is to come. */
    protected final void posted(boolean more) {
        if (!defer(more)) {
            step(false);
        }
    }

    /** Runs {@link #receive()} if asked, and {@link #transmit()}. From inside a step, it has that step repeat them. */
    protected final void step(boolean receive) {
        wantsReceive |= receive;
        wantsTransmit = true;
        if (running) {
            return;
        }
        running = true;
        try {
            // The adapter's thread has all other connections to look after, so it takes one round of bulk input.
            boolean timed = attendance.isWatched() && progress.isCurrent();
            long start = timed ? System.nanoTime() : 0;
            for (int round = 0; wantsTransmit && !retired; round++) {
                boolean tookBulk =
                        timed && round > 0 && wantsReceive && System.nanoTime() - start > Courtesy.LONG_STEP_NS;
                if (round == ROUNDS || tookBulk) {
                    if (!attendance.carryOn()) {
                        driveSoon();
                    }
                    break;
                }
                runOnce.invokeExact(this);
            }
        } catch (OutOfMemoryError e) {
            progress.noteStarvation(e);
        } catch (Throwable thrown) {
            throw SeparateCalls.rethrow(thrown);
        } finally {
            running = false;
        }
    }

    /** Goes on with input that was held: now, or in the next step of the poller that is in charge or of whoever relieves it. */
    final void inputReleased() {
        wantsReceive = true;
        wantsTransmit = true;
        if (attendance.isWatched() || !attendance.putOff()) {
            step(true);
        }
    }

    /** Stops all steps for good. Call it once the transport is closed. */
    protected final void retire() {
        retired = true;
        attendance.retire();
    }

    /** Has the runtime complete what the step has finished. */
    void collect() {}

    /** Collects now, unless a step is under way that will. */
    final void collectUnlessStepping() {
        if (!running) {
            collect();
        }
    }

    @SuppressWarnings("UnusedMethod") // It is one of the SeparateCalls.
    private void runOnce() {
        try {
            if (wantsReceive) {
                wantsReceive = false;
                receive();
            }
            wantsTransmit = false;
            if (!retired) {
                transmit();
            }
            collect();
            if (attendance.isWatched() && !retired) {
                attendance.route();
                if (watch()) {
                    wantsReceive = true;
                }
            }
            wantsTransmit |= wantsReceive;
        } catch (Fault fault) {
            failed(fault);
        } catch (InternalError e) {
            // A transport that reads a caller's memory by itself gets the JVM's report of a missing page late.
            failed(Fault.memoryGone(e));
        } catch (OutOfMemoryError e) {
            failed(OUT_OF_MEMORY);
        } catch (RuntimeException | Error e) {
            ProgressThread.logError("A step failed; its connection ends", e);
            failed(new Fault(Status.PROVIDER_ERROR, "The provider failed with " + e + ". The log has the details."));
        }
    }

    private void failed(Fault fault) {
        fail(fault);
        collect();
        // The transport may have last words to send.
        wantsTransmit = true;
    }

    private void driveQueued() {
        driveQueued.set(false);
        drive();
    }

    private final class OwnSteps implements Steps {
        @Override
        public boolean isPending() {
            return wantsTransmit && !retired;
        }

        @Override
        public boolean mayHaveWork() {
            return wantsTransmit || Polled.this.mayHaveWork();
        }

        @Override
        public void step(boolean receive) {
            Polled.this.step(receive);
        }

        @Override
        public void unwatch() {
            Polled.this.unwatch();
        }

        @Override
        public void idled() {
            Polled.this.idled();
        }
    }
}
