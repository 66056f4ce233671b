package org.itapi.kit.poll;

import org.itapi.ItException;
import org.itapi.runtime.jvm.GuardedLogger;
import org.itapi.runtime.ring.Consumers;
import org.itapi.runtime.ring.WaitableQueue;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * A software completion queue: the queue pairs on it that had traffic lately. A poll visits some of them one by one, and
 * asks the group's {@link ReadySet} about the rest, so idle ones cost it nothing and none is left out.
 */
public final class PollGroup implements WaitableQueue {
    private static final System.Logger LOG = new GuardedLogger("org.itapi.kit");

    /** By then a pair with no traffic has gone back to the adapter's thread. */
    private static final int LONGEST_SLEEP_MS = 100;

    final Ticker ticker;
    final DenseSet<Attendance> active = new DenseSet<>();
    final DenseSet<Attendance> visited = new DenseSet<>();

    /** How many pairs a poll finds only through the set. */
    private volatile int selected;

    /** The one pair that a poll must look at, if there is no other. It spares the commonest poll six dependent loads. */
    private volatile @Nullable Attendance only;

    /** How many pairs that cannot move to the set a poll visits at most. The adapter's thread serves the rest. */
    final int mostVisited;

    /** Held by whoever waits on the set. */
    private final EndpointLock turn = new EndpointLock();

    private ReadySet.@Nullable Source source;
    private volatile @Nullable ReadySet set;
    private volatile @Nullable Consumers consumers;
    private volatile boolean sleeping;
    private volatile boolean due;

    // Pollers share these without a lock: a lost update costs one visit.
    private int polledAt = -2;
    private int sleptAt = -2;
    private int next;

    public PollGroup(Ticker ticker, int mostVisited, ReadySet.@Nullable Source source) {
        this.ticker = ticker;
        this.mostVisited = mostVisited;
        this.source = source;
    }

    @Override
    public void serve(Consumers dispatcher) {
        consumers = dispatcher;
    }

    @Override
    public void poll(int limit) {
        polledAt = ticker.count();
        Attendance pair = only;
        if (pair != null) {
            pair.visit();
        } else {
            pollInTurn(limit);
        }
    }

    @Override
    public boolean isPollDue() {
        return polledAt != ticker.count() && active.size() > visited.size();
    }

    /** Goes on where the last poll stopped, so that each pair gets its turn however soon the limit is reached. */
    private void pollInTurn(int limit) {
        int count = visited.size();
        int turns = selected > 0 ? count + 1 : count;
        int before = turns > 0 ? pending() : 0;
        int at = next;
        for (int i = 0; i < turns; i++) {
            at = at + 1 < turns ? at + 1 : 0;
            if ((at < count ? visit(at) : select()) && pending() - before >= limit) {
                break;
            }
        }
        next = at;
    }

    private boolean visit(int index) {
        Attendance pair = visited.get(index);
        return pair != null && pair.visit();
    }

    private boolean select() {
        if (!turn.tryLock()) {
            return false;
        }
        try {
            ReadySet open = set;
            if (open != null) {
                open.await(0);
            }
            return true;
        } finally {
            // Serving a thousand sockets can take several ticks.
            polledAt = ticker.count();
            turn.unlock();
        }
    }

    @Override
    public void arm() {
        arm(active);
    }

    private static void arm(DenseSet<Attendance> pairs) {
        for (int i = pairs.size() - 1; i >= 0; i--) {
            Attendance pair = pairs.get(i);
            if (pair != null) {
                pair.arm();
            }
        }
    }

    @Override
    public boolean beginSleeping() {
        // With no active pair there is nothing to move into the set, and so no reason to have one.
        if (active.size() == 0 || readySet() == null || !turn.tryLock()) {
            return false;
        }
        sleeping = true;
        return true;
    }

    @Override
    public void armForSleeper() {
        due = false;
        // The others are watched already, through the set or by the adapter's thread.
        arm(visited);
    }

    @Override
    public boolean sleep(int millis) {
        ReadySet open = set;
        if (open != null) {
            open.await(due ? 0 : Math.min(millis, LONGEST_SLEEP_MS));
        }
        return active.size() > 0;
    }

    @Override
    public void wakeSleeper() {
        ReadySet open = set;
        if (open != null) {
            open.wakeUp();
        }
    }

    @Override
    public void endSleeping() {
        sleptAt = ticker.count();
        sleeping = false;
        turn.unlock();
    }

    @Override
    public void close() {
        turn.lock();
        try {
            ReadySet open;
            synchronized (this) {
                open = set;
                set = null;
                source = null;
            }
            if (open != null) {
                open.close();
            }
        } finally {
            turn.unlock();
        }
    }

    /** Returns the set, which is opened on first use; or null if there can be none. */
    @Nullable
    ReadySet readySet() {
        ReadySet open = set;
        return open != null ? open : openSet();
    }

    private synchronized @Nullable ReadySet openSet() {
        ReadySet.Source from = source;
        source = null;
        try {
            if (from != null) {
                set = from.openReadySet();
            }
        } catch (ItException e) {
            LOG.log(System.Logger.Level.DEBUG, "The adapter's thread will wake this dispatcher's waiters", e);
        }
        return set;
    }

    synchronized void setVisited(DenseSet.Entry<Attendance> entry, boolean isVisited) {
        visited.set(entry, isVisited);
        changeSelected(0);
    }

    synchronized void changeSelected(int change) {
        int count = selected + change;
        selected = count;
        only = count == 0 && visited.size() == 1 ? visited.get(0) : null;
    }

    /** Keeps the sleeper from blocking, because a pair has work left that no wake-up will come for. */
    void workIsDue() {
        due = true;
        if (sleeping && !turn.isHeld()) {
            wakeSleeper();
        }
    }

    boolean hasSleeper() {
        return sleeping;
    }

    boolean wasPolled() {
        return ticker.isRecent(polledAt);
    }

    /** Tells whether a thread serves the set now, or did in the last tick. */
    boolean isSetServed() {
        return !turn.isFree() || wasPolled() || wasSleptOn();
    }

    boolean wasSleptOn() {
        return ticker.isRecent(sleptAt);
    }

    boolean isWaitedOn() {
        Consumers dispatcher = consumers;
        return dispatcher != null && dispatcher.isWaitedOn();
    }

    private int pending() {
        Consumers dispatcher = consumers;
        return dispatcher == null ? 0 : dispatcher.pending();
    }
}
