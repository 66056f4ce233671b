package org.itapi;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import org.itapi.runtime.adapter.Providers;

/**
 * An open RDMA device, real or in software: IT-API's IA. Closing it closes everything made from it.
 *
 * <p>Manual: {@code it_ia_create(3)}, {@code itapi(7)}.
 */
public interface InterfaceAdapter extends Handle {
    /** Lists every adapter, and every provider that has none with the reason, best first. */
    static List<AdapterInfo> list() {
        return Providers.list();
    }

    /**
     * Opens the adapter that the environment variable {@code ITAPI_ADAPTER} names, or else the best one with a port
     * that is up, and logs the choice.
     */
    static InterfaceAdapter open() {
        return open(Providers.defaultAdapter());
    }

    /** Opens an adapter such as {@code shm}, {@code iwarp} or {@code verbs:mlx5_0}. It is never swapped for another. */
    static InterfaceAdapter open(String name) {
        return open(name, AdapterOptions.defaults());
    }

    /**
     * Opens an adapter with options. Providers are looked up through the thread's context class loader.
     *
     * @throws ItException {@link Status#ADAPTER_UNAVAILABLE}, with the reason and the adapters that there are
     */
    static InterfaceAdapter open(String name, AdapterOptions options) {
        return Providers.open(name, options);
    }

    /** Returns the adapter's name. */
    String name();

    /** Returns the adapter's limits, capabilities and the present state of its ports. */
    AdapterInfo info();

    /**
     * Finds the way to an address without connecting.
     *
     * @throws ItException {@link Status#UNREACHABLE} if this adapter has none
     */
    PathInfo path(InetAddress destination);

    /** Returns the table that says what each peer may do. */
    PeerTable peers();

    /** Returns the totals of this adapter's endpoints, closed ones included. */
    Statistics statistics();

    /** Returns every open handle made from this adapter, at any depth. For finding leaks. */
    List<Handle> handles();

    /** Makes a zone. */
    ProtectionZone createProtectionZone();

    /** Makes a dispatcher that admits {@code size} operations between their post and their completion's consumption. */
    CompletionDispatcher createCompletionDispatcher(int size);

    /** Makes a dispatcher for connection requests. Those beyond {@code size} unanswered ones are rejected. */
    EventDispatcher<ConnectionRequest> createRequestDispatcher(int size);

    /** Makes a dispatcher for connection events. Each endpoint brings its own room, so {@code size} bounds only the threshold. */
    EventDispatcher<ConnectionEvent> createConnectionDispatcher(int size);

    /**
     * Makes a dispatcher that gets each of the adapter's asynchronous errors and watermarks. Events beyond {@code size}
     * that the application did not arm are dropped and counted.
     */
    EventDispatcher<AsyncEvent> createAsyncDispatcher(int size);

    /** Makes a dispatcher that is told when a port goes up or down. Events beyond {@code size} are dropped and counted. */
    EventDispatcher<PortEvent> createPortDispatcher(int size);

    /** Makes a dispatcher for service lookups. Those beyond {@code size} unanswered ones are rejected. */
    EventDispatcher<ServiceRequest> createServiceDispatcher(int size);

    /** Makes a dispatcher for the application's own events. */
    SoftwareDispatcher createSoftwareDispatcher(int size);

    /** Makes a dispatcher that waits on several others. */
    AggregateDispatcher createAggregateDispatcher(EventDispatcher<?>... members);

    /** Listens for connection requests. Port 0 picks a free port; see {@link Listener#address()}. */
    default Listener listen(InetSocketAddress address, EventDispatcher<ConnectionRequest> requests) {
        return listen(address, requests, ListenOptions.defaults());
    }

    /** Listens for connection requests, with options. */
    Listener listen(InetSocketAddress address, EventDispatcher<ConnectionRequest> requests, ListenOptions options);

    /**
     * Waits for one MPA Request on a connected socket: the passive side of a conversion. The adapter owns the socket
     * from here on. If no valid Request comes in time, it closes the socket and raises {@link
     * AsyncEvent.Kind#HANDSHAKE_FAILED}. Needs {@link Capability#SOCKET_CONVERSION}.
     */
    Listener listen(SocketChannel socket, EventDispatcher<ConnectionRequest> requests, ListenOptions options);

    /** Listens for service lookups. Needs {@link Capability#DATAGRAMS}. */
    Listener listenForLookups(InetSocketAddress address, EventDispatcher<ServiceRequest> requests);

    /**
     * Asks the service at an address which datagram endpoint to use, and waits for the answer.
     *
     * @throws ItException {@link Status#REJECTED}, {@link Status#NO_LISTENER} or {@link Status#TIMED_OUT}
     */
    ServiceReply lookup(InetSocketAddress service, byte[] privateData, Duration timeout);
}
