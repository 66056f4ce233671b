package org.itapi.runtime.ring;

import org.itapi.spi.WorkRequest;

/**
 * The unfinished work of one queue, in posting order. The runtime and the provider work on the same ring, under the
 * endpoint's lock, and each moves its own cursors: {@code reported <= done <= sent <= offered <= posted}.
 *
 * <p>A cursor is a count of records, and a record's position is its ID. The ring grows as the queue is used, so an
 * endpoint that posts little stays small.
 */
public final class WorkRing {
    /** The runtime has taken the records before this from the application. */
    public long posted;

    /** The provider may start on the records before this. The rest wait for the connection, or behind a fence. */
    public long offered;

    /** The provider has transmitted the records before this, or has passed them to its device. */
    public long sent;

    /** The provider has finished the records before this. */
    public long done;

    /** The runtime has completed the records before this, and may reuse them. */
    public long reported;

    /** Whether the provider must take no more shared receives, because the endpoint holds too many. */
    public boolean paused;

    /** Whether the provider must be told when {@code offered} moves. One that looks when a message comes need not be. */
    public boolean wantsNotice = true;

    private WorkRecord[] records = {};

    public WorkRing() {}

    public WorkRecord get(long position) {
        WorkRecord[] all = records;
        return all[(int) position & (all.length - 1)];
    }

    /** Returns how many records are posted and not yet reported. */
    public int size() {
        return (int) (posted - reported);
    }

    public int capacity() {
        return records.length;
    }

    /** Makes sure that so many records after the posted ones can be filled. */
    public void makeRoom(int count) {
        if (size() + count > records.length) {
            grow(Integer.highestOneBit((size() + count) * 2 - 1));
        }
    }

    /** Posts and offers a record in the place of a request, in a ring that a provider keeps for itself. */
    public void offerStandIn(WorkRequest request) {
        makeRoom(1);
        WorkRecord record = get(posted);
        record.standsFor = request;
        record.marks = 0;
        offered = ++posted;
    }

    /** Empties the ring, and moves all cursors to a position. */
    public void restartAt(long position) {
        posted = position;
        offered = position;
        sent = position;
        done = position;
        reported = position;
    }

    private void grow(int capacity) {
        var larger = new WorkRecord[capacity];
        for (long position = reported; position < reported + capacity; position++) {
            larger[(int) position & (capacity - 1)] =
                    position < reported + records.length ? get(position) : new WorkRecord();
        }
        records = larger;
    }
}
