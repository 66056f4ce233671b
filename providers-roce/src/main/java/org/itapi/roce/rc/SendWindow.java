package org.itapi.roce.rc;

/**
 * How many packets may be unacknowledged. As in TCP, it doubles each round trip at first, halves on loss or a congestion
 * notice, and then grows by one each round trip. Responses to Reads count too.
 */
final class SendWindow {
    private static final int INITIAL = 16;
    /** Enough that a later packet usually shows a loss, which otherwise takes a timeout. */
    private static final int LEAST_AFTER_LOSS = 4;

    private final int most;
    private int size;
    private int threshold;
    private long credit;
    /** Trouble with packets before this one has been answered already. */
    private long calmFrom = Long.MIN_VALUE;

    SendWindow(int most) {
        this.most = most;
        size = Math.min(INITIAL, most);
        threshold = most;
    }

    int size() {
        return size;
    }

    void acknowledged(long packets) {
        if (size < threshold) {
            size = (int) Math.min(size + packets, threshold);
        } else if (size < most) {
            credit += packets;
            if (credit >= size) {
                credit = 0;
                size++;
            }
        }
    }

    void lost(long oldest, long unsent) {
        halve(oldest, unsent, Math.min(size, LEAST_AFTER_LOSS));
    }

    void congested(long oldest, long unsent) {
        halve(oldest, unsent, 1);
    }

    void timedOut(long oldest, long unsent) {
        lost(oldest, unsent);
        size = Math.min(size, 2);
    }

    private void halve(long oldest, long unsent, int least) {
        if (oldest >= calmFrom) {
            calmFrom = unsent;
            size = Math.max(size / 2, least);
            threshold = size;
            credit = 0;
        }
    }
}
