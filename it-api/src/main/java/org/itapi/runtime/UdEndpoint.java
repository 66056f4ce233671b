package org.itapi.runtime;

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
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.jspecify.annotations.Nullable;

/** A datagram endpoint. A failed operation fails alone. */
final class UdEndpoint extends AbstractEndpoint implements DatagramEndpoint {
    private static final PostFlags NOT_FOR_DATAGRAM = NOT_FOR_SEND.with(PostFlags.READ_FENCE);

    private final DatagramPair pair;
    private final DatagramAddress address;
    private final long datagramSize;

    UdEndpoint(Pz zone, InetAddress local, Completions forSends, Completions forReceives, EndpointOptions options) {
        super(zone, forSends, forReceives, options);
        datagramSize = zone.features.limit(Limit.DATAGRAM_SIZE);
        mayComplete = true;
        DatagramPair made = zone.provider.createDatagramPair(local, new Owner());
        pair = made;
        address = made.address();
        locked(() -> {
            sends.attach(made);
            receives.attach(made);
        });
    }

    @Override
    public DatagramAddress address() {
        return address;
    }

    @Override
    public void postReceive(LocalBuffer sink, long cookie) {
        postReceive(sink, cookie, PostFlags.NONE);
    }

    @Override
    public boolean tryPostReceive(LocalMemoryRegion region, long offset, long length, long cookie) {
        return tryPostReceive(region, offset, length, cookie, PostFlags.NONE);
    }

    @Override
    public void postSend(LocalBuffer source, AddressHandle destination, long cookie, PostFlags flags) {
        zone.check(source, options.gather(), false);
        Route route = checkSend(destination, source.length(), flags);
        Request request = beginOrThrow(sends, Operation.SEND, cookie, flags);
        request.route = route;
        commit(sends, request, source);
    }

    @Override
    public boolean tryPostSend(
            LocalMemoryRegion region,
            long offset,
            long length,
            AddressHandle destination,
            long cookie,
            PostFlags flags) {
        Lmr memory = zone.check(region, offset, length, false);
        Route route = checkSend(destination, length, flags);
        Request request = begin(sends, Operation.SEND, cookie, flags);
        if (request == null) {
            return false;
        }
        request.route = route;
        return commit(sends, request, memory, offset, length);
    }

    private Route checkSend(AddressHandle destination, long length, PostFlags flags) {
        check(flags, NOT_FOR_DATAGRAM, Operation.SEND);
        if (length > datagramSize) {
            zone.features.within(Limit.DATAGRAM_SIZE, "The datagram's length", length);
        }
        Route route = Errors.own(Route.class, destination);
        zone.requireMine(route, route.zone);
        return route;
    }

    @Override
    public AddressHandle join(InetSocketAddress group, Duration timeout) {
        zone.features.require(Capability.MULTICAST);
        Errors.requireResolved(group);
        if (!group.getAddress().isMulticastAddress()) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "%s is not a multicast address. Use one in 224.0.0.0/4 or ff00::/8.",
                    group);
        }
        // The handle is made as the answer comes, so that a close of this endpoint always finds it.
        var made = new CompletableFuture<AddressHandle>();
        return Inquiry.await(this, "join of " + group, timeout, () -> {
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
        Thread.startVirtualThread(() -> {
            try {
                Route route = createChild(() -> new Route(zone, destination));
                if (!made.complete(route)) {
                    route.close();
                }
            } catch (ItException closed) {
                made.completeExceptionally(closed);
            }
        });
    }

    @Override
    void admit(Operation operation) {}

    @Override
    boolean failureEndsAll() {
        return false;
    }

    @Override
    void release() {
        locked(() -> {
            sends.detach();
            receives.detach();
        });
        try {
            pair.close();
        } finally {
            locked(this::flush);
            zone.endpointClosed(this);
        }
    }

    private final class Owner extends Reports implements DatagramOwner {
        Owner() {
            super(UdEndpoint.this);
        }

        @Override
        public void receivedFrom(long id, long length, int flags, DatagramAddress source) {
            Request request = receives.find(id);
            if (request != null) {
                request.source = source;
                received(id, length, flags, 0);
            }
        }

        @Override
        public void failed(Failure failure) {
            if (!ended) {
                cause = failure;
                flush();
                zone.adapter.raise(AsyncEvent.Kind.ENDPOINT_ERROR, UdEndpoint.this, failure);
            }
        }
    }
}
