package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.itapi.Capability;
import org.itapi.EndpointOptions;
import org.itapi.spi.QueuePairOwner;

/** Turns an endpoint's options into InfiniBand's attributes, and moves its queue pair to the states that take them. */
final class Tuning {
    /** The most retries short of "for ever". */
    private static final int RECEIVER_RETRIES = 6;

    /** For retries without a limit, whose timer no timeout decides. */
    private static final long BRIEF_WAIT_MICROS = 640;

    /** How many times the nominal acknowledgement timeout a card may wait. */
    private static final int TIMER_SLACK = 4;

    private static final int DEFAULT_RETRIES = 7;
    private static final int TIMER_CODES = 32;
    private static final long ACK_UNIT_NS = 4096;

    final int inbound;
    int outbound;

    private final Card card;
    private final EndpointOptions options;
    private final QueuePairOwner owner;

    Tuning(QueuePairOwner owner, Card card) {
        this.owner = owner;
        this.card = card;
        options = owner.options();
        inbound = options.inboundReadDepth().orElseThrow();
        outbound = options.outboundReadDepth().orElseThrow();
    }

    /** Returns how long a receiver-not-ready timer code makes the sender wait, in microseconds. */
    static long timerMicros(int code) {
        int step = code == 0 ? TIMER_CODES : code;
        return step == 1 ? 10 : (step % 2 == 0 ? 10L : 15L) << (step / 2);
    }

    /** Returns the timer code whose wait comes nearest to a time. */
    static int timerCode(long micros) {
        int best = 0;
        for (int code = 1; code < TIMER_CODES; code++) {
            if (Math.abs(timerMicros(code) - micros) < Math.abs(timerMicros(best) - micros)) {
                best = code;
            }
        }
        return best;
    }

    /** Returns the largest exponent whose acknowledgement timeouts, over all tries, fit in a time. */
    static int ackExponent(Duration peerTimeout, int retries) {
        long units = TimeUnit.NANOSECONDS.convert(peerTimeout) / (retries + 1) / ACK_UNIT_NS;
        // An exponent of 0 would mean no timeout at all.
        return Math.clamp(Long.SIZE - 1L - Long.numberOfLeadingZeros(units), 1, 31);
    }

    /** Returns how often the peer tries again when we have no receive. An endpoint's own timeout goes before the settings. */
    private int receiverRetries() {
        int forTimeout = owner.receiverTimeout().isZero() ? 0 : RECEIVER_RETRIES;
        return options.receiverTimeout().isPresent()
                ? forTimeout
                : card.settings.receiverRetries().orElse(forTimeout);
    }

    private int receiverTimer() {
        int retries = receiverRetries();
        int forTimeout = timerCode(
                retries == Settings.UNLIMITED_RETRIES
                        ? BRIEF_WAIT_MICROS
                        : TimeUnit.MICROSECONDS.convert(owner.receiverTimeout()) / Math.max(1, retries));
        return options.receiverTimeout().isPresent()
                ? forTimeout
                : card.settings.receiverTimer().orElse(forTimeout);
    }

    /** Returns the {@code struct rdma_conn_param} for a connect or an accept. */
    long parameters(Arena arena, byte[] privateData, Queues pair) {
        long parameters = CmId.parameters(arena, privateData);
        Mem.putByte(parameters + Rdma.ConnParam.RESPONDER_RESOURCES, inbound);
        Mem.putByte(parameters + Rdma.ConnParam.INITIATOR_DEPTH, outbound);
        Mem.putByte(
                parameters + Rdma.ConnParam.RETRY_COUNT, options.retryCount().orElse(DEFAULT_RETRIES));
        Mem.putByte(parameters + Rdma.ConnParam.RNR_RETRY_COUNT, receiverRetries());
        Mem.putByte(parameters + Rdma.ConnParam.SRQ, pair.sharedQueue == null ? 0 : 1);
        Mem.putInt(parameters + Rdma.ConnParam.QP_NUM, pair.qp.number);
        return parameters;
    }

    /** Moves a pair to the state in which it takes receives. */
    void initialize(CmId id, Qp qp) {
        move(id, qp, C.IBV_QPS_INIT, this::putRights);
    }

    private void putRights(long attr) {
        int supported = card.has(Capability.ATOMICS) ? -1 : ~C.IBV_ACCESS_REMOTE_ATOMIC;
        Mem.putInt(attr + Ibv.QpAttr.ACCESS, VerbsZone.remoteFlags(options.remoteAccess()) & supported);
    }

    /** Moves a pair to the state in which it sends, and returns the route as it then is. */
    Route makeReady(CmId id, Qp qp, Route route) {
        Route[] used = {route};
        move(id, qp, C.IBV_QPS_RTR, attr -> {
            putRights(attr); // On iWARP the kernel proposes all rights again.
            Mem.putByte(attr + Ibv.QpAttr.MAX_DEST_RD_ATOMIC, inbound);
            Mem.putByte(attr + Ibv.QpAttr.MIN_RNR_TIMER, receiverTimer());
            if (!card.isIwarp()) {
                used[0] = route.with(
                        applyFabric(attr + Ibv.QpAttr.AH), Card.mtuBytes(Mem.getInt(attr + Ibv.QpAttr.PATH_MTU)));
            }
        });
        move(id, qp, C.IBV_QPS_RTS, attr -> {
            Mem.putByte(attr + Ibv.QpAttr.MAX_RD_ATOMIC, outbound);
            int retries = options.retryCount().orElse(Mem.getByte(attr + Ibv.QpAttr.RETRY_COUNT));
            Mem.putByte(attr + Ibv.QpAttr.RETRY_COUNT, retries);
            int forPath = Mem.getByte(attr + Ibv.QpAttr.TIMEOUT);
            int forPeer =
                    ackExponent(owner.peerTimeout().dividedBy(card.has(Quirk.EXACT_TIMERS) ? 1 : TIMER_SLACK), retries);
            Mem.putByte(attr + Ibv.QpAttr.TIMEOUT, forPath == 0 ? forPeer : Math.min(forPath, forPeer));
        });
        return used[0];
    }

    private long applyFabric(long ah) {
        options.serviceLevel().ifPresent(level -> Mem.putByte(ah + Ibv.AhAttr.SL, level));
        options.trafficClass()
                .ifPresent(value -> Mem.putByte(ah + Ibv.AhAttr.GRH + Ibv.GlobalRoute.TRAFFIC_CLASS, value));
        return ah;
    }

    /** Asks librdmacm which attributes a state needs, lets the caller adjust them, and applies them. */
    static void move(CmId id, Qp qp, int state, LongConsumer adjust) {
        try (Arena arena = Arena.ofConfined()) {
            long attr = Qp.attributes(arena, state);
            long mask = Mem.allocate(arena, Integer.BYTES);
            id.call("prepare a queue pair for state " + state, Call.RDMA_INIT_QP_ATTR, attr, mask);
            adjust.accept(attr);
            qp.modify(attr, Mem.getInt(mask));
        }
    }
}
