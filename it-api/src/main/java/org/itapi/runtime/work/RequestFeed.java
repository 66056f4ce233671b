package org.itapi.runtime.work;

import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.WorkQueues;

/** Hands a ring's records, one by one, to a provider that knows only {@link WorkQueues} and reports by ID. */
final class RequestFeed implements Feed {
    private final WorkQueue queue;
    private final WorkRing ring;
    private final WorkQueues provider;
    private final boolean sending;

    /** Such a provider may report from inside a post, and a report may offer more. */
    private boolean feeding;

    RequestFeed(WorkQueue queue, WorkQueues provider, boolean sending) {
        this.queue = queue;
        this.provider = provider;
        this.sending = sending;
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
        } else if (!(sending ? provider.postSend(record) : provider.postReceive(record))) {
            ring.sent = Math.max(ring.reported, id);
            return false;
        }
        return true;
    }
}
