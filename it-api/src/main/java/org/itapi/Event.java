package org.itapi;

/**
 * What a dispatcher delivers. Switch on the type, with a default, to tell the events of an aggregate apart.
 *
 * <p>Manual: {@code it_evd_create(3)}.
 */
public interface Event {}
