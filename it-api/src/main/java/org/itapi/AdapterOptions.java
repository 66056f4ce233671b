package org.itapi;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.itapi.runtime.settings.Settings;
import org.jspecify.annotations.Nullable;

/**
 * Settings for a whole adapter. Immutable.
 *
 * <p>Manual: {@code it_ia_create(3)}.
 */
public final class AdapterOptions {
    private static final AdapterOptions DEFAULTS = new AdapterOptions(new Values());

    private static final class Values extends Fields<Values> {
        @Nullable
        TlsOptions tls;

        @Nullable
        IwarpOptions iwarp;

        @Nullable
        Path capture;

        @Nullable
        Duration stallTimeout;

        @Nullable
        Boolean knownUsersOnly;

        Map<String, String> settings = Map.of();
    }

    private final Values values;

    private AdapterOptions(Values values) {
        this.values = values;
    }

    /** Returns the defaults. */
    public static AdapterOptions defaults() {
        return DEFAULTS;
    }

    /** Sets the iWARP options of listeners and endpoints that have none. Needs {@link Capability#IWARP_OPTIONS}. */
    public AdapterOptions withIwarp(IwarpOptions iwarp) {
        return new AdapterOptions(values.with(v -> v.iwarp = iwarp));
    }

    /** Returns the adapter's iWARP options, if set. */
    public Optional<IwarpOptions> iwarp() {
        return Optional.ofNullable(values.iwarp);
    }

    /** Runs every connection of the adapter over TLS. Datagrams stay in clear text. Needs {@link Capability#TLS}. */
    public AdapterOptions withTls(TlsOptions tls) {
        return new AdapterOptions(values.with(v -> v.tls = Objects.requireNonNull(tls)));
    }

    /** Returns the adapter's TLS options, if set. */
    public Optional<TlsOptions> tls() {
        return Optional.ofNullable(values.tls);
    }

    /** Writes all traffic, payloads and keys included, to a pcap file. Needs {@link Capability#CAPTURE}. */
    public AdapterOptions withCapture(Path file) {
        return new AdapterOptions(values.with(v -> v.capture = file));
    }

    /** Returns the capture file, if set. */
    public Optional<Path> capture() {
        return Optional.ofNullable(values.capture);
    }

    /** Sets how long an unlink, a close or a modify waits for a peer that has stopped. The default is 2 seconds. */
    public AdapterOptions withStallTimeout(Duration timeout) {
        return new AdapterOptions(values.with(v -> v.stallTimeout = Arguments.positive("The stall timeout", timeout)));
    }

    /** Returns how long an unlink or a close waits for a peer that has stopped. */
    public Duration stallTimeout() {
        return Objects.requireNonNullElseGet(values.stallTimeout, Settings.STALL_TIMEOUT::get);
    }

    /**
     * Sets whether connects, datagrams and lookups deal only with this process's user and with users that the {@link
     * PeerTable} allows by an entry of their own, as listeners do. Off by default. Needs {@link Capability#PEER_USERS}.
     */
    public AdapterOptions withKnownUsersOnly(boolean knownUsersOnly) {
        return new AdapterOptions(values.with(v -> v.knownUsersOnly = knownUsersOnly));
    }

    /** Tells whether connects, datagrams and lookups deal only with known users. */
    public boolean knownUsersOnly() {
        return Boolean.TRUE.equals(values.knownUsersOnly);
    }

    /** The runtime asks this by name. */
    boolean choseKnownUsersOnly() {
        return values.knownUsersOnly != null;
    }

    /** Adds a setting that one provider defines. A provider refuses a name that it does not know. */
    public AdapterOptions withSetting(String name, String value) {
        var settings = new HashMap<>(values.settings);
        settings.put(name, value);
        return new AdapterOptions(values.with(v -> v.settings = Map.copyOf(settings)));
    }

    /** Returns the provider's own settings. */
    public Map<String, String> settings() {
        return values.settings;
    }

    @Override
    public String toString() {
        return values.with(v -> v.stallTimeout = stallTimeout()).describe(this);
    }
}
