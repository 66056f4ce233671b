package org.itapi;

import java.lang.reflect.Field;
import java.time.Duration;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.itapi.runtime.settings.Quantities;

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

    /** Lists the fields that have a value. Private data shows only its length. */
    final String describe(Object options) {
        var text = new StringJoiner(", ", options.getClass().getSimpleName() + "[", "]");
        for (Field field : getClass().getDeclaredFields()) {
            try {
                Object value = field.isSynthetic() ? null : field.get(this);
                if (value != null) {
                    text.add(field.getName() + "="
                            + switch (value) {
                                case byte[] bytes -> bytes.length + " bytes";
                                case Duration time -> Quantities.text(time);
                                default -> value;
                            });
                }
            } catch (IllegalAccessException e) {
                throw new AssertionError(e);
            }
        }
        return text.toString();
    }
}
