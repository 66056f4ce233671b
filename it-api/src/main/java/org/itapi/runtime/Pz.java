package org.itapi.runtime;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.AddressHandle;
import org.itapi.Capability;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.DatagramAddress;
import org.itapi.DatagramEndpoint;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.RemoteMemoryRegion;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.itapi.spi.Zone;

/** A protection zone: it makes memory and endpoints, and checks that what is posted belongs to it. */
final class Pz extends AbstractHandle implements ProtectionZone {
    final Adapter adapter;
    final Features features;
    final Zone provider;
    /** The links that may be in force, by key, for Sends that unlink one. */
    final Map<Integer, Binding> bindings = new ConcurrentHashMap<>();

    private final Set<AbstractEndpoint> endpoints = ConcurrentHashMap.newKeySet();
    private final long messageSize;

    Pz(Adapter adapter) {
        super(Kind.ZONE);
        this.adapter = adapter;
        features = adapter.features;
        messageSize = features.limit(Limit.MESSAGE_SIZE);
        provider = adapter.device.createZone();
    }

    @Override
    public InterfaceAdapter adapter() {
        return adapter;
    }

    @Override
    public LocalMemoryRegion allocate(long size, MemoryOptions options) {
        checkSize(size);
        return owned(options, arena -> {
            try {
                return provider.allocate(size, arena);
            } catch (OutOfMemoryError e) {
                throw new ItException(
                        Status.NO_RESOURCES,
                        "Cannot allocate " + size + " bytes: the system is out of memory. Ask for less.",
                        e);
            }
        });
    }

    @Override
    public LocalMemoryRegion map(Path file, long offset, long length, FileChannel.MapMode mode, MemoryOptions options) {
        checkSize(length);
        Ranges.check("file", offset, length, Long.MAX_VALUE);
        if (!mode.equals(FileChannel.MapMode.READ_WRITE) && options.access().contains(Access.REMOTE_DURABLE_FLUSH)) {
            throw Errors.of(
                    Status.UNSUITABLE_MEMORY,
                    "A %s mapping never reaches the file, so it cannot grant a durable flush. Map it READ_WRITE.",
                    mode);
        }
        return owned(options, arena -> Memory.map(file, offset, length, mode, arena));
    }

    @Override
    public LocalMemoryRegion register(MemorySegment segment, MemoryOptions options) {
        checkForeign(segment);
        return region(() -> Lmr.registered(this, segment, options, null));
    }

    @Override
    public LocalMemoryRegion createUnlinkedRegion() {
        features.require(Capability.LINKABLE_REGIONS);
        return region(() -> Lmr.unlinked(this));
    }

    @Override
    public RemoteMemoryRegion createRemoteRegion(RemoteMemoryRegion.Scope scope) {
        boolean narrow = switch (scope) {
            case NARROW -> true;
            case WIDE -> false;
            case ANY -> features.has(Capability.NARROW_WINDOWS);
        };
        features.require(narrow ? Capability.NARROW_WINDOWS : Capability.WIDE_WINDOWS);
        return createChild(() -> features.counted(Limit.WINDOWS, () -> new Rmr(this, narrow)));
    }

    @Override
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int gather) {
        features.require(Capability.SHARED_RECEIVE_QUEUES);
        return createChild(() -> new Srq(this, depth, gather));
    }

    @Override
    public Endpoint createEndpoint(
            CompletionDispatcher completions, EventDispatcher<ConnectionEvent> connections, EndpointOptions asked) {
        requireOpen();
        EndpointOptions options = features.resolve(asked);
        Completions sends = adapter.dispatcher(Completions.class, completions);
        Completions receives = adapter.dispatcher(
                Completions.class, options.receiveDispatcher().orElse(completions));
        QueueDispatcher<ConnectionEvent> events = adapter.stream(connections, ConnectionEvent.class);
        Srq shared = options.sharedReceiveQueue()
                .map(queue -> Errors.own(Srq.class, queue))
                .orElse(null);
        var parents = new ArrayList<AbstractHandle>(List.of(this, sends, receives, events));
        if (shared != null) {
            requireMine(shared, shared.zone);
            parents.add(shared);
        }
        return endpoint(parents, () -> new RcEndpoint(this, sends, receives, events, shared, options));
    }

    @Override
    public DatagramEndpoint createDatagramEndpoint(
            InetAddress local, CompletionDispatcher completions, EndpointOptions asked) {
        features.require(Capability.DATAGRAMS);
        Objects.requireNonNull(local);
        EndpointOptions options = features.resolve(asked);
        if (options.sharedReceiveQueue().isPresent()) {
            throw Errors.of(
                    Status.UNSUPPORTED,
                    "A datagram endpoint cannot use a shared receive queue. Post receives to it directly.");
        }
        Completions sends = adapter.dispatcher(Completions.class, completions);
        Completions receives = adapter.dispatcher(
                Completions.class, options.receiveDispatcher().orElse(completions));
        return endpoint(List.of(this, sends, receives), () -> new UdEndpoint(this, local, sends, receives, options));
    }

    @Override
    public AddressHandle createAddressHandle(DatagramAddress address) {
        features.require(Capability.DATAGRAMS);
        Objects.requireNonNull(address);
        return createChild(() -> new Route(this, provider.createDestination(address)));
    }

    @Override
    void release() {
        provider.close();
    }

    private <T extends AbstractEndpoint> T endpoint(List<AbstractHandle> parents, Supplier<T> maker) {
        return create(List.copyOf(parents), () -> {
            T endpoint = features.counted(Limit.ENDPOINTS, maker);
            endpoints.add(endpoint);
            adapter.totals.opened(endpoint);
            return endpoint;
        });
    }

    void endpointClosed(AbstractEndpoint endpoint) {
        endpoints.remove(endpoint);
        endpoint.sends.dispatcher.dropLater(endpoint.tag);
        endpoint.receives.dispatcher.dropLater(endpoint.tag);
        adapter.totals.closed(endpoint);
        features.uncount(Limit.ENDPOINTS);
    }

    /** Waits out the posts that saw a handle open just before it closed, so that its native object can be freed. */
    void awaitPosts() {
        for (AbstractEndpoint endpoint : endpoints) {
            endpoint.lock.awaitRelease(() -> false);
        }
    }

    void requireMine(AbstractHandle handle, Pz itsZone) {
        handle.requireOpen();
        if (!equals(itsZone)) {
            throw Errors.of(
                    Status.WRONG_ZONE,
                    "The %s belongs to %s, but is used in %s. Make both in one zone.",
                    handle,
                    itsZone,
                    this);
        }
    }

    /** Checks one slice for a post. */
    Lmr check(LocalMemoryRegion region, long offset, long length, boolean sink) {
        Lmr memory = region instanceof Lmr own ? own : Errors.own(Lmr.class, region);
        requireMine(memory, memory.zone);
        memory.check(offset, length, sink);
        checkLength(length);
        return memory;
    }

    /** Checks a buffer for a post. */
    void check(LocalBuffer buffer, int gather, boolean sink) {
        if (buffer.sliceCount() > gather) {
            throw Errors.of(
                    Status.LIMIT_EXCEEDED,
                    "The buffer has %d slices, but this operation takes at most %d. Use fewer, or raise the queue's gather limit as far as the adapter allows.",
                    buffer.sliceCount(),
                    gather);
        }
        for (int i = 0; i < buffer.sliceCount(); i++) {
            check(buffer.region(i), buffer.offset(i), buffer.sliceLength(i), sink);
        }
        checkLength(buffer.length());
    }

    private void checkLength(long length) {
        if (length > messageSize) {
            features.within(Limit.MESSAGE_SIZE, "The operation's length", length);
        }
    }

    /** Checks memory that the caller owns. */
    void checkForeign(MemorySegment segment) {
        Memory.requireShareable(segment);
        checkSize(segment.byteSize());
    }

    private void checkSize(long size) {
        Errors.requirePositive("The region's size", size);
        features.within(Limit.REGION_SIZE, "The region's size", size);
    }

    @SuppressWarnings("MustBeClosedChecker") // The region closes it.
    private Lmr owned(MemoryOptions options, Function<Arena, MemorySegment> source) {
        return region(() -> {
            Arena arena = Arena.ofShared();
            try {
                return Lmr.registered(this, source.apply(arena), options, arena);
            } catch (RuntimeException e) {
                arena.close();
                throw e;
            }
        });
    }

    private Lmr region(Supplier<Lmr> maker) {
        return createChild(() -> features.counted(Limit.REGIONS, maker));
    }
}
