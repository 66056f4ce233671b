package org.itapi.runtime.events;

/** An event that holds its room in a dispatcher until it is answered, rather than until it is taken. */
public interface Unanswered {
    /** Answers for the application, because the dispatcher is closing. */
    void abandon();
}
