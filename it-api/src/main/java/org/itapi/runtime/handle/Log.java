package org.itapi.runtime.handle;

/** The runtime's logger. */
public final class Log {
    public static final System.Logger LOG = System.getLogger("org.itapi");

    private Log() {}
}
