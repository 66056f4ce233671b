package org.itapi.roce.rc;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * What is settled for a connection.
 *
 * @param sendPsn the first sequence number to send
 * @param receivePsn the first sequence number to expect
 * @param remembered how many of the peer's questions may be in flight, and so how many results to keep for repeats
 * @param sendDepth how many requests the send queue holds
 * @param mostInFlight the limit of the send window, in packets
 * @param itapiPeer whether the peer is this provider too. It then acknowledges unasked, and ends a wait for a receive itself
 * @param retries how often to repeat an unanswered packet; or {@link #UNTIL_TIMEOUT}
 */
public record Terms(
        int mtu,
        int sendPsn,
        int receivePsn,
        int inboundDepth,
        int outboundDepth,
        int remembered,
        int sendDepth,
        int mostInFlight,
        boolean itapiPeer,
        int retries,
        Duration peerTimeout,
        Duration receiverTimeout) {
    public static final int UNTIL_TIMEOUT = -1;

    /** Returns how many packets carry a message. An empty one takes one. */
    long packets(long bytes) {
        return bytes <= mtu ? 1 : Math.ceilDiv(bytes, mtu);
    }

    /** Returns a timeout in a range where sums cannot overflow. */
    static long nanos(Duration timeout) {
        return Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 8);
    }
}
