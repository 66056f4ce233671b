package org.itapi.runtime.connection;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.itapi.AddressHandle;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.DatagramAddress;
import org.itapi.DatagramEndpoint;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.Statistics;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.BlockingLookup;
import org.itapi.runtime.handle.Counters;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.jvm.Daemons;
import org.itapi.runtime.memory.DatagramRoute;
import org.itapi.runtime.work.EndpointQueues;
import org.itapi.runtime.work.Poster;
import org.itapi.runtime.work.WorkReports;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.jspecify.annotations.Nullable;

/** A datagram endpoint. A failed operation fails alone. */
public final class UnconnectedEndpoint extends AbstractHandle implements DatagramEndpoint {
    final AdapterParts adapter;
    final EndpointQueues queues;
    private final Poster poster;
    private final DatagramPair pair;
    private final DatagramAddress address;

    public UnconnectedEndpoint(
            AdapterParts adapter, EndpointQueues.Wiring wiring, InetAddress local, EndpointOptions options) {
        super(Kind.ENDPOINT);
        this.adapter = adapter;
        queues = new EndpointQueues(this, _ -> requireOpen(), wiring, options);
        queues.mayComplete = true;
        poster = new Poster(queues);
        DatagramPair made = queues.memory.provider.createDatagramPair(local, new Owner());
        pair = made;
        address = made.address();
        queues.locked(() -> {
            queues.sends.attach(made, null);
            queues.receives.attach(made, null);
        });
        adapter.endpointOpened(queues);
    }

    public void addGauges(Counters sum) {
        queues.addGauges(sum);
    }

    @Override
    public Statistics statistics() {
        var snapshot = new Counters();
        snapshot.add(queues.counters);
        addGauges(snapshot);
        return snapshot;
    }

    @Override
    public ProtectionZone zone() {
        return queues.memory.zone;
    }

    @Override
    public DatagramAddress address() {
        return address;
    }

    @Override
    public void postReceive(LocalBuffer sink, long cookie) {
        poster.receive(sink, cookie, PostFlags.NONE);
    }

    @Override
    public boolean tryPostReceive(LocalMemoryRegion region, long offset, long length, long cookie) {
        return poster.tryReceive(region, offset, length, cookie, PostFlags.NONE);
    }

    @Override
    public void postSend(LocalBuffer source, AddressHandle destination, long cookie, PostFlags flags) {
        poster.datagram(source, destination, cookie, flags);
    }

    @Override
    public boolean tryPostSend(
            LocalMemoryRegion region,
            long offset,
            long length,
            AddressHandle destination,
            long cookie,
            PostFlags flags) {
        return poster.tryDatagram(region, offset, length, destination, cookie, flags);
    }

    @Override
    public AddressHandle join(InetSocketAddress group, Duration timeout) {
        adapter.features().require(Capability.MULTICAST);
        Errors.requireResolved(group);
        if (!group.getAddress().isMulticastAddress()) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "%s is not a multicast address. Use one in 224.0.0.0/4 or ff00::/8.",
                    group);
        }
        // The handle is made as the answer comes, so that a close of this endpoint always finds it.
        var made = new CompletableFuture<AddressHandle>();
        return BlockingLookup.await(this, "join of " + group, timeout, () -> {
            CompletableFuture<Destination> joining = pair.join(group);
            var _ = made.whenComplete((_, _) -> joining.cancel(false));
            var _ = joining.whenComplete((destination, failure) -> adopt(made, destination, failure));
            return made;
        });
    }

    private void adopt(
            CompletableFuture<AddressHandle> made, @Nullable Destination destination, @Nullable Throwable failure) {
        if (destination == null) {
            made.completeExceptionally(Objects.requireNonNull(failure));
            return;
        }
        // The provider may complete the future under a lock that closing the destination needs.
        Runnable adoption = () -> {
            try {
                DatagramRoute route = createChild(() -> new DatagramRoute(queues.memory, destination));
                if (!made.complete(route)) {
                    route.close();
                }
            } catch (ItException closed) {
                made.completeExceptionally(closed);
            }
        };
        Daemons.virtual("itapi-join").newThread(adoption).start();
    }

    @Override
    protected String details() {
        return address + ", " + queues.depths();
    }

    @Override
    protected void release() {
        queues.locked(() -> {
            queues.stateChanged();
            queues.sends.detach();
            queues.receives.detach();
        });
        try {
            pair.close();
        } finally {
            queues.locked(queues::flush);
            adapter.endpointClosed(queues);
        }
    }

    private final class Owner extends WorkReports implements DatagramOwner {
        Owner() {
            super(UnconnectedEndpoint.this.queues);
        }

        @Override
        public void receivedFrom(long id, long length, int flags, DatagramAddress source) {
            noteSource(id, source);
            received(id, length, flags, 0);
        }

        @Override
        public void failed(Failure failure) {
            if (!queues.ended) {
                queues.cause = failure;
                queues.flush();
                adapter.log().failed(null, null, failure);
                adapter.broadcasts().raise(AsyncEvent.Kind.ENDPOINT_ERROR, UnconnectedEndpoint.this, failure);
            }
        }
    }
}
