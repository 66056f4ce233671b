package org.itapi.roce.rc;

/** When to send again, when to ask an idle peer whether it lives, and when to give up. The estimate is RFC 6298's. */
final class RetryTimer {
    /** Longer than a peer whose poller has left may hold an ACK. */
    private static final long LEAST_NS = 10_000_000;

    private static final long FIRST_NS = 50_000_000;
    private static final long MOST_NS = 1_000_000_000;

    private final long peerTimeoutNs;
    private final int retries;
    private long roundTripNs = -1;
    private long deviationNs;
    private long startedNs;
    private long heardNs;
    /** Timeouts since the last progress. */
    private int backOffs;
    /** Timeouts or probes since the peer was last heard. */
    private int unanswered;

    RetryTimer(Terms terms, long nowNs) {
        peerTimeoutNs = Terms.nanos(terms.peerTimeout());
        retries = terms.retries();
        heardNs = nowNs;
    }

    void measured(long sampleNs) {
        if (roundTripNs < 0) {
            roundTripNs = sampleNs;
            deviationNs = sampleNs / 2;
        } else {
            deviationNs += (Math.abs(roundTripNs - sampleNs) - deviationNs) / 4;
            roundTripNs += (sampleNs - roundTripNs) / 8;
        }
    }

    void heard(long nowNs) {
        heardNs = nowNs;
        unanswered = 0;
    }

    /** Starts the wait for the oldest packet afresh, with no back-off. */
    void progressed(long nowNs) {
        heard(nowNs);
        restart(nowNs);
        // With no estimate the back-off stays, or a path slower than the first timeout would never give a sample.
        backOffs = roundTripNs < 0 ? backOffs : 0;
    }

    void restart(long nowNs) {
        startedNs = nowNs;
    }

    long resendAtNs() {
        long estimate = roundTripNs < 0 ? FIRST_NS : Math.max(LEAST_NS, 2 * roundTripNs + 4 * deviationNs);
        if (retries != Terms.UNTIL_TIMEOUT) {
            // Each wait is four times the last, and together they make the peer timeout.
            return startedNs
                    + Math.max(estimate, (peerTimeoutNs / 4 * 3) >> (2 * (retries - Math.min(unanswered, retries))));
        }
        long wait =
                Math.min(estimate << Math.min(backOffs, 10), Math.max(estimate, Math.min(MOST_NS, peerTimeoutNs / 8)));
        return Math.min(startedNs + wait, heardNs + peerTimeoutNs);
    }

    /** Notes a timeout, and tells whether to send again rather than give up. */
    boolean timedOut(long nowNs) {
        restart(nowNs);
        backOffs++;
        unanswered++;
        return retries == Terms.UNTIL_TIMEOUT ? nowNs - heardNs < peerTimeoutNs : unanswered <= retries;
    }

    /** An idle peer is asked after a third of the timeout, and then eight times more. */
    long probeAtNs() {
        return heardNs + peerTimeoutNs / 12 * (4 + unanswered);
    }

    /** Notes that a probe is due, and tells whether to send it rather than give up. */
    boolean probe() {
        return ++unanswered <= 8;
    }

    /** Returns since when an answer is owed, or {@link ReliableConnection#NEVER}. */
    long awaitedSinceNs(boolean idle) {
        return !idle ? heardNs : unanswered > 0 ? heardNs + peerTimeoutNs / 3 : ReliableConnection.NEVER;
    }

    long silenceNs(long nowNs) {
        return nowNs - heardNs;
    }
}
