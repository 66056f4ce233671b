package org.itapi.management;

import java.util.Map;

/**
 * An open adapter, registered as {@code org.itapi:type=Adapter,name="NAME",id=N}. Use it through a proxy; it may gain
 * methods. It changes nothing, and shows no keys or payloads. Maps have the names of the API's constants, and leave out zeros.
 *
 * <p>Manual: {@code it_adapter_mxbean(3)}.
 */
public interface AdapterMXBean {
    /** Returns the adapter's name. */
    String getName();

    /** Returns how many operations of each kind have succeeded. */
    Map<String, Long> getOperations();

    /** Returns the bytes that they moved. */
    Map<String, Long> getBytes();

    /** Returns how many operations have failed with each status. */
    Map<String, Long> getFailedOperations();

    /** Returns how many connections and attempts have failed with each status. */
    Map<String, Long> getFailedConnections();

    /** Returns the other totals. */
    Map<String, Long> getCounters();

    /** Returns how many open endpoints are in each state. */
    Map<String, Long> getEndpointStates();

    /** Returns how many operations other than receives are unfinished. */
    long getOutstandingSends();

    /** Returns how many receives are posted. */
    long getOutstandingReceives();

    /** Returns how many events wait in dispatchers. */
    long getPendingEvents();

    /** Returns the bytes in open regions. */
    long getRegisteredBytes();

    /**
     * Watches the adapter for half a second, and tells what moved and what waits.
     *
     * @param limit the most entries that a list may have
     * @param peer lists only the endpoints whose peer has this address, or this address and port; or all if it is empty
     */
    AdapterStatus status(int limit, String peer);
}
