package org.itapi;

/**
 * An event that the application posted.
 *
 * <p>Manual: {@code it_evd_aggregate(3)}.
 */
public interface SoftwareEvent extends Event {
    /** Returns what was posted. */
    Object payload();
}
