package org.itapi.runtime.work;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.itapi.runtime.ring.SeparateCalls;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.WorkQueues;
import org.itapi.spi.WorkRequest;

/** Hands a ring's records, one by one, to a provider that knows only {@link WorkQueues} and reports by ID. */
final class RequestFeed implements Feed {
    private static final MethodHandle POST_SEND = find("postSend");
    private static final MethodHandle POST_RECEIVE = find("postReceive");

    private final WorkQueue queue;
    private final WorkRing ring;
    private final WorkQueues provider;

    /** The provider's post, as one of the {@link SeparateCalls}. */
    private final MethodHandle post;

    /** Such a provider may report from inside a post, and a report may offer more. */
    private boolean feeding;

    RequestFeed(WorkQueue queue, WorkQueues provider, boolean sending) {
        this.queue = queue;
        this.provider = provider;
        post = sending ? POST_SEND : POST_RECEIVE;
        ring = queue.ring;
    }

    @Override
    public void offered(boolean more) {
        if (!feeding) {
            feeding = true;
            try {
                while (ring.sent < ring.offered && queue.isFedBy(this) && feedNext()) {}
            } finally {
                feeding = false;
            }
        }
    }

    private boolean feedNext() {
        long id = ring.sent++;
        WorkRecord record = ring.get(id);
        if (!record.isUsable()) {
            queue.refuse(record);
        } else if (record.has(WorkRecord.LINK) && !record.link().hasTarget()) {
            // An unlink of a window that was unlinked by force meanwhile.
            record.marks |= WorkRecord.DONE;
            queue.collectMarked();
        } else if (!post(id, record)) {
            ring.sent = Math.max(ring.reported, id);
            return false;
        }
        return true;
    }

    private boolean post(long id, WorkRecord record) {
        try {
            return (boolean) post.invokeExact(provider, (WorkRequest) record);
        } catch (Throwable thrown) {
            // The record is posted and holds its room, so it must complete.
            queue.providerThrew(id, thrown);
            return true;
        }
    }

    private static MethodHandle find(String name) {
        return SeparateCalls.find(MethodHandles.lookup(), WorkQueues.class, name, boolean.class, WorkRequest.class);
    }
}
