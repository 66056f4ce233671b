package org.itapi.runtime.handle;

import org.itapi.runtime.jvm.GuardedLogger;

/** The runtime's logger. */
public final class Log {
    public static final System.Logger LOG = new GuardedLogger("org.itapi");

    private Log() {}
}
