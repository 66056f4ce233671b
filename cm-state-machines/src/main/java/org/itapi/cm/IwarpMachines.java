package org.itapi.cm;

import java.util.List;

/**
 * The life of a TCP stream that carries iWARP: four machines that convert an application's socket, and two for plain
 * connect and accept. They differ in how they start, and share their teardown.
 *
 * <p>RDMAC is the older iWARP. Its two machines are raw conversion, with no start-up frames; an RDMAC stream that does
 * exchange frames follows the IETF rows. The end of a stream is reported by exactly one of the actions for which {@link
 * Action#ends()} holds. The socket may outlive that report in {@link State#LINGERING}, so that its last bytes arrive.
 */
public final class IwarpMachines {
    /** Where a stream is. Each machine uses some of these. */
    public enum State {
        /** The application has agreed with its peer that no stream data is in flight. */
        QUIESCED,
        /** The TCP handshake of a plain connect is under way. */
        TCP_CONNECTING,
        /** The last streaming message is out, and the peer's first FPDU is awaited. */
        ACTIVE_PENDING,
        /** The MPA Request is out. */
        ACTIVE_PENDING1,
        /** The MPA Reply is in, and no FPDU is out yet. */
        ACTIVE_PENDING2,
        /** The MPA Request is awaited. */
        MPA_LISTEN,
        /** The application has yet to answer the Request. */
        MPA_ACCEPT,
        /** The MPA Reply is out, and the peer's first FPDU is awaited. */
        PASSIVE_PENDING,
        /** Established, but a responder may send nothing before it has received an FPDU. */
        OUTPUT_HELD,
        /** FPDUs flow both ways. */
        CONNECTED,
        /** The peer has closed its direction. */
        HALF_CLOSED,
        /** This side has closed its direction. */
        FIN_SENT,
        /** The end is reported. The last bytes go out, and input is discarded until the peer closes. */
        LINGERING,
        /** The socket is gone. */
        CLOSED
    }

    /** The application's calls, then what the stream shows, then the clock. */
    public enum Event {
        /** Convert, connect or accept. */
        CONVERT,
        /** Wait for a Request on this stream. */
        LISTEN,
        /** Refuse the Request. */
        REJECT,
        /** A disconnect was asked for, and all posted work is done. */
        DRAINED,
        /** Give up the stream now. */
        CLOSE,
        /** The TCP handshake is done. */
        STREAM_OPENED,
        /** A well-formed MPA Request has arrived. */
        REQUEST_IN,
        /** An accepting MPA Reply has arrived. */
        REPLY_IN,
        /** A rejecting MPA Reply has arrived. */
        REJECT_IN,
        /** An accepting Reply has arrived whose read depth or ready-to-receive kinds cannot be met. */
        UNUSABLE_REPLY_IN,
        /** The peer hung up on a revision 2 Request, and revision 1 may be tried. */
        REVISION_REFUSED,
        /** The first sound FPDU has arrived. */
        FPDU_IN,
        /** The first message is about to go out. */
        MESSAGE_OUT,
        /** A malformed frame, a forbidden operation or a local failure. */
        FAULT,
        /** A Terminate has arrived. */
        TERMINATE_IN,
        /** The peer has closed its direction. */
        PEER_CLOSED,
        /** The peer has closed its direction, and this side has more to send. */
        PEER_HALF_CLOSED,
        /** The last bytes are out and the peer has closed. */
        FINISHED,
        /** TCP reports a reset or a dead host. */
        STREAM_LOST,
        /** A start-up or teardown deadline has passed. */
        TIMEOUT
    }

    /** What the provider does on a transition. */
    public enum Action {
        /** Nothing. */
        NONE,
        /** Fail the call. */
        REFUSE,
        /** Start a TCP handshake, in place of any earlier stream. */
        OPEN_STREAM,
        /** Send the MPA Request. */
        SEND_REQUEST,
        /** Send the application's last streaming message. */
        SEND_LAST_MESSAGE,
        /** Show the Request to the application. */
        REPORT_REQUEST,
        /** Send the MPA Reply. */
        SEND_REPLY,
        /** Send the MPA Reply and report the connection established. */
        SEND_REPLY_AND_ESTABLISH,
        /** Tell the application that the peer accepted, and that it may post. */
        REPORT_ACCEPT,
        /** Report the connection established. */
        ESTABLISH,
        /** Tell the application that the peer will send no more. */
        REPORT_HALF_CLOSED,
        /** Close this side's direction. */
        SEND_FIN,
        /** Send a rejecting Reply, then finish. */
        SEND_REJECT,
        /** Send a Terminate, then finish. */
        TERMINATE,
        /** Report the end, send what is already framed, and close this side's direction. */
        FINISH,
        /** Report the end and reset the stream. */
        ABORT,
        /** Close the socket. */
        RELEASE;

        /** Returns whether this action reports the end of the connection, or of the attempt at one. */
        public boolean ends() {
            return this == SEND_REJECT || this == TERMINATE || this == FINISH || this == ABORT;
        }
    }

    /** Raw conversion, on the side that sends the last streaming message. */
    public static final StateTable<State, Event, Action> RDMAC_ACTIVE = finish(
            start("RDMAC active")
                    .row(State.QUIESCED, Event.CONVERT, State.ACTIVE_PENDING, Action.SEND_LAST_MESSAGE)
                    .row(State.ACTIVE_PENDING, Event.FPDU_IN, State.CONNECTED, Action.ESTABLISH),
            State.ACTIVE_PENDING);

    /** Raw conversion, on the side that has read the last streaming message and sends the first FPDU. */
    public static final StateTable<State, Event, Action> RDMAC_PASSIVE =
            finish(start("RDMAC passive").row(State.QUIESCED, Event.CONVERT, State.CONNECTED, Action.ESTABLISH));

    /** Conversion, on the side that sends the MPA Request. */
    public static final StateTable<State, Event, Action> IETF_ACTIVE = finish(
            initiator("IETF active")
                    .row(State.QUIESCED, Event.CONVERT, State.ACTIVE_PENDING1, Action.SEND_REQUEST)
                    .row(State.ACTIVE_PENDING1, Event.REPLY_IN, State.ACTIVE_PENDING2, Action.REPORT_ACCEPT)
                    .row(State.ACTIVE_PENDING2, Event.MESSAGE_OUT, State.CONNECTED, Action.ESTABLISH),
            State.ACTIVE_PENDING1,
            State.ACTIVE_PENDING2);

    /** Conversion, on the side that sends the MPA Reply. */
    public static final StateTable<State, Event, Action> IETF_PASSIVE = finish(
            responder("IETF passive")
                    .row(State.MPA_ACCEPT, Event.CONVERT, State.PASSIVE_PENDING, Action.SEND_REPLY)
                    .row(State.PASSIVE_PENDING, Event.FPDU_IN, State.CONNECTED, Action.ESTABLISH),
            State.MPA_LISTEN,
            State.MPA_ACCEPT,
            State.PASSIVE_PENDING);

    /** A plain connect, which opens its own socket and is established at the Reply. */
    public static final StateTable<State, Event, Action> CONNECT = finish(
            initiator("Connect")
                    .row(State.QUIESCED, Event.CONVERT, State.TCP_CONNECTING, Action.OPEN_STREAM)
                    .row(State.TCP_CONNECTING, Event.STREAM_OPENED, State.ACTIVE_PENDING1, Action.SEND_REQUEST)
                    .row(State.ACTIVE_PENDING1, Event.REVISION_REFUSED, State.TCP_CONNECTING, Action.OPEN_STREAM)
                    .row(State.ACTIVE_PENDING1, Event.REPLY_IN, State.CONNECTED, Action.ESTABLISH),
            State.TCP_CONNECTING,
            State.ACTIVE_PENDING1);

    /** A plain accept from a listener, which is established at the Reply. */
    public static final StateTable<State, Event, Action> ACCEPT = finish(
            responder("Accept")
                    .row(State.MPA_ACCEPT, Event.CONVERT, State.OUTPUT_HELD, Action.SEND_REPLY_AND_ESTABLISH)
                    .row(State.OUTPUT_HELD, Event.FPDU_IN, State.CONNECTED, Action.NONE)
                    .row(State.OUTPUT_HELD, Event.DRAINED, State.FIN_SENT, Action.SEND_FIN),
            State.MPA_LISTEN,
            State.MPA_ACCEPT,
            State.OUTPUT_HELD);

    private IwarpMachines() {}

    /** Returns all six machines. */
    public static List<StateTable<State, Event, Action>> all() {
        return List.of(RDMAC_ACTIVE, RDMAC_PASSIVE, IETF_ACTIVE, IETF_PASSIVE, CONNECT, ACCEPT);
    }

    private static StateTable.Builder<State, Event, Action> start(String name) {
        return StateTable.builder(name, State.QUIESCED, Event.class);
    }

    private static StateTable.Builder<State, Event, Action> initiator(String name) {
        return start(name)
                .row(State.ACTIVE_PENDING1, Event.REJECT_IN, State.LINGERING, Action.FINISH)
                .row(State.ACTIVE_PENDING1, Event.UNUSABLE_REPLY_IN, State.LINGERING, Action.TERMINATE);
    }

    private static StateTable.Builder<State, Event, Action> responder(String name) {
        return start(name)
                .row(State.QUIESCED, Event.LISTEN, State.MPA_LISTEN, Action.NONE)
                .row(State.MPA_LISTEN, Event.REQUEST_IN, State.MPA_ACCEPT, Action.REPORT_REQUEST)
                .row(State.MPA_ACCEPT, Event.REJECT, State.LINGERING, Action.SEND_REJECT);
    }

    /** Adds the error and teardown rows. No FPDU may go out in a starting state, so a fault there sends no Terminate. */
    private static StateTable<State, Event, Action> finish(
            StateTable.Builder<State, Event, Action> table, State... startingStates) {
        var starting = List.of(startingStates);
        var sending = List.of(State.CONNECTED, State.HALF_CLOSED);
        var open = List.of(State.CONNECTED, State.HALF_CLOSED, State.FIN_SENT);
        table.rows(starting, Event.FAULT, State.LINGERING, Action.FINISH)
                .rows(starting, Event.PEER_CLOSED, State.LINGERING, Action.FINISH)
                .rows(starting, Event.PEER_HALF_CLOSED, State.LINGERING, Action.FINISH)
                .rows(starting, Event.CLOSE, State.LINGERING, Action.FINISH)
                .rows(starting, Event.STREAM_LOST, State.CLOSED, Action.ABORT)
                .rows(starting, Event.TIMEOUT, State.CLOSED, Action.ABORT)
                .row(State.QUIESCED, Event.CLOSE, State.CLOSED, Action.ABORT)
                .row(State.CONNECTED, Event.DRAINED, State.FIN_SENT, Action.SEND_FIN)
                .row(State.CONNECTED, Event.PEER_HALF_CLOSED, State.HALF_CLOSED, Action.REPORT_HALF_CLOSED)
                .row(State.HALF_CLOSED, Event.DRAINED, State.LINGERING, Action.FINISH)
                .row(State.FIN_SENT, Event.PEER_HALF_CLOSED, State.LINGERING, Action.FINISH)
                .rows(sending, Event.FAULT, State.LINGERING, Action.TERMINATE)
                // No Terminate can follow a FIN, so a reset tells the peer that the end was not orderly.
                .row(State.FIN_SENT, Event.FAULT, State.CLOSED, Action.ABORT)
                .rows(List.of(State.CONNECTED, State.FIN_SENT), Event.TERMINATE_IN, State.LINGERING, Action.FINISH)
                .rows(open, Event.PEER_CLOSED, State.LINGERING, Action.FINISH)
                .rows(open, Event.CLOSE, State.LINGERING, Action.FINISH)
                .rows(open, Event.STREAM_LOST, State.CLOSED, Action.ABORT)
                .rows(open, Event.TIMEOUT, State.CLOSED, Action.ABORT);
        for (Event last : List.of(Event.FINISHED, Event.STREAM_LOST, Event.TIMEOUT)) {
            table.row(State.LINGERING, last, State.CLOSED, Action.RELEASE);
        }
        for (Event event : Event.values()) {
            boolean call = event == Event.CONVERT || event == Event.LISTEN || event == Event.REJECT;
            table.otherwise(event, call ? Action.REFUSE : Action.NONE);
        }
        return table.build();
    }
}
