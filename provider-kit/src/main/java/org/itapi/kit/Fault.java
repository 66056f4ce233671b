package org.itapi.kit;

import java.io.Serial;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** Ends a connection from inside a step. {@link Polled} catches it and calls {@link Polled#fail}. */
public final class Fault extends RuntimeException {
    /** The cause, more finely than a {@link Status}, for transports that have a code for each. Open to new constants. */
    public enum Reason {
        /** No such key is live. */
        UNKNOWN_KEY(Status.INVALID_KEY),
        /** The key belongs to another zone or connection. */
        FOREIGN_KEY(Status.INVALID_KEY),
        /** The key is not one that this peer may unlink. */
        CANNOT_UNLINK(Status.INVALID_KEY),
        /** The range is outside the key's. */
        BOUNDS(Status.BOUNDS_VIOLATION),
        /** The range wraps around the address space. */
        WRAP(Status.BOUNDS_VIOLATION),
        /** The key or the endpoint lacks the right. */
        RIGHTS(Status.ACCESS_VIOLATION),
        /** An atomic operation's address is not a multiple of 8. */
        MISALIGNED(Status.ACCESS_VIOLATION),
        /** The peer table does not allow the operation. */
        NOT_ALLOWED(Status.OPERATION_NOT_ALLOWED),
        /** No receive was posted in time. */
        NO_RECEIVE(Status.RECEIVER_NOT_READY),
        /** A message does not fit its receive. */
        TOO_LONG(Status.MESSAGE_TOO_LONG),
        /** See the failure's status. */
        OTHER(Status.PROVIDER_ERROR);

        private final Status status;

        Reason(Status status) {
            this.status = status;
        }
    }

    @Serial
    private static final long serialVersionUID = 1;

    private final transient Reason reason;
    private final transient Failure failure;
    private transient @Nullable WorkRequest request;

    /** Makes a fault with one of the finer reasons. */
    public Fault(Reason reason, String message) {
        this(reason, Failure.of(reason.status, message));
    }

    /** Makes a fault from a status. */
    public Fault(Status status, String message) {
        this(Failure.of(status, message));
    }

    /** Makes a fault from a failure. */
    public Fault(Failure failure) {
        this(Reason.OTHER, failure);
    }

    private Fault(Reason reason, Failure failure) {
        super(failure.toString(), null, false, false);
        this.reason = reason;
        this.failure = failure;
    }

    /** Names the local request that completes with this fault's status, rather than as flushed. */
    public Fault blame(@Nullable WorkRequest request) {
        this.request = request;
        return this;
    }

    /** Returns the finer reason. */
    public Reason reason() {
        return reason;
    }

    /** Returns the failure to report. */
    public Failure failure() {
        return failure;
    }

    /** Returns the request that is to blame, if any. */
    public @Nullable WorkRequest request() {
        return request;
    }

    /** Describes an access to memory whose arena was closed, or whose file was cut short. */
    public static Fault memoryGone(Throwable cause) {
        return new Fault(
                Status.LOCAL_ACCESS,
                cause instanceof InternalError
                        ? "A page of registered memory is missing: its file was cut short, or its disk is full or failing. Restore the file, and connect again."
                        : "Registered memory could not be accessed (" + cause.getMessage()
                                + "). Close a region before its arena.");
    }
}
