package org.itapi.management;

import java.util.List;
import java.util.Map;

/**
 * What {@code itapi status} shows of an adapter. Lists are cut to the caller's limit, and counts never are. An address
 * that is not known is empty.
 *
 * <p>Manual: {@code it_adapter_mxbean(3)}.
 *
 * @param settings the settings that the operator has given
 * @param waits how many endpoints wait for each reason
 * @param matchingEndpoints how many endpoints have the peer that was asked for
 * @param endpoints those that wait first, and then the busiest
 * @param dispatchers the fullest first
 * @param regions the largest first
 * @param recentFailures the newest first
 */
public record AdapterStatus(
        String name,
        Map<String, String> settings,
        Rates rates,
        Map<String, Long> counters,
        Map<String, Long> endpointStates,
        Map<String, Long> waits,
        int matchingEndpoints,
        List<Endpoint> endpoints,
        List<String> listeners,
        int dispatcherCount,
        List<Dispatcher> dispatchers,
        int regionCount,
        long registeredBytes,
        List<Region> regions,
        List<Failure> recentFailures) {
    /** What completed in a second: the posted operations other than receives, and then the receives. */
    public record Rates(long operations, long bytes, long receives, long receivedBytes) {}

    /**
     * A connected or a datagram endpoint.
     *
     * @param state a name of {@code EndpointState}, or {@code DATAGRAM}
     * @param sends the unfinished operations other than receives
     * @param receives the receives that it could fill, which may be a shared queue's
     * @param dispatcher the ID of the dispatcher for all but receives
     * @param oldestMs how long the oldest of the sends has been unfinished at least
     * @param waits the names of the reasons why its work does not move, causes first
     * @param why those reasons in words, or the cause of its end
     */
    public record Endpoint(
            int id,
            String state,
            String local,
            String peer,
            Map<String, String> negotiated,
            Rates rates,
            long sends,
            int sendDepth,
            long receives,
            int receiveDepth,
            long receiverWaits,
            int dispatcher,
            long oldestMs,
            List<String> waits,
            String why) {}

    /**
     * A dispatcher.
     *
     * @param pending the events that nobody has taken yet
     * @param inUse the places that those and unfinished operations hold
     * @param waitedOn whether a thread, a channel or a task waits for its next event
     */
    public record Dispatcher(int id, String kind, int size, int pending, long inUse, boolean waitedOn) {}

    /** A region, with the rights that its key gives a peer. */
    public record Region(int id, long bytes, List<String> access) {}

    /** A failed connection, attempt or device. The time is in UTC, as in ISO 8601. */
    public record Failure(String time, String local, String peer, String status, String message) {}
}
