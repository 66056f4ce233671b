package org.itapi.runtime.work;

/** How a {@link WorkQueue} tells its provider of new work. */
interface Feed {
    /** Hears that the ring's {@code offered} cursor has moved. With {@code more}, another post follows at once. */
    void offered(boolean more);
}
