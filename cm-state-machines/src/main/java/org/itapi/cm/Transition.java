package org.itapi.cm;

/**
 * One row of a {@link StateTable}.
 *
 * @param from the state before
 * @param on the event
 * @param to the state after
 * @param action what the caller must do
 */
public record Transition<S extends Enum<S>, E extends Enum<E>, A extends Enum<A>>(S from, E on, S to, A action) {}
