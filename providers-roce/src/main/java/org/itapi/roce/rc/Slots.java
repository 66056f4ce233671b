package org.itapi.roce.rc;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** A queue of mutable records that are made once and reused, so that steady traffic allocates nothing. */
final class Slots<T> {
    private final Supplier<T> maker;
    private List<T> slots = List.of();
    private int head;
    private int size;

    Slots(Supplier<T> maker) {
        this.maker = maker;
    }

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    /** Returns a record, counted from the oldest. */
    T get(int index) {
        return slots.get((head + index) & (slots.size() - 1));
    }

    /** Appends a record that holds whatever its last use left. */
    T add() {
        if (size == slots.size()) {
            var larger = new ArrayList<T>(Math.max(1, 2 * size));
            for (int i = 0; i < Math.max(1, 2 * size); i++) {
                larger.add(i < size ? get(i) : maker.get());
            }
            slots = larger;
            head = 0;
        }
        return get(size++);
    }

    void removeFirst() {
        head = (head + 1) & (slots.size() - 1);
        size--;
    }

    void removeLast() {
        size--;
    }
}
