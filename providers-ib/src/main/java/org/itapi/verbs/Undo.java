package org.itapi.verbs;

import java.util.ArrayDeque;

/** Closes the parts of a half-built object, newest first, unless the object is finished. */
final class Undo implements AutoCloseable {
    private final ArrayDeque<Owned> parts = new ArrayDeque<>();

    Owned add(Owned part) {
        parts.push(part);
        return part;
    }

    void keep() {
        parts.clear();
    }

    @Override
    public void close() {
        parts.forEach(Owned::close);
    }
}
