package org.itapi.testing;

import java.util.concurrent.atomic.AtomicReference;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Catches what the SDK's own threads survive and only log: an unexpected exception there is a fault all the same. */
public final class LoggedErrors extends Handler {
    private static final Logger SDK = Logger.getLogger("org.itapi");
    private static final LoggedErrors INSTANCE = new LoggedErrors();

    private final AtomicReference<LogRecord> first = new AtomicReference<>();

    private LoggedErrors() {}

    /** Forgets earlier errors, and notes later ones. */
    public static void watch() {
        SDK.removeHandler(INSTANCE);
        SDK.addHandler(INSTANCE);
        INSTANCE.first.set(null);
    }

    public static void assertNone() {
        LogRecord error = INSTANCE.first.getAndSet(null);
        if (error != null) {
            throw new AssertionError("The SDK logged: " + error.getMessage(), error.getThrown());
        }
    }

    @Override
    public void publish(LogRecord entry) {
        if (entry.getLevel().intValue() >= Level.WARNING.intValue() && entry.getThrown() != null) {
            first.compareAndSet(null, entry);
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
