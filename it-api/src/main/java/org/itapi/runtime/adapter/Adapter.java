package org.itapi.runtime.adapter;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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
import org.itapi.runtime.connection.AdapterParts;
import org.itapi.runtime.connection.ConnectedEndpoint;
import org.itapi.runtime.connection.ConnectionLog;
import org.itapi.runtime.connection.ListenPoint;
import org.itapi.runtime.connection.Peers;
import org.itapi.runtime.connection.UnconnectedEndpoint;
import org.itapi.runtime.events.Aggregate;
import org.itapi.runtime.events.Broadcasts;
import org.itapi.runtime.events.Dispatcher;
import org.itapi.runtime.events.QueueDispatcher;
import org.itapi.runtime.events.SoftwareEvents;
import org.itapi.runtime.events.WorkDispatcher;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.BlockingLookup;
import org.itapi.runtime.handle.CloseWatch;
import org.itapi.runtime.handle.Counters;
import org.itapi.runtime.handle.Deadlines;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Features;
import org.itapi.runtime.handle.Log;
import org.itapi.runtime.handle.Totals;
import org.itapi.runtime.jvm.OptionalModules;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.jvm.UserRules;
import org.itapi.runtime.memory.MemoryRegion;
import org.itapi.runtime.settings.Settings;
import org.itapi.runtime.status.AdapterBean;
import org.itapi.runtime.work.SendAges;
import org.itapi.runtime.work.SharedReceivePool;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;

/** An open adapter: the root of the handles, and the owner of the provider's device. */
final class Adapter extends AbstractHandle implements InterfaceAdapter, CloseWatch {
    final AdapterParts parts;

    private final Device device;
    private final Features features;
    private final Totals totals = new Totals();
    private final Broadcasts broadcasts = new Broadcasts(totals);
    private final String name;
    private final ConnectionLog log;
    private final SendAges ages = new SendAges();
    private final Set<Runnable> closeTasks = ConcurrentHashMap.newKeySet();

    Adapter(Provider provider, String name, AdapterOptions options) {
        super(Kind.ADAPTER);
        log = new ConnectionLog(name);
        device = provider.open(name, options, new DeviceReports());
        try {
            AdapterInfo info = device.info();
            this.name = info.name();
            features = new Features(info);
            features.requireIf(options.iwarp().isPresent(), Capability.IWARP_OPTIONS);
            features.requireIf(options.tls().isPresent(), Capability.TLS);
            features.requireIf(options.capture().isPresent(), Capability.CAPTURE);
            features.requireIf(options.knownUsersOnly(), Capability.PEER_USERS);
            RunClock.retain();
        } catch (RuntimeException | Error e) {
            device.close();
            throw e;
        }
        var peers = new Peers(
                this,
                features,
                options.knownUsersOnly(),
                () -> connectedEndpoints().forEach(ConnectedEndpoint::reviewPeer));
        parts = new AdapterParts(
                this, device, features, peers, totals, new Deadlines(), log, ages, broadcasts, options.tls());
    }

    /** Shows the adapter to operators, once it is fully made. */
    Adapter publish() {
        if (Settings.JMX.get() && OptionalModules.MANAGEMENT) {
            try {
                whenClosed(AdapterBean.publish(this, log));
                Runnable sweep = ages::sweep;
                whenClosed(() -> RunClock.removeChore(sweep));
                RunClock.addChore(sweep);
            } catch (RuntimeException | Error e) {
                close();
                throw e;
            }
        }
        return this;
    }

    @Override
    public void whenClosed(Runnable task) {
        closeTasks.add(task);
        if (!isOpen() && closeTasks.remove(task)) {
            task.run();
        }
    }

    @Override
    public void forget(Runnable task) {
        closeTasks.remove(task);
    }

    @Override
    protected String details() {
        return name;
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
        return parts.peers();
    }

    @Override
    public Statistics statistics() {
        Counters sum = totals.snapshot();
        for (AbstractHandle handle : descendants()) {
            switch (handle) {
                case ConnectedEndpoint endpoint -> endpoint.addGauges(sum);
                case UnconnectedEndpoint endpoint -> endpoint.addGauges(sum);
                case MemoryRegion region -> sum.registered += region.length();
                case SharedReceivePool queue -> sum.receives += queue.available();
                case Aggregate _ -> {}
                case Dispatcher<?> dispatcher -> sum.events += dispatcher.pending();
                default -> {}
            }
        }
        return sum;
    }

    @Override
    public List<Handle> handles() {
        return List.copyOf(descendants());
    }

    @Override
    public ProtectionZone createProtectionZone() {
        return createChild(() -> new AdapterZone(this));
    }

    @Override
    public CompletionDispatcher createCompletionDispatcher(int size) {
        features.within(Limit.DISPATCHER_SIZE, "The dispatcher's size", size);
        return createChild(() -> new WorkDispatcher(this, device, size));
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
        return createChild(
                () -> new QueueDispatcher<>(this, AsyncEvent.class, size).subscribe(broadcasts.asyncDispatchers));
    }

    @Override
    public EventDispatcher<PortEvent> createPortDispatcher(int size) {
        return createChild(
                () -> new QueueDispatcher<>(this, PortEvent.class, size).subscribe(broadcasts.portDispatchers));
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
                QueueDispatcher.of(this, requests, ConnectionRequest.class),
                options,
                owner -> device.listen(address, options, owner));
    }

    @Override
    public Listener listen(SocketChannel socket, EventDispatcher<ConnectionRequest> requests, ListenOptions options) {
        features.require(Capability.SOCKET_CONVERSION);
        Errors.requireConnected(socket);
        return listen(
                QueueDispatcher.of(this, requests, ConnectionRequest.class),
                options,
                owner -> device.listen(socket, options, owner));
    }

    @Override
    public Listener listenForLookups(InetSocketAddress address, EventDispatcher<ServiceRequest> requests) {
        features.require(Capability.DATAGRAMS);
        Errors.requireResolved(address);
        return listen(
                QueueDispatcher.of(this, requests, ServiceRequest.class),
                ListenOptions.defaults(),
                owner -> device.listenForLookups(address, owner));
    }

    private Listener listen(
            QueueDispatcher<?> requests, ListenOptions options, Function<AcceptorOwner, Acceptor> bind) {
        features.requireIf(options.iwarp().isPresent(), Capability.IWARP_OPTIONS);
        return create(List.of(this, requests), () -> new ListenPoint(parts, requests, options, bind));
    }

    @Override
    public ServiceReply lookup(InetSocketAddress service, byte[] privateData, Duration timeout) {
        features.require(Capability.DATAGRAMS);
        Errors.requireResolved(service);
        byte[] data = features.privateData(Limit.LOOKUP_DATA, privateData);
        return BlockingLookup.await(this, "lookup of " + service, timeout, () -> device.lookup(service, data, timeout));
    }

    @Override
    protected void release() {
        try {
            parts.deadlines().stop();
            device.close();
        } finally {
            RunClock.release();
            closeTasks.forEach(this::runCloseTask);
        }
    }

    private void runCloseTask(Runnable task) {
        try {
            if (closeTasks.remove(task)) {
                task.run();
            }
        } catch (RuntimeException e) {
            Log.LOG.log(System.Logger.Level.WARNING, "Cannot withdraw the meters or the bean of " + name, e);
        }
    }

    private List<ConnectedEndpoint> connectedEndpoints() {
        return descendants().stream()
                .filter(ConnectedEndpoint.class::isInstance)
                .map(ConnectedEndpoint.class::cast)
                .toList();
    }

    private Set<AbstractHandle> descendants() {
        var all = new LinkedHashSet<AbstractHandle>();
        var queue = new ArrayDeque<>(dependents());
        for (AbstractHandle next = queue.poll(); next != null; next = queue.poll()) {
            if (!(next instanceof BlockingLookup) && all.add(next)) {
                queue.addAll(next.dependents());
            }
        }
        return all;
    }

    private final class DeviceReports implements DeviceOwner, UserRules.Source {
        @Override
        public UserRules userRules() {
            return parts.peers().userRules();
        }

        @Override
        public void portChanged(int port, boolean up) {
            broadcasts.portChanged(port, up);
        }

        @Override
        public void failed(Failure failure) {
            Log.LOG.log(System.Logger.Level.ERROR, "The device of adapter {0} failed: {1}", name, failure);
            log.failed(null, null, failure);
            broadcasts.raise(AsyncEvent.Kind.DEVICE_ERROR, Adapter.this, failure);
        }

        @Override
        public void endConnections(Failure cause) {
            connectedEndpoints().forEach(endpoint -> endpoint.endByForce(cause));
        }

        @Override
        public void notice(Failure notice) {
            broadcasts.raise(AsyncEvent.Kind.NOTICE, Adapter.this, notice);
        }

        @Override
        public void count(Counter counter) {
            totals.count(counter);
        }
    }
}
