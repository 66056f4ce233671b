package org.itapi;

/** The answer of calls that were added to an interface after somebody else implemented it. */
final class Unsupported {
    private Unsupported() {}

    static ItException call(Object handle, String name) {
        return new ItException(
                Status.UNSUPPORTED,
                "%s does not implement %s. Have it pass the call on to the handle that it wraps."
                        .formatted(handle.getClass().getName(), name));
    }
}
