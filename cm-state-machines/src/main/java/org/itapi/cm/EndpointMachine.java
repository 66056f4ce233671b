package org.itapi.cm;

import java.util.List;

/**
 * The life of an endpoint, whatever its transport.
 *
 * <p>A call that does not fit the state is refused. A report that does not fit is ignored, since it lost a race with a
 * call or a deadline. Only {@link Event#ENDED} leads to {@link State#NON_OPERATIONAL}, so each connection has one
 * terminal event.
 */
public final class EndpointMachine {
    /** IT-API's states, and one for a disconnect that is still delivering work. */
    public enum State {
        UNCONNECTED,
        ACTIVE_PENDING1,
        ACTIVE_PENDING2,
        PASSIVE_PENDING,
        PASSIVE_WAITING,
        CONNECTED,
        DISCONNECTING,
        NON_OPERATIONAL
    }

    /** The application's calls, then the provider's reports, then the clock. */
    public enum Event {
        CONNECT,
        ACCEPT,
        CONVERT_RAW,
        CONFIRM,
        DISCONNECT,
        RESET,
        ACCEPT_ARRIVED,
        ESTABLISHED,
        HALF_CLOSED,
        ENDED,
        DEADLINE
    }

    /** What the runtime does on a transition. */
    public enum Action {
        NONE,
        REFUSE,
        START,
        CONFIRM,
        DRAIN,
        ABORT,
        CLEAR,
        REPORT_ACCEPT,
        REPORT_ESTABLISHED,
        REPORT_HALF_CLOSED,
        REPORT_NOT_CONNECTED,
        REPORT_ENDED
    }

    /** The table. */
    public static final StateTable<State, Event, Action> TABLE = table();

    private EndpointMachine() {}

    private static StateTable<State, Event, Action> table() {
        var pending =
                List.of(State.ACTIVE_PENDING1, State.ACTIVE_PENDING2, State.PASSIVE_PENDING, State.PASSIVE_WAITING);
        var open = List.of(State.CONNECTED, State.DISCONNECTING);
        var table = StateTable.<State, Event, Action>builder("Endpoint", State.UNCONNECTED, Event.class)
                .row(State.UNCONNECTED, Event.CONNECT, State.ACTIVE_PENDING1, Action.START)
                .row(State.UNCONNECTED, Event.ACCEPT, State.PASSIVE_PENDING, Action.START)
                .row(State.UNCONNECTED, Event.CONVERT_RAW, State.PASSIVE_WAITING, Action.START)
                .row(State.UNCONNECTED, Event.RESET, State.UNCONNECTED, Action.NONE)
                .row(State.ACTIVE_PENDING1, Event.ACCEPT_ARRIVED, State.ACTIVE_PENDING2, Action.REPORT_ACCEPT)
                .row(State.ACTIVE_PENDING1, Event.DISCONNECT, State.ACTIVE_PENDING1, Action.ABORT)
                .row(State.ACTIVE_PENDING2, Event.CONFIRM, State.ACTIVE_PENDING2, Action.CONFIRM)
                .row(State.ACTIVE_PENDING2, Event.DISCONNECT, State.ACTIVE_PENDING2, Action.ABORT)
                // The passive side may have posted work already, so its disconnect waits for the connection.
                .row(State.PASSIVE_PENDING, Event.DISCONNECT, State.PASSIVE_PENDING, Action.DRAIN)
                .row(State.PASSIVE_WAITING, Event.DISCONNECT, State.PASSIVE_WAITING, Action.DRAIN)
                .rows(pending, Event.ESTABLISHED, State.CONNECTED, Action.REPORT_ESTABLISHED)
                .rows(pending, Event.ENDED, State.NON_OPERATIONAL, Action.REPORT_NOT_CONNECTED)
                .row(State.CONNECTED, Event.DISCONNECT, State.DISCONNECTING, Action.DRAIN)
                .row(State.CONNECTED, Event.HALF_CLOSED, State.CONNECTED, Action.REPORT_HALF_CLOSED)
                .row(State.DISCONNECTING, Event.DEADLINE, State.DISCONNECTING, Action.ABORT)
                .rows(open, Event.ENDED, State.NON_OPERATIONAL, Action.REPORT_ENDED)
                .row(State.NON_OPERATIONAL, Event.RESET, State.UNCONNECTED, Action.CLEAR);
        pending.forEach(state -> table.row(state, Event.DEADLINE, state, Action.ABORT));
        List.of(Event.CONNECT, Event.ACCEPT, Event.CONVERT_RAW, Event.CONFIRM, Event.RESET)
                .forEach(call -> table.otherwise(call, Action.REFUSE));
        List.of(
                        Event.DISCONNECT,
                        Event.ACCEPT_ARRIVED,
                        Event.ESTABLISHED,
                        Event.HALF_CLOSED,
                        Event.ENDED,
                        Event.DEADLINE)
                .forEach(event -> table.otherwise(event, Action.NONE));
        return table.build();
    }
}
