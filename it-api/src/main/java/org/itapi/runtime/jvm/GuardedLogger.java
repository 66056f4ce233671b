package org.itapi.runtime.jvm;

import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/**
 * A logger that never throws. Its handlers are the application's code, and run in the middle of a connection's end, or when
 * the heap or the descriptors are used up.
 */
public final class GuardedLogger implements System.Logger {
    private final System.Logger logger;

    public GuardedLogger(String name) {
        logger = System.getLogger(name);
    }

    @Override
    public String getName() {
        return logger.getName();
    }

    @Override
    public boolean isLoggable(Level level) {
        return logger.isLoggable(level);
    }

    @Override
    public void log(Level level, @Nullable ResourceBundle bundle, @Nullable String message, @Nullable Throwable cause) {
        try {
            logger.log(level, bundle, message, cause);
        } catch (RuntimeException | Error e) {
            tellOf(e);
        }
    }

    @Override
    public void log(
            Level level,
            @Nullable ResourceBundle bundle,
            @Nullable String format,
            @Nullable Object @Nullable ... values) {
        try {
            logger.log(level, bundle, format, values);
        } catch (RuntimeException | Error e) {
            tellOf(e);
        }
    }

    private void tellOf(Throwable thrown) {
        try {
            logger.log(Level.ERROR, "A log handler threw, and a record is lost", thrown);
        } catch (RuntimeException | Error again) {
            // Going on matters more.
        }
    }
}
