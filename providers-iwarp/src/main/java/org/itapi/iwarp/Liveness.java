package org.itapi.iwarp;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.itapi.cm.IwarpMachines.State;
import org.itapi.iwarp.TcpTable.Delivery;
import org.itapi.iwarp.rdmap.RdmapStream;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * Notices a host that vanishes while bytes are in flight. TCP's keep-alive rests then, retransmission goes on for a
 * quarter of an hour, and Java cannot set {@code TCP_USER_TIMEOUT}. So a peer that is silent after we have sent is asked
 * for an empty Read, which any iWARP stack answers by itself. Where no Read may be sent or answered, the {@link TcpTable}
 * tells whether the peer's host acknowledges. The checks stop while nothing is in doubt.
 */
final class Liveness {
    /** Checks in a peer timeout. One may pass before the silence counts, and one is left for late timers. */
    private static final int CHECKS = 8;

    private static final int PROBE_AT = 2;
    private static final int LOST_AT = 6;
    /** It takes one more check to send something, and one to get the kernel's answer. */
    private static final int STUCK_AT = LOST_AT - 2;

    private final TcpStream stream;
    private final RdmapStream rdmap;
    private final TcpTable table;
    private @Nullable CompletableFuture<Delivery> delivery;
    private int silentChecks;
    private int stuckChecks;
    private boolean askedKernel;

    Liveness(TcpStream stream, RdmapStream rdmap, TcpTable table) {
        this.stream = stream;
        this.rdmap = rdmap;
        this.table = table;
    }

    /** Returns the time to the next check. It is cut to a grid, so that one wake-up serves many connections. */
    static Duration untilNextCheck(Duration peerTimeout) {
        long interval = TimeUnit.NANOSECONDS.convert(peerTimeout) / CHECKS;
        return Duration.ofNanos(interval - Math.floorMod(System.nanoTime(), Math.max(1, interval / CHECKS)));
    }

    /** Tells whether checks are needed: something that we sent may not have arrived, or the peer may be in doubt of us. */
    boolean isInDoubt(State state, boolean inputHeld) {
        // Until the peer sends, nothing shows that our Reply arrived.
        return inputHeld
                || (state == State.OUTPUT_HELD && !askedKernel)
                || state == State.HALF_CLOSED
                || rdmap.hasUnconfirmed()
                || awaitsPeer()
                || delivery != null;
    }

    /** Tells whether the next check ends the connection, unless a sign of life comes first. */
    boolean isLastChance() {
        return silentChecks == LOST_AT - 1;
    }

    /**
     * Makes one check, and tells whether the peer is lost.
     *
     * @param inputHeld whether this side waits for a receive, a flush or a verify, and so cannot see the peer's probe
     */
    boolean check(State state, boolean inputHeld) {
        boolean open = state == State.CONNECTED;
        // The kernel of a peer that died after its FIN goes on answering keep-alives. Only data draws its reset.
        if (state == State.HALF_CLOSED || (inputHeld && open && !stream.isPeerClosed())) {
            rdmap.heartbeat();
        }
        boolean alive = stream.takeSignOfLife();
        boolean mayProbe = open && rdmap.mayProbe();
        boolean owed = awaitsPeer() || (mayProbe && rdmap.hasUnconfirmed());
        silentChecks = alive || inputHeld || !open || !owed ? 0 : silentChecks + 1;
        if (silentChecks == PROBE_AT && mayProbe) {
            rdmap.probe();
        }
        if (alive || mayProbe) {
            stuckChecks = 0;
            delivery = null;
        } else {
            checkDelivery(state);
        }
        return silentChecks == LOST_AT || stuckChecks == STUCK_AT;
    }

    /** Corrects what the queues suggest by what the socket and the checks have shown. */
    void explainWaits(Set<WaitReason> reasons, State state, Duration peerTimeout, @Nullable WorkRequest awaited) {
        if (state == State.OUTPUT_HELD) {
            if (reasons.remove(WaitReason.NO_ROOM)) {
                reasons.add(WaitReason.PEER_SENDS_FIRST);
            }
            return;
        }
        if (stream.hasOutput()) {
            reasons.add(WaitReason.NO_ROOM);
        }
        if (state == State.CONNECTED
                && awaitsPeer()
                && rdmap.hadHeartbeatWithin(TimeUnit.NANOSECONDS.convert(peerTimeout) / CHECKS * PROBE_AT)) {
            // A peer holds its input for a receive, a flush or a verify.
            boolean slow = awaited != null && Connection.PLACEMENT.contains(awaited.operation());
            reasons.remove(WaitReason.SILENT_PEER);
            reasons.add(slow ? WaitReason.BUSY_PEER : WaitReason.NO_RECEIVE_AT_PEER);
        } else if (silentChecks >= PROBE_AT) {
            reasons.add(WaitReason.SILENT_PEER);
        } else if (rdmap.awaitsAnswer()
                && !stream.hasOutput()
                && awaited == null
                && reasons.remove(WaitReason.NO_ROOM)) {
            // A Read waits for the answer to a probe.
            reasons.add(WaitReason.SILENT_PEER);
        }
    }

    private boolean awaitsPeer() {
        return rdmap.awaitsAnswer() || stream.hasOutput();
    }

    private void checkDelivery(State state) {
        Delivery last = delivery == null ? Delivery.UNDER_WAY : delivery.getNow(null);
        askedKernel = true;
        if (last != null) {
            stuckChecks = last == Delivery.STUCK ? stuckChecks + 1 : 0;
            boolean sent = rdmap.takeUnconfirmed() || state == State.HALF_CLOSED;
            delivery = sent || last != Delivery.DONE ? table.ask(stream.local(), stream.remote()) : null;
        }
    }
}
