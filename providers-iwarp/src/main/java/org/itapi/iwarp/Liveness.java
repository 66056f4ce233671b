package org.itapi.iwarp;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.itapi.iwarp.rdmap.RdmapStream;

/**
 * Notices a host that vanishes while bytes are in flight. TCP's keep-alive rests then, retransmission goes on for a
 * quarter of an hour, and Java cannot set {@code TCP_USER_TIMEOUT}. So a peer that is silent after we have sent is asked
 * for an empty Read, which any iWARP stack answers by itself. The checks stop while nothing is in doubt.
 */
final class Liveness {
    /** Checks in a peer timeout. One may pass before the silence counts, and one is left for late timers. */
    private static final int CHECKS = 8;

    private static final int PROBE_AT = 2;
    private static final int LOST_AT = 6;

    private int silentChecks;

    /** Returns the time to the next check. It is cut to a grid, so that one wake-up serves many connections. */
    static Duration untilNextCheck(Duration peerTimeout) {
        long interval = TimeUnit.NANOSECONDS.convert(peerTimeout) / CHECKS;
        return Duration.ofNanos(interval - Math.floorMod(System.nanoTime(), Math.max(1, interval / CHECKS)));
    }

    /** Tells whether checks are needed: something that we sent may not have arrived, or the peer may be in doubt of us. */
    static boolean isInDoubt(TcpStream stream, RdmapStream rdmap, boolean inputHeld) {
        return inputHeld || rdmap.hasUnconfirmed() || rdmap.awaitsAnswer() || !stream.output.isEmpty();
    }

    /** Tells whether the next check ends the connection, unless a sign of life comes first. */
    boolean isLastChance() {
        return silentChecks == LOST_AT - 1;
    }

    /**
     * Makes one check, and tells whether the peer is lost.
     *
     * @param inputHeld whether this side waits for a receive, a flush or a verify, and so cannot see the peer's probe
     * @param open whether both directions are open
     */
    boolean check(TcpStream stream, RdmapStream rdmap, boolean inputHeld, boolean open) {
        if (inputHeld && open && !stream.isPeerClosed()) {
            rdmap.heartbeat();
        }
        boolean excused = stream.takeSignOfLife() || inputHeld || !open || !isInDoubt(stream, rdmap, false);
        silentChecks = excused ? 0 : silentChecks + 1;
        if (silentChecks == PROBE_AT) {
            rdmap.probe();
        }
        return silentChecks == LOST_AT;
    }
}
