package org.itapi.runtime;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.AggregateDispatcher;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.Handle;
import org.itapi.InterfaceAdapter;
import org.itapi.Limit;
import org.itapi.ListenOptions;
import org.itapi.Listener;
import org.itapi.PathInfo;
import org.itapi.PeerTable;
import org.itapi.PortEvent;
import org.itapi.ProtectionZone;
import org.itapi.ServiceReply;
import org.itapi.ServiceRequest;
import org.itapi.SoftwareDispatcher;
import org.itapi.Statistics;
import org.itapi.Status;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;
import org.jspecify.annotations.Nullable;

/** An open adapter: the root of the handles, and the owner of the provider's device. */
final class Adapter extends AbstractHandle implements InterfaceAdapter {
    final Device device;
    final Features features;
    final Peers peers;
    final Totals totals = new Totals();
    final Set<QueueDispatcher<AsyncEvent>> asyncDispatchers = ConcurrentHashMap.newKeySet();
    private final Set<QueueDispatcher<PortEvent>> portDispatchers = ConcurrentHashMap.newKeySet();
    private final String name;
    private final ScheduledThreadPoolExecutor timer;

    private record Async(AsyncEvent.Kind kind, Handle handle, Optional<Failure> failure) implements AsyncEvent {}

    private record PortChange(int port, boolean isUp) implements PortEvent {}

    Adapter(Provider provider, String name, AdapterOptions options) {
        super(Kind.ADAPTER);
        device = provider.open(name, options, new DeviceReports());
        try {
            AdapterInfo info = device.info();
            this.name = info.name();
            features = new Features(info);
            features.requireIf(options.iwarp().isPresent(), Capability.IWARP_OPTIONS);
            features.requireIf(options.capture().isPresent(), Capability.CAPTURE);
        } catch (RuntimeException e) {
            device.close();
            throw e;
        }
        peers = new Peers(this);
        timer = new ScheduledThreadPoolExecutor(
                1, Thread.ofPlatform().daemon().name("itapi-deadlines").factory());
        timer.setRemoveOnCancelPolicy(true);
        timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public AdapterInfo info() {
        return whileOpen(device::info);
    }

    @Override
    public PathInfo path(InetAddress destination) {
        Objects.requireNonNull(destination);
        return whileOpen(() -> device.path(destination));
    }

    @Override
    public PeerTable peers() {
        requireOpen();
        return peers;
    }

    @Override
    public Statistics statistics() {
        return totals.snapshot(descendants());
    }

    @Override
    public List<Handle> handles() {
        return List.copyOf(descendants());
    }

    @Override
    public ProtectionZone createProtectionZone() {
        return createChild(() -> new Pz(this));
    }

    @Override
    public CompletionDispatcher createCompletionDispatcher(int size) {
        features.within(Limit.DISPATCHER_SIZE, "The dispatcher's size", size);
        return createChild(() -> new Completions(this, size));
    }

    @Override
    public EventDispatcher<ConnectionRequest> createRequestDispatcher(int size) {
        return createChild(() -> new QueueDispatcher<>(this, ConnectionRequest.class, size));
    }

    @Override
    public EventDispatcher<ConnectionEvent> createConnectionDispatcher(int size) {
        return createChild(() -> new QueueDispatcher<>(this, ConnectionEvent.class, size));
    }

    @Override
    public EventDispatcher<AsyncEvent> createAsyncDispatcher(int size) {
        return createChild(() -> new QueueDispatcher<>(this, AsyncEvent.class, size).subscribe(asyncDispatchers));
    }

    @Override
    public EventDispatcher<PortEvent> createPortDispatcher(int size) {
        return createChild(() -> new QueueDispatcher<>(this, PortEvent.class, size).subscribe(portDispatchers));
    }

    @Override
    public EventDispatcher<ServiceRequest> createServiceDispatcher(int size) {
        return createChild(() -> new QueueDispatcher<>(this, ServiceRequest.class, size));
    }

    @Override
    public SoftwareDispatcher createSoftwareDispatcher(int size) {
        return createChild(() -> new SoftwareEvents(this, size));
    }

    @Override
    public AggregateDispatcher createAggregateDispatcher(EventDispatcher<?>... members) {
        Aggregate aggregate = createChild(() -> new Aggregate(this));
        try {
            List.of(members).forEach(aggregate::add);
            return aggregate;
        } catch (RuntimeException e) {
            aggregate.close();
            throw e;
        }
    }

    @Override
    public Listener listen(
            InetSocketAddress address, EventDispatcher<ConnectionRequest> requests, ListenOptions options) {
        Errors.requireResolved(address);
        return listen(
                stream(requests, ConnectionRequest.class), options, owner -> device.listen(address, options, owner));
    }

    @Override
    public Listener listen(SocketChannel socket, EventDispatcher<ConnectionRequest> requests, ListenOptions options) {
        features.require(Capability.SOCKET_CONVERSION);
        Errors.requireConnected(socket);
        return listen(
                stream(requests, ConnectionRequest.class), options, owner -> device.listen(socket, options, owner));
    }

    @Override
    public Listener listenForLookups(InetSocketAddress address, EventDispatcher<ServiceRequest> requests) {
        features.require(Capability.DATAGRAMS);
        Errors.requireResolved(address);
        return listen(
                stream(requests, ServiceRequest.class),
                ListenOptions.defaults(),
                owner -> device.listenForLookups(address, owner));
    }

    private Listener listen(
            QueueDispatcher<?> requests, ListenOptions options, Function<AcceptorOwner, Acceptor> bind) {
        features.requireIf(options.iwarp().isPresent(), Capability.IWARP_OPTIONS);
        return create(List.of(this, requests), () -> new ListenPoint(this, requests, options, bind));
    }

    @Override
    public ServiceReply lookup(InetSocketAddress service, byte[] privateData, Duration timeout) {
        features.require(Capability.DATAGRAMS);
        Errors.requireResolved(service);
        byte[] data = features.privateData(Limit.LOOKUP_DATA, privateData);
        return Inquiry.await(this, "lookup of " + service, timeout, () -> device.lookup(service, data, timeout));
    }

    @Override
    void release() {
        timer.shutdownNow();
        device.close();
    }

    /** Checks that an argument is one of this adapter's open dispatchers. */
    <T extends Dispatcher<?>> T dispatcher(Class<T> type, EventDispatcher<?> argument) {
        T dispatcher = Errors.own(type, argument);
        dispatcher.requireOpen();
        if (!dispatcher.adapter.equals(this)) {
            throw Errors.of(Status.WRONG_ZONE, "The dispatcher belongs to another adapter. Make one on this adapter.");
        }
        return dispatcher;
    }

    <E extends Event> QueueDispatcher<E> stream(EventDispatcher<E> argument, Class<E> events) {
        QueueDispatcher<?> dispatcher = dispatcher(QueueDispatcher.class, argument);
        return dispatcher.of(events);
    }

    /** Runs a short task of the runtime's own after a delay. */
    Future<?> schedule(Duration delay, Runnable task) {
        return timer.schedule(() -> runDeadline(task), TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }

    private void runDeadline(Runnable task) {
        while (isOpen()) {
            try {
                task.run();
                return;
            } catch (RuntimeException e) {
                Providers.LOG.log(System.Logger.Level.ERROR, "A deadline's task failed", e);
                return;
            } catch (OutOfMemoryError e) {
                // A deadline that is lost would leave its connection hanging.
                LockSupport.parkNanos(50_000_000);
            }
        }
    }

    void raise(AsyncEvent.Kind kind, Handle handle, @Nullable Failure failure) {
        // The application arms each watermark once, so those are bounded without the dispatcher's size.
        boolean armed = kind == AsyncEvent.Kind.LOW_WATERMARK || kind == AsyncEvent.Kind.HIGH_WATERMARK;
        broadcast(asyncDispatchers, new Async(kind, handle, Optional.ofNullable(failure)), armed);
    }

    private <E extends Event> void broadcast(Set<QueueDispatcher<E>> dispatchers, E event, boolean always) {
        for (QueueDispatcher<E> dispatcher : dispatchers) {
            if (always) {
                dispatcher.add(event);
            } else if (!dispatcher.offer(event)) {
                totals.count(Counter.DROPPED_EVENTS);
            }
        }
    }

    List<RcEndpoint> connectedEndpoints() {
        return descendants().stream()
                .filter(RcEndpoint.class::isInstance)
                .map(RcEndpoint.class::cast)
                .toList();
    }

    private Set<AbstractHandle> descendants() {
        var all = new LinkedHashSet<AbstractHandle>();
        var queue = new ArrayDeque<>(dependents());
        for (AbstractHandle next = queue.poll(); next != null; next = queue.poll()) {
            if (!(next instanceof Inquiry) && all.add(next)) {
                queue.addAll(next.dependents());
            }
        }
        return all;
    }

    private final class DeviceReports implements DeviceOwner {
        @Override
        public void portChanged(int port, boolean up) {
            broadcast(portDispatchers, new PortChange(port, up), false);
        }

        @Override
        public void failed(Failure failure) {
            Providers.LOG.log(System.Logger.Level.ERROR, "The device failed: {0}", failure);
            raise(AsyncEvent.Kind.DEVICE_ERROR, Adapter.this, failure);
        }

        @Override
        public void endConnections(Failure cause) {
            connectedEndpoints().forEach(endpoint -> endpoint.endByForce(cause));
        }

        @Override
        public void notice(Failure notice) {
            raise(AsyncEvent.Kind.NOTICE, Adapter.this, notice);
        }

        @Override
        public void count(Counter counter) {
            totals.count(counter);
        }
    }
}
