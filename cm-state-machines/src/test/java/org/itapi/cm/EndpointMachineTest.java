package org.itapi.cm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Set;
import org.itapi.cm.EndpointMachine.Action;
import org.itapi.cm.EndpointMachine.Event;
import org.itapi.cm.EndpointMachine.State;
import org.junit.jupiter.api.Test;

class EndpointMachineTest {
    /** Every pair that does something. Any other call is refused, and any other report is ignored. */
    private static final String EXPECTED = """
            UNCONNECTED CONNECT ACTIVE_PENDING1 START
            UNCONNECTED ACCEPT PASSIVE_PENDING START
            UNCONNECTED CONVERT_RAW PASSIVE_WAITING START
            UNCONNECTED RESET UNCONNECTED NONE
            ACTIVE_PENDING1 DISCONNECT ACTIVE_PENDING1 ABORT
            ACTIVE_PENDING1 ACCEPT_ARRIVED ACTIVE_PENDING2 REPORT_ACCEPT
            ACTIVE_PENDING1 ESTABLISHED CONNECTED REPORT_ESTABLISHED
            ACTIVE_PENDING1 ENDED NON_OPERATIONAL REPORT_NOT_CONNECTED
            ACTIVE_PENDING1 DEADLINE ACTIVE_PENDING1 ABORT
            ACTIVE_PENDING2 CONFIRM ACTIVE_PENDING2 CONFIRM
            ACTIVE_PENDING2 DISCONNECT ACTIVE_PENDING2 ABORT
            ACTIVE_PENDING2 ESTABLISHED CONNECTED REPORT_ESTABLISHED
            ACTIVE_PENDING2 ENDED NON_OPERATIONAL REPORT_NOT_CONNECTED
            ACTIVE_PENDING2 DEADLINE ACTIVE_PENDING2 ABORT
            PASSIVE_PENDING DISCONNECT PASSIVE_PENDING DRAIN
            PASSIVE_PENDING ESTABLISHED CONNECTED REPORT_ESTABLISHED
            PASSIVE_PENDING ENDED NON_OPERATIONAL REPORT_NOT_CONNECTED
            PASSIVE_PENDING DEADLINE PASSIVE_PENDING ABORT
            PASSIVE_WAITING DISCONNECT PASSIVE_WAITING DRAIN
            PASSIVE_WAITING ESTABLISHED CONNECTED REPORT_ESTABLISHED
            PASSIVE_WAITING ENDED NON_OPERATIONAL REPORT_NOT_CONNECTED
            PASSIVE_WAITING DEADLINE PASSIVE_WAITING ABORT
            CONNECTED DISCONNECT DISCONNECTING DRAIN
            CONNECTED HALF_CLOSED CONNECTED REPORT_HALF_CLOSED
            CONNECTED ENDED NON_OPERATIONAL REPORT_ENDED
            DISCONNECTING ENDED NON_OPERATIONAL REPORT_ENDED
            DISCONNECTING DEADLINE DISCONNECTING ABORT
            NON_OPERATIONAL RESET UNCONNECTED CLEAR
            """;

    @Test
    void answersEveryStateAndEvent() {
        var calls = Set.of(Event.CONNECT, Event.ACCEPT, Event.CONVERT_RAW, Event.CONFIRM, Event.RESET);
        for (State state : State.values()) {
            for (Event event : Event.values()) {
                String pair = state + " " + event + " ";
                String expected = EXPECTED.lines()
                        .filter(line -> line.startsWith(pair))
                        .findFirst()
                        .orElse(pair + state + (calls.contains(event) ? " REFUSE" : " NONE"));
                var row = EndpointMachine.TABLE.step(state, event);
                assertEquals(expected, pair + row.to() + " " + row.action());
            }
        }
    }

    @Test
    void aTerminalEventIsReportedExactlyWhenAnEndpointStopsOperating() {
        for (var row : EndpointMachine.TABLE.rows()) {
            assertEquals(
                    row.from() != State.NON_OPERATIONAL && row.to() == State.NON_OPERATIONAL,
                    row.action() == Action.REPORT_ENDED || row.action() == Action.REPORT_NOT_CONNECTED,
                    row::toString);
        }
    }

    @Test
    void aTableWithAGapOrTwoAnswersIsRefused() {
        var table = StateTable.<State, Event, Action>builder("partial", State.UNCONNECTED, Event.class)
                .row(State.UNCONNECTED, Event.RESET, State.UNCONNECTED, Action.NONE);
        assertThrows(IllegalStateException.class, table::build);
        assertThrows(
                IllegalStateException.class,
                () -> table.row(State.UNCONNECTED, Event.RESET, State.CONNECTED, Action.NONE));
    }
}
