package org.itapi;

/**
 * A finished operation. Immutable.
 *
 * <p>Manual: {@code it_completion(3)}.
 */
public interface Completion extends CompletionFields, Event {
    /** Returns this completion if it succeeded, and otherwise throws its status with the connection's cause. */
    Completion orThrow();
}
