package org.itapi.roce.rc;

import org.itapi.roce.wire.Packet;

/**
 * When to acknowledge. An ACK is a system call, as dear as a message, so one that goes before the application has seen a
 * message doubles the latency. While a poller is in charge, it waits for the next step, which is often the reply's.
 * That is done only while next steps have been coming promptly.
 */
final class AckTiming {
    private static final long PROMPT_NS = 500_000;
    private static final int MOST_PROOF = 4096;
    // When to acknowledge unasked.
    private static final int UNASKED_PACKETS = 16;
    private static final long UNASKED_NS = 500_000;

    private final boolean unasked;
    private int packets;
    private long sinceNs;
    private boolean messageEnded;
    private boolean asked;
    private boolean urgent;
    /** Whether packets have come since the last step's end. */
    private boolean fresh;

    private boolean held;
    private long askedAtNs = ReliableConnection.NEVER;
    private int promptSteps;
    private int proof = 16;

    AckTiming(boolean unasked) {
        this.unasked = unasked;
    }

    void took(Packet packet, long nowNs) {
        if (packets++ == 0) {
            sinceNs = nowNs;
        }
        messageEnded |= packet.opcode().last;
        asked |= packet.asksForAck();
        urgent |= packet.asksForAck() && !packet.opcode().last;
        fresh = true;
    }

    void demand() {
        urgent = true;
    }

    boolean isOwed() {
        return urgent || asked || (unasked && messageEnded);
    }

    /** Tells whether to acknowledge at the end of this step. {@code polled} promises another within a few milliseconds. */
    boolean isDue(long nowNs, boolean polled) {
        boolean justCame = fresh;
        fresh = false;
        if (askedAtNs != ReliableConnection.NEVER) {
            learn(nowNs - askedAtNs < PROMPT_NS);
        }
        askedAtNs = asked && justCame && polled ? nowNs : ReliableConnection.NEVER;
        if (!isOwed() || urgent || held || !polled) {
            return isOwed();
        }
        if (asked || packets >= UNASKED_PACKETS || nowNs - sinceNs >= UNASKED_NS) {
            held = justCame && (!asked || promptSteps >= proof);
            return !held;
        }
        return false;
    }

    private void learn(boolean prompt) {
        if (!prompt && held) {
            proof = Math.min(4 * proof, MOST_PROOF);
        }
        promptSteps = prompt ? Math.min(promptSteps + 1, MOST_PROOF) : 0;
    }

    /** Notes that an ACK, or a response that implies one, has left. */
    void sent() {
        packets = 0;
        messageEnded = false;
        asked = false;
        urgent = false;
        held = false;
    }
}
