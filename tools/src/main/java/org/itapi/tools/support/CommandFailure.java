package org.itapi.tools.support;

import java.io.Serial;
import org.itapi.ItException;

/** Ends a command with exit status 1. The message is all that the user sees, so it names the cause and the remedy. */
public final class CommandFailure extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    public CommandFailure(String message) {
        super(message);
    }

    public CommandFailure(String message, Throwable cause) {
        super(message, cause);
    }

    /** Returns one line that tells a user about any failure. */
    public static String describe(Throwable failure) {
        if (failure instanceof CommandFailure || failure instanceof ItException) {
            return Text.printable(String.valueOf(failure.getMessage()));
        }
        return Text.printable(failure.toString()) + " (set ITAPI_TRACE=1 for the stack trace)";
    }
}
