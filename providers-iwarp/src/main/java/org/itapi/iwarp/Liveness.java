package org.itapi.iwarp;

import org.itapi.iwarp.rdmap.RdmapStream;

/**
 * Notices a host that vanishes while bytes are in flight. TCP's keep-alive rests then, retransmission goes on for a
 * quarter of an hour, and Java cannot set {@code TCP_USER_TIMEOUT}. So a peer that is silent after we have sent is asked
 * for an empty Read, which any iWARP stack answers by itself. The checks stop while nothing is in doubt.
 */
final class Liveness {
    /** Checks in a peer timeout. One may pass before the silence counts, and one is left for late timers. */
    static final int CHECKS = 8;

    private static final int PROBE_AT = 2;
    private static final int LOST_AT = 6;

    private int silentChecks;

    /** Tells whether something that we sent may not have arrived. */
    static boolean isInDoubt(TcpStream stream, RdmapStream rdmap) {
        return rdmap.hasUnconfirmed() || rdmap.awaitsAnswer() || !stream.output.isEmpty();
    }

    /**
     * Makes one check, and tells whether the peer is lost.
     *
     * @param deaf whether this side is not reading, or could hear no answer
     */
    boolean check(TcpStream stream, RdmapStream rdmap, boolean deaf) {
        boolean excused = stream.takeSignOfLife() || deaf || !isInDoubt(stream, rdmap);
        silentChecks = excused ? 0 : silentChecks + 1;
        if (silentChecks == PROBE_AT) {
            rdmap.probe();
        }
        return silentChecks == LOST_AT;
    }
}
