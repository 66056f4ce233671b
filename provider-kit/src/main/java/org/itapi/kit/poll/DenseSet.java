package org.itapi.kit.poll;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A set that is changed in constant time and walked by index, without a lock or an allocation. A removal moves the last
 * member into the gap, so a walk from the end misses no member that was there all along.
 */
final class DenseSet<T> {
    /** One object's place in one set. */
    static final class Entry<T> {
        private final T member;
        private int index = -1;

        Entry(T member) {
            this.member = member;
        }
    }

    private volatile AtomicReferenceArray<@Nullable Entry<T>> entries = new AtomicReferenceArray<>(1);
    private volatile int size;

    int size() {
        return size;
    }

    /** Returns the member at an index below an earlier {@link #size()}, or null if the set has shrunk since. */
    @Nullable
    T get(int index) {
        Entry<T> entry = entries.get(index);
        return entry == null ? null : entry.member;
    }

    /** Adds or removes an entry, unless that is how things stand. */
    synchronized void set(Entry<T> entry, boolean present) {
        if (present && entry.index < 0) {
            if (size == entries.length()) {
                grow();
            }
            entry.index = size;
            entries.set(entry.index, entry);
            size = entry.index + 1;
        } else if (!present && entry.index >= 0) {
            int last = size - 1;
            Entry<T> moved = Objects.requireNonNull(entries.get(last));
            entries.set(entry.index, moved);
            moved.index = entry.index;
            entry.index = -1;
            entries.set(last, null);
            size = last;
        }
    }

    private void grow() {
        var larger = new AtomicReferenceArray<@Nullable Entry<T>>(2 * size);
        for (int i = 0; i < size; i++) {
            larger.setPlain(i, entries.get(i));
        }
        entries = larger;
    }
}
