package org.itapi;

import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The cause of a failed call or a broken connection. Immutable.
 *
 * <p>Manual: {@code it_status(3)}.
 */
public final class Failure {
    private final Status status;
    private final String message;
    private final OptionalLong vendorCode;
    private final @Nullable Terminate terminate;

    private Failure(Status status, String message, OptionalLong vendorCode, @Nullable Terminate terminate) {
        this.status = Objects.requireNonNull(status);
        this.message = Objects.requireNonNull(message);
        this.vendorCode = vendorCode;
        this.terminate = terminate;
    }

    /** Makes a failure. The message names the cause, the numbers and the remedy. */
    public static Failure of(Status status, String message) {
        return new Failure(status, message, OptionalLong.empty(), null);
    }

    /** Returns this failure with a provider's own code, such as an errno value. */
    public Failure withVendorCode(long code) {
        return new Failure(status, message, OptionalLong.of(code), terminate);
    }

    /** Returns this failure with the iWARP Terminate message that carried it. */
    public Failure withTerminate(Terminate terminate) {
        return new Failure(status, message, vendorCode, terminate);
    }

    /** Returns the kind of failure. */
    public Status status() {
        return status;
    }

    /** Returns the cause and the remedy, for people. */
    public String message() {
        return message;
    }

    /** Returns the provider's own code, if it has one. */
    public OptionalLong vendorCode() {
        return vendorCode;
    }

    /** Returns the iWARP Terminate message that was sent or received, if there was one. */
    public Optional<Terminate> terminate() {
        return Optional.ofNullable(terminate);
    }

    @Override
    public String toString() {
        return status + ": " + message + (terminate == null ? "" : " (" + terminate + ")");
    }
}
