package org.itapi;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.itapi.runtime.settings.Settings;
import org.jspecify.annotations.Nullable;

/**
 * A listener's settings, and its limits on what peers can make it hold. Immutable.
 *
 * <p>Manual: {@code it_listen_create(3)}.
 */
public final class ListenOptions {
    private static final class Values extends Fields<Values> {
        @Nullable
        Integer handshakeLimit;

        @Nullable
        Duration handshakeTimeout;

        @Nullable
        Duration answerTimeout;

        @Nullable
        TlsOptions tls;

        boolean anyUser;

        @Nullable
        IwarpOptions iwarp;
    }

    private static final ListenOptions DEFAULTS = new ListenOptions(new Values());

    private final Values values;

    private ListenOptions(Values values) {
        this.values = values;
    }

    /** Returns the defaults. */
    public static ListenOptions defaults() {
        return DEFAULTS;
    }

    /** Sets how many peers may be part way through their request; one more drops the oldest. The default is 1024. */
    public ListenOptions withHandshakeLimit(int limit) {
        return new ListenOptions(
                values.with(v -> v.handshakeLimit = Arguments.atLeast("The handshake limit", limit, 1)));
    }

    /** Returns how many peers may be part way through their request. */
    public int handshakeLimit() {
        return Objects.requireNonNullElseGet(values.handshakeLimit, Settings.HANDSHAKE_LIMIT::get);
    }

    /** Takes only TLS connections, with these options in place of the adapter's. Needs {@link Capability#TLS}. */
    public ListenOptions withTls(TlsOptions tls) {
        return new ListenOptions(values.with(v -> v.tls = Objects.requireNonNull(tls)));
    }

    /** Returns the listener's own TLS options, if set. */
    public Optional<TlsOptions> tls() {
        return Optional.ofNullable(values.tls);
    }

    /** Sets how long a peer may take to send its request. The default is 10 seconds. */
    public ListenOptions withHandshakeTimeout(Duration timeout) {
        return new ListenOptions(
                values.with(v -> v.handshakeTimeout = Arguments.positive("The handshake timeout", timeout)));
    }

    /** Returns how long a peer may take to send its request. */
    public Duration handshakeTimeout() {
        return Objects.requireNonNullElseGet(values.handshakeTimeout, Settings.HANDSHAKE_TIMEOUT::get);
    }

    /** Sets how long a request waits for the application before it is rejected. The default is 60 seconds. */
    public ListenOptions withAnswerTimeout(Duration timeout) {
        return new ListenOptions(values.with(v -> v.answerTimeout = Arguments.positive("The answer timeout", timeout)));
    }

    /** Returns how long a request waits for the application. */
    public Duration answerTimeout() {
        return Objects.requireNonNullElseGet(values.answerTimeout, Settings.ANSWER_TIMEOUT::get);
    }

    /** Sets whether other users may connect without an entry of their own, where the adapter knows users. Off by default. */
    public ListenOptions withAnyUser(boolean anyUser) {
        return new ListenOptions(values.with(v -> v.anyUser = anyUser));
    }

    /** Tells whether other users may connect without an entry of their own. */
    public boolean anyUser() {
        return values.anyUser;
    }

    /** Sets the iWARP options, in place of the adapter's. */
    public ListenOptions withIwarp(IwarpOptions iwarp) {
        return new ListenOptions(values.with(v -> v.iwarp = iwarp));
    }

    /** Returns the iWARP options, if set. */
    public Optional<IwarpOptions> iwarp() {
        return Optional.ofNullable(values.iwarp);
    }

    @Override
    public String toString() {
        return values.with(v -> {
                    v.handshakeLimit = handshakeLimit();
                    v.handshakeTimeout = handshakeTimeout();
                    v.answerTimeout = answerTimeout();
                })
                .describe(this);
    }
}
