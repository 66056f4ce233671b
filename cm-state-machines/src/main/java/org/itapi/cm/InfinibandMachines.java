package org.itapi.cm;

import java.util.List;

/**
 * InfiniBand's connection manager: the active and the passive side of a reliable connection. Its messages are datagrams, so
 * each may be lost, repeated or overtaken. A side that awaits an answer repeats its message, and a side that gets a
 * repeat answers again.
 *
 * <p>The end is reported by exactly one of the actions for which {@link Action#ends()} holds. The caller gives a machine
 * only the messages of its own connection.
 */
public final class InfinibandMachines {
    /** Where a connection is. Each machine uses some of these. */
    public enum State {
        /** Nothing has happened. */
        IDLE,
        /** The request is out. */
        REQ_SENT,
        /** The reply is in, and the application has yet to confirm it. */
        REP_RECEIVED,
        /** The application has yet to answer the request. */
        REQ_RECEIVED,
        /** The reply is out. Packets are taken, and none is sent. */
        REP_SENT,
        /** Packets flow both ways. */
        ESTABLISHED,
        /** An orderly disconnect awaits its answer. */
        DREQ_SENT,
        /** The end is reported, and the peer is still being told. */
        LINGERING,
        /** It is over. Repeats are still answered. */
        CLOSED
    }

    /** The application's calls, then what arrives, then the clock. */
    public enum Event {
        /** Connect, or accept. */
        START,
        /** Finish the handshake. */
        CONFIRM,
        /** A disconnect was asked for, and all posted work is done. */
        DRAINED,
        /** Give up now: a rejection, a close, a fault or a deadline. */
        CLOSE,
        /** A connection request. */
        REQ_IN,
        /** A reply. */
        REP_IN,
        /** Ready to use: the confirmation of a reply. */
        RTU_IN,
        /** A rejection. */
        REJ_IN,
        /** A disconnect request. */
        DREQ_IN,
        /** The answer to a disconnect request. */
        DREP_IN,
        /** A packet for the queue pair. */
        PACKET_IN,
        /** An answer is overdue. */
        RESEND,
        /** The peer has not answered any repeat, or is known to be gone. */
        PEER_GONE
    }

    /** What the provider does on a transition. */
    public enum Action {
        /** Nothing. */
        NONE,
        /** Fail the call. */
        REFUSE,
        /** Send the request. */
        SEND_REQ,
        /** Show the request to the application. */
        REPORT_REQUEST,
        /** Tell the peer that its message has arrived, and that the answer will take longer. */
        SEND_MRA,
        /** Send the reply. */
        SEND_REP,
        /** Tell the application that the peer accepted. */
        REPORT_ACCEPT,
        /** Send ready to use, and report the connection established. */
        SEND_RTU_AND_ESTABLISH,
        /** Send ready to use again. */
        SEND_RTU,
        /** Report the connection established. */
        ESTABLISH,
        /** Send the disconnect request. */
        SEND_DREQ,
        /** Answer a disconnect request. */
        SEND_DREP,
        /** Send the rejection again. */
        SEND_REJ,
        /** Send a rejection, and report the end. */
        SEND_REJ_AND_END,
        /** Send a disconnect request, and report the end. */
        SEND_DREQ_AND_END,
        /** Answer a disconnect request, and report the end. */
        SEND_DREP_AND_END,
        /** The same, after reporting the connection established: the disconnect request came before ready to use. */
        ESTABLISH_AND_END,
        /** Report the end. */
        END;

        /** Tells whether this action reports the end of the connection or the attempt. */
        public boolean ends() {
            return compareTo(SEND_REJ_AND_END) >= 0;
        }
    }

    /** The side that connects. */
    public static final StateTable<State, Event, Action> ACTIVE = withTeardown(
            StateTable.<State, Event, Action>builder("InfiniBand active", State.IDLE, Event.class)
                    .row(State.IDLE, Event.START, State.REQ_SENT, Action.SEND_REQ)
                    .row(State.IDLE, Event.CLOSE, State.CLOSED, Action.END)
                    .row(State.REQ_SENT, Event.RESEND, State.REQ_SENT, Action.SEND_REQ)
                    .row(State.REQ_SENT, Event.REP_IN, State.REP_RECEIVED, Action.REPORT_ACCEPT)
                    .row(State.REP_RECEIVED, Event.REP_IN, State.REP_RECEIVED, Action.SEND_MRA)
                    .row(State.REP_RECEIVED, Event.CONFIRM, State.ESTABLISHED, Action.SEND_RTU_AND_ESTABLISH)
                    .row(State.ESTABLISHED, Event.REP_IN, State.ESTABLISHED, Action.SEND_RTU)
                    .row(State.DREQ_SENT, Event.REP_IN, State.DREQ_SENT, Action.SEND_RTU)
                    .row(State.CLOSED, Event.REP_IN, State.CLOSED, Action.SEND_REJ),
            List.of(State.REQ_SENT, State.REP_RECEIVED));

    /** The side that listens. */
    public static final StateTable<State, Event, Action> PASSIVE = withTeardown(
            StateTable.<State, Event, Action>builder("InfiniBand passive", State.IDLE, Event.class)
                    .row(State.IDLE, Event.REQ_IN, State.REQ_RECEIVED, Action.REPORT_REQUEST)
                    .row(State.REQ_RECEIVED, Event.REQ_IN, State.REQ_RECEIVED, Action.SEND_MRA)
                    .row(State.REQ_RECEIVED, Event.START, State.REP_SENT, Action.SEND_REP)
                    .row(State.REP_SENT, Event.RESEND, State.REP_SENT, Action.SEND_REP)
                    .row(State.REP_SENT, Event.RTU_IN, State.ESTABLISHED, Action.ESTABLISH)
                    .row(State.REP_SENT, Event.PACKET_IN, State.ESTABLISHED, Action.ESTABLISH)
                    .row(State.REP_SENT, Event.DREQ_IN, State.CLOSED, Action.ESTABLISH_AND_END)
                    .row(State.CLOSED, Event.REQ_IN, State.CLOSED, Action.SEND_REJ),
            List.of(State.REQ_RECEIVED, State.REP_SENT));

    private InfinibandMachines() {}

    private static StateTable<State, Event, Action> withTeardown(
            StateTable.Builder<State, Event, Action> table, List<State> pending) {
        List<State> up = List.of(State.ESTABLISHED, State.DREQ_SENT);
        table.rows(pending, Event.CLOSE, State.CLOSED, Action.SEND_REJ_AND_END)
                .rows(pending, Event.REJ_IN, State.CLOSED, Action.END)
                .rows(pending, Event.PEER_GONE, State.CLOSED, Action.END)
                .row(State.ESTABLISHED, Event.DRAINED, State.DREQ_SENT, Action.SEND_DREQ)
                .row(State.DREQ_SENT, Event.RESEND, State.DREQ_SENT, Action.SEND_DREQ)
                .row(State.DREQ_SENT, Event.DREP_IN, State.CLOSED, Action.END)
                .rows(up, Event.CLOSE, State.LINGERING, Action.SEND_DREQ_AND_END)
                .rows(up, Event.DREQ_IN, State.CLOSED, Action.SEND_DREP_AND_END)
                .rows(up, Event.REJ_IN, State.CLOSED, Action.END)
                // The peer may still hear this side, though it is not heard.
                .rows(up, Event.PEER_GONE, State.CLOSED, Action.SEND_DREQ_AND_END)
                .row(State.LINGERING, Event.RESEND, State.LINGERING, Action.SEND_DREQ)
                .row(State.LINGERING, Event.DREQ_IN, State.CLOSED, Action.SEND_DREP)
                .row(State.LINGERING, Event.DREP_IN, State.CLOSED, Action.NONE)
                .row(State.LINGERING, Event.REJ_IN, State.CLOSED, Action.NONE)
                .row(State.LINGERING, Event.PEER_GONE, State.CLOSED, Action.NONE)
                .row(State.CLOSED, Event.DREQ_IN, State.CLOSED, Action.SEND_DREP)
                .otherwise(Event.START, Action.REFUSE);
        for (Event event : Event.values()) {
            table.otherwise(event, Action.NONE);
        }
        return table.build();
    }
}
