package org.itapi.kit.poll;

import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * Decides who does one queue pair's work. At every moment somebody is responsible for it:
 *
 * <table>
 *   <caption>Who is responsible</caption>
 *   <tr><th>State</th><th>Who</th><th>Entered when</th></tr>
 *   <tr><td>not watched</td><td>Polls, which visit it</td><td>A poll visits it while nobody waits</td></tr>
 *   <tr><td>watched, in the set</td><td>Whoever sleeps on the dispatcher, or polls it</td>
 *       <td>A thread sleeps there, or there are too many pairs to visit</td></tr>
 *   <tr><td>watched, not in the set</td><td>The adapter's thread</td>
 *       <td>A waiter parks, a tick passes with no poll, or traffic has stopped</td></tr>
 * </table>
 *
 * <p>Traffic makes a pair <em>active</em>, and only an active one leaves the last state. The endpoint's lock guards all
 * changes. Polls and ticks look without it, and a stale look delays work by one of them.
 */
public final class Attendance {
    private static final int IDLE_TICKS = 25;
    private static final int REFUSALS_TO_YIELD = 1024;

    private final Steps steps;
    private final EndpointLock lock;
    private final @Nullable Movable movable;

    /** The receive queue's group, whose set is the only one that this pair joins. */
    private final PollGroup home;

    /** The send queue's group, which may be the same. */
    private final PollGroup other;

    private final DenseSet.Entry<Attendance> ticked = new DenseSet.Entry<>(this);
    private final DenseSet.Entry<Attendance> activeAtHome = new DenseSet.Entry<>(this);
    private final DenseSet.Entry<Attendance> visitedAtHome = new DenseSet.Entry<>(this);
    private final DenseSet.Entry<Attendance> activeAtOther = new DenseSet.Entry<>(this);
    private final DenseSet.Entry<Attendance> visitedAtOther = new DenseSet.Entry<>(this);

    private boolean active;
    private boolean watched = true;
    private boolean inSet;

    /** Whether polls find this pair through the set, and visit it only for work that was left. */
    private boolean selected;

    private boolean visited;
    private boolean retired;
    private int idleTicks;

    /** How often a poll has found the lock taken. Pollers share it without a lock. */
    private int refusals;

    public Attendance(Steps steps, EndpointLock lock, @Nullable Movable movable, PollGroup sends, PollGroup receives) {
        this.steps = steps;
        this.lock = lock;
        this.movable = movable;
        home = receives;
        other = sends;
    }

    public boolean isWatched() {
        return watched;
    }

    public void noteTraffic() {
        idleTicks = 0;
        if (!active) {
            activate();
        }
    }

    /** Has a poll, a sleeper or a tick do work that was put off, or returns false if none would. */
    public boolean putOff() {
        if (active && !visited) {
            setVisited(true);
        }
        return active;
    }

    /** Has a poll or a sleeper go on at once with work that a step left, or returns false if the adapter's thread must. */
    public boolean carryOn() {
        if (!putOff() || (watched && !inSet)) {
            return false;
        }
        if (watched) {
            home.workIsDue();
        }
        return true;
    }

    /** Sends the wake-ups to whoever is responsible now. Call it before asking for them. */
    public void route() {
        if (movable != null && inSet != belongsInSet()) {
            ReadySet set = inSet ? null : home.readySet();
            if (inSet || set != null) {
                movable.watchThrough(set);
                setMode(set != null, selected);
            }
        }
    }

    public void retire() {
        retired = true;
        deactivate();
    }

    /** Takes a step for a poll, if one may be needed, and tells whether it did. */
    boolean visit() {
        if (!(watched || steps.mayHaveWork())) {
            return false;
        }
        if (!lock.tryLock()) {
            noteRefusal();
            return false;
        }
        try {
            if (selected) {
                finishPending();
            } else {
                if (watched && active && !home.isWaitedOn() && !other.isWaitedOn()) {
                    watched = false;
                    steps.unwatch();
                }
                steps.step(true);
            }
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** The lock's holder may be waiting for the poller's core, and a loop of polls would keep it from there for milliseconds. */
    @SuppressWarnings("ThreadPriorityCheck")
    private void noteRefusal() {
        if (++refusals % REFUSALS_TO_YIELD == 0 && !Thread.currentThread().isVirtual()) {
            Thread.yield();
        }
    }

    /** Has wake-ups come for a waiter, who has said that it waits. */
    void arm() {
        // Whoever takes the lock after this look sees the waiter, and leaves the pair watched.
        if (lock.isFree() && watched && inSet == belongsInSet() && !steps.isPending()) {
            return;
        }
        lock.lock();
        try {
            watched = true;
            steps.step(false);
            stopVisitsIfDone();
        } finally {
            lock.unlock();
        }
    }

    void tick() {
        // Racy, and harmless: at worst a busy pair is watched until its next traffic.
        boolean idle = ++idleTicks > IDLE_TICKS;
        boolean neglected = (!watched || steps.isPending()) && !home.wasPolled() && !other.wasPolled();
        boolean promoted = selected && hasRoomForVisits();
        // If the lock is taken, somebody is at work here, and the other pairs must not wait for that.
        if ((idle || neglected || promoted || (inSet && !belongsInSet())) && lock.tryLock()) {
            try {
                if (idle && active) {
                    deactivate();
                    steps.idled();
                } else if (promoted && active) {
                    setMode(inSet, false);
                    setVisited(true);
                }
                watched |= neglected;
                route();
                if (watched) {
                    steps.step(false);
                }
            } finally {
                lock.unlock();
            }
        }
    }

    private void finishPending() {
        if (steps.isPending()) {
            steps.step(false);
        }
        stopVisitsIfDone();
    }

    private void stopVisitsIfDone() {
        if (selected && visited && !steps.isPending()) {
            setVisited(false);
        }
    }

    private boolean belongsInSet() {
        if (movable == null || !active || (isSplit() && other.isWaitedOn())) {
            return false;
        }
        if (home.hasSleeper()) {
            return true;
        }
        // Between two waits of a blocking loop the pair stays where it is, which saves two system calls.
        return !home.isWaitedOn() && (selected ? home.isSetServed() : inSet && home.wasSleptOn());
    }

    private boolean hasRoomForVisits() {
        int most = movable != null ? movable.mostVisited() : home.mostVisited;
        return home.visited.size() < most && other.visited.size() < most;
    }

    private void activate() {
        boolean crowded = !hasRoomForVisits();
        if (!retired && (!crowded || movable != null)) {
            setMode(false, crowded && home.readySet() != null);
            setActive(true);
            setVisited(!selected);
        }
    }

    private void deactivate() {
        if (active) {
            setVisited(false);
            setActive(false);
            watched = true;
            route();
            setMode(false, false);
        }
    }

    private void setMode(boolean nowInSet, boolean nowSelected) {
        int change = (nowInSet && nowSelected ? 1 : 0) - (inSet && selected ? 1 : 0);
        inSet = nowInSet;
        selected = nowSelected;
        if (change != 0) {
            home.changeSelected(change);
        }
    }

    private void setActive(boolean now) {
        active = now;
        home.ticker.set(ticked, now);
        home.active.set(activeAtHome, now);
        if (isSplit()) {
            other.active.set(activeAtOther, now);
        }
    }

    private void setVisited(boolean now) {
        visited = now;
        home.setVisited(visitedAtHome, now);
        if (isSplit()) {
            other.setVisited(visitedAtOther, now);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isSplit() {
        return other != home;
    }
}
