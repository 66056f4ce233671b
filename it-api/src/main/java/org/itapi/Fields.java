package org.itapi;

import java.util.function.Consumer;

/** The fields of an options class. They change only in a fresh copy, before a final field publishes it. */
abstract class Fields<F extends Fields<F>> implements Cloneable {
    @SuppressWarnings("unchecked") // F is the subclass itself.
    final F with(Consumer<F> change) {
        try {
            F copy = (F) clone();
            change.accept(copy);
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }
}
