package org.itapi.runtime.events;

import java.util.ArrayDeque;
import org.itapi.runtime.events.CompletionStore.Position;

/** Tasks that wait, in order, until the completions that were queued before them have been consumed. For any thread. */
final class AfterConsumption {
    private record Entry(Position position, Runnable task) {}

    private final ArrayDeque<Entry> entries = new ArrayDeque<>(0);
    private volatile boolean empty = true;

    synchronized void add(Position position, Runnable task) {
        entries.add(new Entry(position, task));
        empty = false;
    }

    boolean isEmpty() {
        return empty;
    }

    /** Runs the tasks that are due, and tells whether there were any. */
    synchronized boolean run(Position reached) {
        int before = entries.size();
        while (!entries.isEmpty() && reached.isAtOrPast(entries.getFirst().position)) {
            entries.removeFirst().task.run();
        }
        empty = entries.isEmpty();
        return entries.size() < before;
    }
}
