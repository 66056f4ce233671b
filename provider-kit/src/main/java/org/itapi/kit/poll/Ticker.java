package org.itapi.kit.poll;

/** The clock by which the adapter's thread looks after active pairs. It runs only while there are any. */
public final class Ticker {
    public static final long TICK_NS = 2_000_000;

    private final DenseSet<Attendance> active = new DenseSet<>();
    private final Runnable start;
    private volatile int count;

    /** @param start makes sure that the thread will tick */
    public Ticker(Runnable start) {
        this.start = start;
    }

    public boolean isNeeded() {
        return active.size() > 0;
    }

    /** Only the adapter's thread calls it. */
    public void tick() {
        int next = count + 1;
        count = next;
        for (int i = active.size() - 1; i >= 0; i--) {
            Attendance pair = active.get(i);
            if (pair != null) {
                pair.tick();
            }
        }
    }

    int count() {
        return count;
    }

    /** Tells whether no whole tick has passed since {@link #count()} gave a value. */
    boolean isRecent(int earlierCount) {
        return Integer.compareUnsigned(count - earlierCount, 1) <= 0;
    }

    void set(DenseSet.Entry<Attendance> entry, boolean isActive) {
        active.set(entry, isActive);
        if (isActive) {
            start.run();
        }
    }
}
