package org.itapi.kit;

import java.util.concurrent.atomic.AtomicBoolean;
import org.itapi.Status;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.WorkOwner;

/**
 * A queue pair whose work is done by whoever polls its dispatcher, or else by the {@link ProgressThread}.
 *
 * <p>It starts <em>watched</em>: the transport wakes that thread for I/O, and the thread calls {@link #drive()}. Traffic
 * makes it <em>active</em>, so that polls visit it, and the first visit stops the watching. It is watched again when a
 * poller goes to sleep, or a tick passes with no visit; and it stops being active after a while with no traffic.
 *
 * <p>The protected methods run under the endpoint's lock, unless they say otherwise, and never inside one another.
 */
public abstract class Polled {
    @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack trace, and cannot be made when it is needed.
    private static final Fault OUT_OF_MEMORY = new Fault(
            Status.NO_RESOURCES,
            "The JVM ran out of memory. Raise -Xmx or -XX:MaxDirectMemorySize, or use fewer connections.");

    private static final int IDLE_TICKS = 25;
    private static final int ROUNDS = 16;

    /** The endpoint's lock. */
    protected final EndpointLock lock;

    /** The adapter's background thread. */
    protected final ProgressThread progress;

    private final PollGroup sendGroup;
    private final PollGroup receiveGroup;
    private final Runnable driver = this::driveQueued;
    private final AtomicBoolean driveQueued = new AtomicBoolean();
    private boolean active;
    private boolean retired;
    private boolean running;
    private boolean wantsReceive;
    private int idleTicks;
    // Pollers and the tick read these without the lock, as hints: a stale value delays work by one visit.
    private boolean wantsTransmit;
    private boolean watched = true;
    private boolean visited;

    /** Joins the completion queues of a {@link SoftDevice}. */
    protected Polled(SoftDevice device, WorkOwner owner) {
        lock = owner.lock();
        progress = device.progress();
        sendGroup = (PollGroup) owner.sendCompletions();
        receiveGroup = (PollGroup) owner.receiveCompletions();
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
            progress.execute(driver);
        }
    }

    /** Tells whether the progress thread is responsible for this pair now, rather than a poller. */
    protected final boolean isWatched() {
        return watched;
    }

    /** Notes that bytes came or went, which keeps this pair active. */
    protected final void noteTraffic() {
        idleTicks = 0;
        if (!active) {
            activate();
        }
    }

    /** Notes a post that took no step, and tells whether a later post, poll or tick will transmit for it. */
    protected final boolean defer(boolean more) {
        noteTraffic();
        if (more && active) {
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
            for (int round = 0; wantsTransmit && !retired; round++) {
                if (round == ROUNDS) {
                    driveSoon();
                    break;
                }
                runOnce();
            }
        } catch (OutOfMemoryError e) {
            progress.noteStarvation();
        } finally {
            running = false;
        }
    }

    /** Goes on with input that was held: now, or in the next step of the poller that is in charge or of whoever relieves it. */
    final void inputReleased() {
        wantsReceive = true;
        wantsTransmit = true;
        if (watched) {
            step(true);
        }
    }

    /** Stops all steps for good. Call it once the transport is closed. */
    protected final void retire() {
        retired = true;
        deactivate();
    }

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
            if (watched && !retired && watch()) {
                wantsReceive = true;
            }
            wantsTransmit |= wantsReceive;
        } catch (Fault fault) {
            failed(fault);
        } catch (InternalError e) {
            // The JVM reports a fault in mapped memory a little after the access, so it can surface anywhere in a step.
            failed(Fault.memoryGone(e));
        } catch (OutOfMemoryError e) {
            failed(OUT_OF_MEMORY);
        } catch (RuntimeException e) {
            ProgressThread.logError("A step failed; its connection ends", e);
            failed(new Fault(Status.PROVIDER_ERROR, "The provider failed with " + e + ". The log has the details."));
        }
    }

    private void failed(Fault fault) {
        fail(fault);
        // The transport may have last words to send.
        wantsTransmit = true;
    }

    final void poll() {
        visited = true;
        if ((watched || wantsTransmit || mayHaveWork()) && lock.tryLock()) {
            try {
                if (watched && active) {
                    watched = false;
                    unwatch();
                }
                step(true);
            } finally {
                lock.unlock();
            }
        }
    }

    final void arm() {
        lock.lock();
        try {
            watched = true;
            step(false);
        } finally {
            lock.unlock();
        }
    }

    final void tick() {
        boolean attended = visited;
        visited = false;
        // Racy, and harmless: at worst a busy pair is watched until its next traffic.
        boolean idle = ++idleTicks > IDLE_TICKS;
        if (idle || (!attended && (!watched || wantsTransmit))) {
            lock.lock();
            try {
                if (idle && active) {
                    deactivate();
                    idled();
                }
                watched = true;
                step(false);
            } finally {
                lock.unlock();
            }
        }
    }

    private void driveQueued() {
        driveQueued.set(false);
        drive();
    }

    private void activate() {
        if (!retired && sendGroup.hasRoom() && receiveGroup.hasRoom()) {
            active = true;
            sendGroup.active.add(this);
            if (!receiveGroup.equals(sendGroup)) {
                receiveGroup.active.add(this);
            }
            progress.activate(this);
        }
    }

    private void deactivate() {
        if (active) {
            active = false;
            sendGroup.active.remove(this);
            receiveGroup.active.remove(this);
            progress.deactivate(this);
        }
    }
}
