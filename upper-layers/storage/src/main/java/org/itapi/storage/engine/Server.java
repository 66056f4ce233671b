package org.itapi.storage.engine;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.Handle;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Limit;
import org.jspecify.annotations.Nullable;

/** Listens for one {@link Service}, and keeps its connections. */
public final class Server implements AutoCloseable {
    static final System.Logger LOG = System.getLogger("org.itapi.storage");

    private final InterfaceAdapter adapter;
    private final Service service;
    private final @Nullable Cache cache;
    private final EventDispatcher<ConnectionRequest> requests;
    private final InetSocketAddress address;
    private final Workers workers = new Workers();

    /** An ended connection stays here, and counts against the limit, until its memory is free. */
    private final Map<Connection, Thread> connections = new ConcurrentHashMap<>();

    private boolean closed;

    public Server(InterfaceAdapter adapter, InetSocketAddress address, Service service, @Nullable Cache cache) {
        this.adapter = adapter;
        this.service = service;
        // A card would pin all of the file. An adapter in software touches only what it sends.
        AdapterInfo info = adapter.info();
        this.cache = cache != null
                        && info.has(Capability.DETECTS_CLOSED_MEMORY)
                        && cache.memory().byteSize() <= info.limit(Limit.REGION_SIZE)
                ? cache
                : null;
        requests = adapter.createRequestDispatcher(Limits.CONNECTIONS);
        try {
            this.address = adapter.listen(address, requests).address();
            requests.attachCallback(this::answer);
        } catch (RuntimeException e) {
            requests.close();
            throw e;
        }
    }

    public InetSocketAddress address() {
        return address;
    }

    private synchronized void answer(ConnectionRequest request) {
        if (closed) {
            return;
        }
        switch (service.answer(request.info().remoteAddress().getAddress(), request.privateData())) {
            case Service.Reject reject -> reject(request, reject.privateData(), reject.reason());
            case Service.Accept _
            when connections.size() >= Limits.CONNECTIONS ->
                reject(
                        request,
                        service.busy(request.privateData()),
                        "the target has its limit of %d connections".formatted(Limits.CONNECTIONS));
            case Service.Accept accept -> accept(request, accept);
        }
    }

    private void accept(ConnectionRequest request, Service.Accept answer) {
        var handles = new ArrayList<Handle>();
        Connection connection;
        try {
            connection = new Connection(
                    keep(handles, adapter.createProtectionZone()),
                    keep(handles, adapter.createCompletionDispatcher(Wire.SLOTS + Wire.SEND_DEPTH)),
                    keep(handles, adapter.createConnectionDispatcher(1)),
                    request.info(),
                    service,
                    workers,
                    cache);
        } catch (ItException e) {
            handles.forEach(Handle::close);
            reject(request, service.busy(request.privateData()), e.failure().message());
            return;
        }
        connection.accept(request, answer);
        Thread poller =
                Thread.ofPlatform().daemon().name("itapi-disk-queue").unstarted(() -> serve(connection, handles));
        connections.put(connection, poller);
        poller.start();
    }

    private static <H extends Handle> H keep(List<Handle> handles, H handle) {
        handles.add(handle);
        return handle;
    }

    private void serve(Connection connection, List<Handle> handles) {
        try {
            connection.serve();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        } finally {
            handles.forEach(Handle::close);
            connections.remove(connection);
        }
    }

    private static void reject(ConnectionRequest request, byte[] privateData, String reason) {
        LOG.log(Level.INFO, "Rejected %s: %s".formatted(request.info().remoteAddress(), reason));
        try {
            request.reject(privateData);
        } catch (ItException e) {
            LOG.log(Level.DEBUG, "The request had gone", e);
        }
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        requests.close();
        connections.keySet().forEach(connection -> connection.end(null));
        long end = System.nanoTime() + Duration.ofSeconds(Limits.CLOSE_SECONDS).toNanos();
        try {
            for (Thread poller : connections.values()) {
                poller.join(Duration.ofNanos(end - System.nanoTime()));
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        workers.shutDown();
    }
}
