package org.itapi.iwarp;

import org.itapi.cm.IwarpMachines.Action;
import org.itapi.cm.IwarpMachines.Event;
import org.itapi.cm.IwarpMachines.State;
import org.itapi.cm.StateTable;

/** One stream's place in its state machine. It travels with the stream from one user to the next. */
final class Lifecycle {
    private final StateTable<State, Event, Action> table;
    private State state;

    Lifecycle(StateTable<State, Event, Action> table) {
        this.table = table;
        state = table.initial();
    }

    State state() {
        return state;
    }

    /** Takes the row for an event, and returns the action that the caller must perform. */
    Action on(Event event) {
        var row = table.step(state, event);
        state = row.to();
        return row.action();
    }

    /** Tells whether an event would change the state. */
    boolean reactsTo(Event event) {
        return table.step(state, event).to() != state;
    }
}
