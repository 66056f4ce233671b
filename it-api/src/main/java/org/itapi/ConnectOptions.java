package org.itapi;

import java.net.InetAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Settings for one connection attempt. Immutable.
 *
 * <p>Manual: {@code it_ep_connect(3)}.
 */
public final class ConnectOptions {
    private static final class Values extends Fields<Values> {
        @Nullable
        TlsOptions tls;

        byte[] privateData = {};

        @Nullable
        Duration timeout;

        @Nullable
        InetAddress localAddress;

        @Nullable
        PathInfo alternatePath;

        boolean negotiateReadDepths = true;
        boolean threeWay;
    }

    private static final ConnectOptions DEFAULTS = new ConnectOptions(new Values());

    private final Values values;

    private ConnectOptions(Values values) {
        this.values = values;
    }

    /** Returns the defaults. */
    public static ConnectOptions defaults() {
        return DEFAULTS;
    }

    /** Sets the bytes for the peer's {@link ConnectionRequest}, up to {@link Limit#CONNECT_DATA}. */
    public ConnectOptions withPrivateData(byte[] data) {
        return new ConnectOptions(values.with(v -> v.privateData = data.clone()));
    }

    /** Returns a copy of the private data. */
    public byte[] privateData() {
        return values.privateData.clone();
    }

    /** Sets the deadline, in place of the one from the peer's {@link LatencyDomain}. */
    public ConnectOptions withTimeout(Duration timeout) {
        return new ConnectOptions(values.with(v -> v.timeout = Arguments.positive("The connect timeout", timeout)));
    }

    /** Returns the timeout, if set. */
    public Optional<Duration> timeout() {
        return Optional.ofNullable(values.timeout);
    }

    /** Connects over TLS, with these options in place of the adapter's. Needs {@link Capability#TLS}. */
    public ConnectOptions withTls(TlsOptions tls) {
        return new ConnectOptions(values.with(v -> v.tls = Objects.requireNonNull(tls)));
    }

    /** Returns the attempt's own TLS options, if set. */
    public Optional<TlsOptions> tls() {
        return Optional.ofNullable(values.tls);
    }

    /** Sets the local address to connect from. */
    public ConnectOptions withLocalAddress(InetAddress address) {
        return new ConnectOptions(values.with(v -> v.localAddress = address));
    }

    /** Returns the local address, if set. */
    public Optional<InetAddress> localAddress() {
        return Optional.ofNullable(values.localAddress);
    }

    /**
     * Sets whether each side's outbound read depth is lowered to the other's inbound depth. On by default. When off,
     * this side keeps its own values, and the applications must agree on them.
     */
    public ConnectOptions withReadDepthNegotiation(boolean negotiate) {
        return new ConnectOptions(values.with(v -> v.negotiateReadDepths = negotiate));
    }

    /** Tells whether read depths are negotiated. */
    public boolean readDepthNegotiation() {
        return values.negotiateReadDepths;
    }

    /** Sets whether the connection waits for {@link Endpoint#confirm()}. Needs {@link Capability#THREE_WAY_HANDSHAKE}. */
    public ConnectOptions withThreeWay(boolean threeWay) {
        return new ConnectOptions(values.with(v -> v.threeWay = threeWay));
    }

    /** Tells whether the connection waits for {@link Endpoint#confirm()}. */
    public boolean threeWay() {
        return values.threeWay;
    }

    @Override
    public String toString() {
        return values.describe(this);
    }

    /**
     * Sets a second path to the same peer, from {@link InterfaceAdapter#path}. If the first fails, the connection moves
     * there, once, and both sides get {@link AsyncEvent.Kind#PATH_MIGRATED}. Needs {@link Capability#PATH_MIGRATION}.
     */
    public ConnectOptions withAlternatePath(PathInfo path) {
        return new ConnectOptions(values.with(v -> v.alternatePath = Objects.requireNonNull(path)));
    }

    /** Returns the alternate path, if set. */
    public Optional<PathInfo> alternatePath() {
        return Optional.ofNullable(values.alternatePath);
    }
}
