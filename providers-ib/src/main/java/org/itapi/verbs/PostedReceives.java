package org.itapi.verbs;

import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * The receives that a device holds, for a driver with {@link Quirk#POLL_COPIES_MESSAGES}. Deregistering a region does not
 * stop such a driver, so the region's close must find the queues that could still fill it. The queue's lock guards it.
 */
final class PostedReceives {
    // The low bits of a queue's IDs seldom collide, so a receive is nearly always in the first place that is tried.
    private @Nullable WorkRequest[] table = new WorkRequest[16];
    private int count;

    /** Returns a list for a new queue, or null if its device needs none. */
    static @Nullable PostedReceives ifNeededOn(Card card) {
        return card.has(Quirk.POLL_COPIES_MESSAGES) ? new PostedReceives() : null;
    }

    /** Words why a region's close has ended an endpoint. */
    static Failure closedUnder(String what, Card card, String remedy) {
        return Failure.of(
                Status.LOCAL_ACCESS,
                "A region was closed while %s still named it, and %s would have written there all the same. %s"
                        .formatted(what, card.name, remedy));
    }

    void add(WorkRequest request) {
        if (count == table.length) {
            @Nullable WorkRequest[] larger = new WorkRequest[2 * count];
            for (WorkRequest old : table) {
                if (old != null) {
                    put(larger, old);
                }
            }
            table = larger;
        }
        put(table, request);
        count++;
        for (int slice = 0; slice < request.sliceCount(); slice++) {
            ((VerbsRegion) request.region(slice)).usedAsSink();
        }
    }

    private static void put(@Nullable WorkRequest[] into, WorkRequest request) {
        int index = (int) request.id() & (into.length - 1);
        while (into[index] != null) {
            index = (index + 1) & (into.length - 1);
        }
        into[index] = request;
    }

    /** Forgets a receive. Call it before the report, after which the runtime uses the request again. */
    void remove(long id) {
        for (int step = 0; step < table.length; step++) {
            int index = ((int) id + step) & (table.length - 1);
            WorkRequest request = table[index];
            if (request != null && request.id() == id) {
                table[index] = null;
                count--;
                return;
            }
        }
    }

    boolean anyFills(VerbsRegion region) {
        for (WorkRequest request : table) {
            for (int slice = 0; request != null && slice < request.sliceCount(); slice++) {
                if (region.equals(request.region(slice))) {
                    return true;
                }
            }
        }
        return false;
    }
}
