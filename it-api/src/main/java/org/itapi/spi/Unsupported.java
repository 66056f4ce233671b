package org.itapi.spi;

import org.itapi.ItException;
import org.itapi.Status;

/** The answer of optional methods that a provider leaves out. */
final class Unsupported {
    private Unsupported() {}

    static ItException feature(String feature) {
        return new ItException(
                Status.UNSUPPORTED,
                "This provider has no " + feature + ". Check the adapter's capabilities, or use another adapter.");
    }
}
