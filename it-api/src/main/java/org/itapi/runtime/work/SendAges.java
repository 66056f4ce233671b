package org.itapi.runtime.work;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.WorkRing;

/**
 * Finds how long operations have been unfinished, though a post reads no clock. About once a second it notes how far each
 * send queue is posted: until all of that has completed, the oldest operation is as old as the note at least.
 *
 * <p>It reads the cursors without their locks, and a sweep allocates nothing.
 */
public final class SendAges {
    /** The clock's beats in a second. */
    private static final int SWEEPS_A_ROUND = 20;

    /** A sweep must not make the next beat late. */
    private static final int MOST_IN_A_SWEEP = 1000;

    private static final class Note {
        final WorkRing ring;
        int index;
        long posted;
        long atNs;

        Note(WorkRing ring) {
            this.ring = ring;
        }

        long ageAt(long nowNs) {
            if (ring.reported >= posted) {
                posted = ring.posted;
                atNs = nowNs;
            }
            return Math.max(0, nowNs - atNs);
        }
    }

    private final IdentityHashMap<EndpointQueues, Note> byEndpoint = new IdentityHashMap<>();
    private final List<Note> notes = new ArrayList<>();
    private int next;

    public synchronized void opened(EndpointQueues endpoint) {
        var note = new Note(endpoint.sends.ring);
        note.index = notes.size();
        notes.add(note);
        byEndpoint.put(endpoint, note);
    }

    public synchronized void closed(EndpointQueues endpoint) {
        Note note = byEndpoint.remove(endpoint);
        if (note != null) {
            Note last = notes.getLast();
            last.index = note.index;
            notes.set(note.index, last);
            notes.removeLast();
        }
    }

    /** Returns nanoseconds, or 0 if the queue is empty. */
    public synchronized long ofOldestSend(EndpointQueues endpoint) {
        Note note = byEndpoint.get(endpoint);
        return note == null ? 0 : note.ageAt(RunClock.nanos());
    }

    /** Looks at the next few queues. For each beat of the {@link RunClock}. */
    public synchronized void sweep() {
        long now = RunClock.nanos();
        for (int left = Math.min(MOST_IN_A_SWEEP, Math.ceilDiv(notes.size(), SWEEPS_A_ROUND)); left > 0; left--) {
            next = (next + 1) % notes.size();
            notes.get(next).ageAt(now);
        }
    }
}
