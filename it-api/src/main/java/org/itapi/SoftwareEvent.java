package org.itapi;

/** An event that the application posted. */
public interface SoftwareEvent extends Event {
    /** Returns what was posted. */
    Object payload();
}
