package org.itapi;

import java.io.Serial;
import org.jspecify.annotations.Nullable;

/**
 * A call failed. The message names the cause and the remedy; {@link #status()} is for programs.
 *
 * <p>Manual: {@code it_status(3)}.
 */
public final class ItException extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    /** Kept beside the failure, so that it survives serialization. */
    private final Status status;

    private final transient @Nullable Failure failure;

    /** Makes an exception from a status and a message. */
    public ItException(Status status, String message) {
        this(Failure.of(status, message), null);
    }

    /** Makes an exception from a status, a message and the exception behind it. */
    public ItException(Status status, String message, @Nullable Throwable cause) {
        this(Failure.of(status, message), cause);
    }

    /** Makes an exception from a failure. */
    public ItException(Failure failure) {
        this(failure, null);
    }

    private ItException(Failure failure, @Nullable Throwable cause) {
        super(failure.toString(), cause);
        this.status = failure.status();
        this.failure = failure;
    }

    /** Returns the kind of failure. */
    public Status status() {
        return status;
    }

    /** Returns the failure, with the vendor's code and the Terminate cause where they exist. */
    public Failure failure() {
        // After serialization only the text is left, which starts with the status.
        return failure != null
                ? failure
                : Failure.of(status, String.valueOf(getMessage()).replaceFirst("^" + status + ": ", ""));
    }
}
