package org.itapi.runtime.adapter;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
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
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.RemoteMemoryRegion;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.itapi.runtime.connection.ConnectedEndpoint;
import org.itapi.runtime.connection.UnconnectedEndpoint;
import org.itapi.runtime.events.Dispatcher;
import org.itapi.runtime.events.QueueDispatcher;
import org.itapi.runtime.events.WorkDispatcher;
import org.itapi.runtime.flight.Flight;
import org.itapi.runtime.flight.FlightEvents;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Features;
import org.itapi.runtime.handle.Ranges;
import org.itapi.runtime.jvm.HugePages;
import org.itapi.runtime.jvm.MemoryRoom;
import org.itapi.runtime.jvm.PrivateHugePages;
import org.itapi.runtime.memory.DatagramRoute;
import org.itapi.runtime.memory.MemoryRegion;
import org.itapi.runtime.memory.Segments;
import org.itapi.runtime.memory.Window;
import org.itapi.runtime.memory.ZoneMemory;
import org.itapi.runtime.ring.MemoryView.Origin;
import org.itapi.runtime.work.EndpointQueues;
import org.itapi.runtime.work.SharedReceivePool;
import org.itapi.spi.Zone;

/** A protection zone: it makes memory and endpoints, and wires them to their dispatchers. */
final class AdapterZone extends AbstractHandle implements ProtectionZone {
    private final Adapter adapter;
    private final Features features;
    private final Zone provider;
    private final ZoneMemory memory;

    AdapterZone(Adapter adapter) {
        super(Kind.ZONE);
        this.adapter = adapter;
        features = adapter.parts.features();
        provider = adapter.parts.device().createZone();
        memory = new ZoneMemory(this, features, adapter.parts.deadlines(), provider);
    }

    @Override
    public InterfaceAdapter adapter() {
        return adapter;
    }

    @Override
    public LocalMemoryRegion allocate(long size, MemoryOptions options) {
        memory.checkSize(size);
        if (OperatorDefaults.prefersHugePages(size, options)) {
            try {
                return allocate(size, options.withHugePages(true));
            } catch (ItException e) {
                if (e.status() != Status.NO_RESOURCES && e.status() != Status.UNSUPPORTED) {
                    throw e;
                }
                OperatorDefaults.noteNoHugePages(e);
            }
        }
        return owned(Origin.ALLOCATED, options, arena -> {
            try {
                return options.hugePages()
                        ? (provider instanceof HugePages.Source own ? own : PrivateHugePages.get())
                                .allocateHuge(size, arena)
                        : MemoryRoom.OF_PROCESS.take(size, () -> provider.allocate(size, arena));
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
        memory.checkSize(length);
        refuseHugePages(options, "map");
        Ranges.check("file", offset, length, Long.MAX_VALUE);
        if (!mode.equals(FileChannel.MapMode.READ_WRITE) && options.access().contains(Access.REMOTE_DURABLE_FLUSH)) {
            throw Errors.of(
                    Status.UNSUITABLE_MEMORY,
                    "A %s mapping never reaches the file, so it cannot grant a durable flush. Map it READ_WRITE.",
                    mode);
        }
        return owned(Origin.MAPPED, options, arena -> Segments.map(file, offset, length, mode, arena));
    }

    @Override
    public LocalMemoryRegion register(MemorySegment segment, MemoryOptions options) {
        memory.checkForeign(segment);
        refuseHugePages(options, "register");
        return region(() -> MemoryRegion.register(memory, segment, options, Origin.FOREIGN, null));
    }

    @Override
    public LocalMemoryRegion createUnlinkedRegion() {
        features.require(Capability.LINKABLE_REGIONS);
        return region(() -> MemoryRegion.unlinked(memory));
    }

    @Override
    public RemoteMemoryRegion createRemoteRegion(RemoteMemoryRegion.Scope scope) {
        boolean narrow = switch (scope) {
            case NARROW -> true;
            case WIDE -> false;
            case ANY -> features.has(Capability.NARROW_WINDOWS);
        };
        features.require(narrow ? Capability.NARROW_WINDOWS : Capability.WIDE_WINDOWS);
        return createChild(() -> features.counted(Limit.WINDOWS, () -> new Window(memory, narrow)));
    }

    @Override
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int gather) {
        features.require(Capability.SHARED_RECEIVE_QUEUES);
        return createChild(() -> new SharedReceivePool(memory, adapter.parts.broadcasts(), depth, gather));
    }

    @Override
    public Endpoint createEndpoint(
            CompletionDispatcher completions, EventDispatcher<ConnectionEvent> connections, EndpointOptions asked) {
        requireOpen();
        EndpointOptions options = features.resolve(asked);
        EndpointQueues.Wiring wiring = wiring(completions, options);
        QueueDispatcher<ConnectionEvent> events = QueueDispatcher.of(adapter, connections, ConnectionEvent.class);
        return endpoint(wiring, List.of(events), () -> new ConnectedEndpoint(adapter.parts, wiring, events, options));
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
        EndpointQueues.Wiring wiring = wiring(completions, options);
        return endpoint(wiring, List.of(), () -> new UnconnectedEndpoint(adapter.parts, wiring, local, options));
    }

    @Override
    public AddressHandle createAddressHandle(DatagramAddress address) {
        features.require(Capability.DATAGRAMS);
        Objects.requireNonNull(address);
        return createChild(() -> new DatagramRoute(memory, provider.createDestination(address)));
    }

    @Override
    protected String details() {
        return "of " + adapter.name();
    }

    @Override
    protected void release() {
        provider.close();
    }

    private <T extends AbstractHandle> T endpoint(
            EndpointQueues.Wiring wiring, List<AbstractHandle> others, Supplier<T> maker) {
        var parents = new ArrayList<AbstractHandle>(List.of(this, wiring.sends(), wiring.receives()));
        parents.addAll(others);
        if (wiring.shared() != null) {
            parents.add(wiring.shared());
        }
        return create(List.copyOf(parents), () -> features.counted(Limit.ENDPOINTS, maker));
    }

    private EndpointQueues.Wiring wiring(CompletionDispatcher completions, EndpointOptions options) {
        WorkDispatcher sends = Dispatcher.of(adapter, WorkDispatcher.class, completions);
        WorkDispatcher receives = Dispatcher.of(
                adapter, WorkDispatcher.class, options.receiveDispatcher().orElse(completions));
        SharedReceivePool shared = options.sharedReceiveQueue()
                .map(queue -> Errors.own(SharedReceivePool.class, queue))
                .orElse(null);
        if (shared != null) {
            memory.requireMine(shared, shared.memory);
        }
        return new EndpointQueues.Wiring(memory, sends, receives, shared);
    }

    @SuppressWarnings("MustBeClosedChecker") // The region closes it.
    private MemoryRegion owned(Origin origin, MemoryOptions options, Function<Arena, MemorySegment> source) {
        return region(() -> {
            Arena arena = Arena.ofShared();
            try {
                return MemoryRegion.register(memory, source.apply(arena), options, origin, arena);
            } catch (RuntimeException e) {
                arena.close();
                throw e;
            }
        });
    }

    private static void refuseHugePages(MemoryOptions options, String call) {
        if (options.hugePages()) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "Only allocate can choose huge pages, and %s takes its memory as it is. Leave out MemoryOptions.withHugePages.",
                    call);
        }
    }

    private MemoryRegion region(Supplier<MemoryRegion> maker) {
        return createChild(() -> features.counted(
                Limit.REGIONS, Flight.isOn() ? () -> FlightEvents.register(adapter.name(), maker) : maker));
    }
}
