package org.itapi.spi;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.PathInfo;
import org.itapi.ServiceReply;
import org.itapi.Status;

/** An open adapter. Any thread may call it. Closing it ends its threads, after a bounded try to deliver what has completed. */
public interface Device extends Resource {
    /** Describes the adapter now. Only the ports and problems may change. */
    AdapterInfo info();

    /** Returns the capabilities of an endpoint with these options, which may turn some off. */
    default Set<Capability> capabilities(EndpointOptions options, Set<Capability> ofAdapter) {
        return ofAdapter;
    }

    /** Finds the way to an address, or throws {@link Status#UNREACHABLE}. */
    PathInfo path(InetAddress destination);

    /** Makes a protection zone. */
    Zone createZone();

    /** Makes a completion queue. At most twice {@code size} requests are unreported on it at one time. */
    CompletionQueue createCompletionQueue(int size);

    /** Listens for connection requests. */
    Acceptor listen(InetSocketAddress address, ListenOptions options, AcceptorOwner owner);

    /** Waits for one MPA Request on a connected socket, which the provider owns unless this throws. */
    default Acceptor listen(SocketChannel socket, ListenOptions options, AcceptorOwner owner) {
        throw Unsupported.feature("socket conversion");
    }

    /** Listens for service lookups. */
    default Acceptor listenForLookups(InetSocketAddress address, AcceptorOwner owner) {
        throw Unsupported.feature("datagrams");
    }

    /**
     * Starts a service lookup. The result fails with an {@link ItException}. The runtime cancels it at the deadline or
     * on close, and the provider then frees what it holds.
     */
    default CompletableFuture<ServiceReply> lookup(InetSocketAddress service, byte[] privateData, Duration timeout) {
        throw Unsupported.feature("datagrams");
    }
}
