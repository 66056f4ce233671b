package org.itapi;

import java.time.Duration;
import org.itapi.runtime.settings.Settings;

/**
 * How far away a peer is, which picks the timeouts that options leave unset. Open to new constants.
 *
 * <p>Manual: {@code it_ep_rc_create(3)}.
 */
public enum LatencyDomain {
    /** The same host or rack: 2 s to connect or disconnect, 250 ms for a receive, 5 s to notice a vanished host. */
    NEAR(2, 250, 5),
    /**
     * The same site, and the default: 10 s to connect or disconnect, 1 s for a receive, 30 s for a vanished host.
     * An operator can change these; see {@code itapi-settings(7)}.
     */
    LOCAL(10, 1000, 30),
    /** Another site: 60 s to connect or disconnect, 10 s for a receive, 120 s for a vanished host. */
    WIDE(60, 10_000, 120);

    private final Duration connectTimeout;
    private final Duration receiverTimeout;
    private final Duration peerTimeout;

    LatencyDomain(int connectSeconds, int receiverMillis, int peerSeconds) {
        connectTimeout = Duration.ofSeconds(connectSeconds);
        receiverTimeout = Duration.ofMillis(receiverMillis);
        peerTimeout = Duration.ofSeconds(peerSeconds);
    }

    /** Returns the time allowed for a connect, an accept or a disconnect. */
    public Duration connectTimeout() {
        return this == LOCAL ? Settings.CONNECT_TIMEOUT.given().orElse(connectTimeout) : connectTimeout;
    }

    /** Returns how long a message waits for a receive. */
    public Duration receiverTimeout() {
        return this == LOCAL ? Settings.RECEIVER_TIMEOUT.given().orElse(receiverTimeout) : receiverTimeout;
    }

    /** Returns the time within which a vanished host is noticed. */
    public Duration peerTimeout() {
        return this == LOCAL ? Settings.PEER_TIMEOUT.given().orElse(peerTimeout) : peerTimeout;
    }
}
