package org.itapi.cm;

import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A state machine as data, with an answer for every state and event. The caller keeps the state and performs the
 * action. Immutable, so any thread may use it.
 */
public final class StateTable<S extends Enum<S>, E extends Enum<E>, A extends Enum<A>> {
    private final String name;
    private final S initial;
    private final Map<S, Map<E, Transition<S, E, A>>> rows;

    private StateTable(String name, S initial, Map<S, Map<E, Transition<S, E, A>>> rows) {
        this.name = name;
        this.initial = initial;
        this.rows = rows;
    }

    /** Starts a table. Its states are the initial one and those that its rows name. */
    public static <S extends Enum<S>, E extends Enum<E>, A extends Enum<A>> Builder<S, E, A> builder(
            String name, S initial, Class<E> events) {
        return new Builder<>(name, initial, events);
    }

    /** Returns the machine's name, for diagrams and errors. */
    public String name() {
        return name;
    }

    /** Returns the state that a run starts in. */
    public S initial() {
        return initial;
    }

    /** Returns every row, by state and then by event. */
    public List<Transition<S, E, A>> rows() {
        return rows.values().stream().flatMap(row -> row.values().stream()).toList();
    }

    /** Returns the row for a state of this machine and an event. */
    public Transition<S, E, A> step(S state, E event) {
        Transition<S, E, A> row = rows.getOrDefault(state, Map.of()).get(event);
        if (row == null) {
            throw new IllegalArgumentException(state + " is not a state of the " + name + " machine");
        }
        return row;
    }

    /** Collects rows, and refuses a table with a gap or with two answers to one pair. */
    public static final class Builder<S extends Enum<S>, E extends Enum<E>, A extends Enum<A>> {
        private final String name;
        private final S initial;
        private final Class<E> events;
        private final Map<S, Map<E, Transition<S, E, A>>> rows = new TreeMap<>();

        private Builder(String name, S initial, Class<E> events) {
            this.name = name;
            this.initial = initial;
            this.events = events;
            rowsOf(initial);
        }

        /** Adds one row. */
        public Builder<S, E, A> row(S from, E on, S to, A action) {
            rowsOf(to);
            if (rowsOf(from).put(on, new Transition<>(from, on, to, action)) != null) {
                throw new IllegalStateException(name + " has two rows for " + from + " on " + on);
            }
            return this;
        }

        /** Adds the same row for several states. */
        public Builder<S, E, A> rows(Collection<S> from, E on, S to, A action) {
            from.forEach(state -> row(state, on, to, action));
            return this;
        }

        /** Answers an event with an action and no change of state, in each state so far that has no row for it. */
        public Builder<S, E, A> otherwise(E on, A action) {
            rows.forEach((state, row) -> row.putIfAbsent(on, new Transition<>(state, on, state, action)));
            return this;
        }

        /** Returns the finished table. */
        public StateTable<S, E, A> build() {
            Map<S, Map<E, Transition<S, E, A>>> copy = new EnumMap<>(initial.getDeclaringClass());
            rows.forEach((state, row) -> {
                for (E event : events.getEnumConstants()) {
                    if (!row.containsKey(event)) {
                        throw new IllegalStateException(name + " has no row for " + state + " on " + event);
                    }
                }
                copy.put(state, new EnumMap<>(row));
            });
            return new StateTable<>(name, initial, copy);
        }

        private Map<E, Transition<S, E, A>> rowsOf(S state) {
            return rows.computeIfAbsent(state, _ -> new EnumMap<>(events));
        }
    }
}
