package org.itapi.sockets.core;

import java.net.InetSocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.SoftwareDispatcher;
import org.itapi.Transport;
import org.jspecify.annotations.Nullable;

/** What the connections on one adapter share: memory, a thread for connection events, and a timer. Any thread may use it. */
public final class Hub implements AutoCloseable {
    /** How long a close, or the JVM's exit, waits for the last bytes of closed connections to leave. */
    private static final Duration LINGER = Duration.ofSeconds(10);

    final MemoryPool memory;
    final EventDispatcher<ConnectionEvent> events;
    final EndpointOptions endpointOptions;

    /** Whether messages travel as immediate data. rsockets uses Sends on every iWARP device. */
    final boolean immediate;

    /** Connections whose work the application's threads have been doing. */
    final Watchlist attendance;

    /** Connections that hold more memory than an idle one needs. */
    final Watchlist trimming;

    private final InterfaceAdapter adapter;
    private final Settings settings;
    private final ScheduledThreadPoolExecutor timer;

    /** Never gets an event, so its task runs only when the adapter is closed. */
    private final SoftwareDispatcher sentinel;

    private final Thread exitHook = Threads.unstarted("itapi-sockets-exit", this::awaitClosed);
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private final Set<Acceptor> acceptors = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    public Hub(InterfaceAdapter adapter, Settings settings) {
        this.adapter = adapter;
        this.settings = settings;
        AdapterInfo info = adapter.info();
        immediate = info.transport() != Transport.IWARP && info.has(Capability.IMMEDIATE_DATA);
        endpointOptions = settings.endpoint()
                .withSendDepth(SendQueue.DEPTH)
                .withReceiveDepth(StreamProtocol.RECEIVES)
                .withGather(1);
        memory = new MemoryPool(settings.memoryLimit());
        timer = new ScheduledThreadPoolExecutor(
                1, task -> Threads.unstarted("itapi-sockets-timer", task), new ThreadPoolExecutor.DiscardPolicy());
        attendance = new Watchlist(timer, Duration.ofMillis(4));
        trimming = new Watchlist(timer, Duration.ofMillis(500));
        events = adapter.createConnectionDispatcher(1);
        events.attachCallback(event -> {
            if (event.endpoint().attachment() instanceof Connection connection) {
                connection.changed(event);
            }
        });
        sentinel = adapter.createSoftwareDispatcher(1);
        sentinel.notifyWhenReady(this::close);
        try {
            Runtime.getRuntime().addShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // Made by another hook, which must close it.
        }
    }

    public InterfaceAdapter adapter() {
        return adapter;
    }

    public Settings settings() {
        return settings;
    }

    /**
     * Starts to connect.
     *
     * @param options the settings' connect options, perhaps with a timeout or a local address
     * @param poller drives the connection; with null it drives itself
     */
    public Connection connect(InetSocketAddress address, ConnectOptions options, @Nullable SharedPoller poller)
            throws SocketException {
        try {
            Connection connection = open(address, settings.receiveBuffer(), poller);
            connection.connect(options);
            return connection;
        } catch (ItException e) {
            throw Errors.ofSetUp(e);
        }
    }

    /**
     * Listens.
     *
     * @param backlog how many connections are accepted before anybody asks; with 0, the caller answers each request
     */
    public Acceptor listen(InetSocketAddress address, int backlog) throws SocketException {
        try {
            var acceptor = new Acceptor(this, address, backlog);
            acceptors.add(acceptor);
            if (closed) {
                acceptor.close();
                throw Errors.closed();
            }
            return acceptor;
        } catch (ItException e) {
            throw Errors.ofSetUp(e);
        }
    }

    /** Returns how many bytes the connections hold beyond what idle ones need. */
    public long extraMemory() {
        return memory.reserved();
    }

    /** Closes every listener and connection, and waits a bounded time for their last bytes to leave. */
    @Override
    public void close() {
        closed = true;
        acceptors.forEach(Acceptor::close);
        connections.forEach(Connection::close);
        if (adapter.isOpen()) {
            awaitClosed();
        }
        connections.forEach(Connection::abort);
        events.close();
        sentinel.close();
        timer.shutdownNow();
        memory.close();
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // The hook has nothing left to wait for.
        }
    }

    Connection open(InetSocketAddress remote, int receiveBuffer, @Nullable SharedPoller poller) throws SocketException {
        var connection = new Connection(this, remote, receiveBuffer, poller);
        connections.add(connection);
        if (closed) {
            connection.abort();
            throw Errors.closed();
        }
        return connection;
    }

    void forget(Connection connection) {
        connections.remove(connection);
    }

    void forget(Acceptor acceptor) {
        acceptors.remove(acceptor);
    }

    private void awaitClosed() {
        long start = System.nanoTime();
        for (Connection connection : List.copyOf(connections)) {
            connection.linger(LINGER.toNanos() - (System.nanoTime() - start));
        }
    }
}
