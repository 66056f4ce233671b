package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.PathInfo;
import org.itapi.Status;
import org.itapi.runtime.jvm.RunClock;
import org.jspecify.annotations.Nullable;

/**
 * The two steps that come before a connect, a lookup or a path query: the address, then the route.
 *
 * <p>The routing table picks one device for a subnet, however many are on it. If it picks another than ours, this starts
 * again with a new identifier, bound to one of our own addresses.
 */
final class Resolver implements AutoCloseable {
    private final VerbsDevice device;
    private final int portSpace;
    private final InetSocketAddress destination;
    private final int timeoutMillis;

    // Guarded by this object's monitor.
    private Consumer<CmId> adopt = _ -> {};
    private @Nullable CmId id;
    private Optional<InetAddress> source = Optional.empty();
    private boolean closed;

    Resolver(VerbsDevice device, int portSpace, InetSocketAddress destination, Duration timeout) {
        this.device = device;
        this.portSpace = portSpace;
        this.destination = destination;
        timeoutMillis = Math.clamp(TimeUnit.MILLISECONDS.convert(timeout), 1, Integer.MAX_VALUE);
    }

    /** Finds a route without connecting, and waits for it. */
    static PathInfo path(VerbsDevice device, InetAddress destination, Duration timeout) {
        var found = new CompletableFuture<PathInfo>();
        try (var resolver = new Resolver(device, C.RDMA_PS_TCP, new InetSocketAddress(destination, 0), timeout)) {
            CmEvent.Handler handler = event -> {
                try {
                    if (handles(event.type()) && resolver.advance(event)) {
                        found.complete(Route.of(resolver.id(), device.card));
                    }
                } catch (ItException e) {
                    found.completeExceptionally(e);
                }
            };
            resolver.open(Optional.empty(), id -> device.events.route(id, handler));
            resolver.start();
            return await(found, destination, timeout);
        }
    }

    private static PathInfo await(CompletableFuture<PathInfo> found, InetAddress destination, Duration timeout) {
        for (long start = RunClock.nanos(); RunClock.since(start) < timeout.toNanos(); ) {
            try {
                return found.get(100, TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                // The clock says whether that time counts.
            } catch (ExecutionException e) {
                throw new ItException(((ItException) Objects.requireNonNull(e.getCause())).failure());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new ItException(Status.INTERRUPTED, "The search for a route was interrupted.", e);
            }
        }
        throw new ItException(
                Status.UNREACHABLE,
                "No route to %s was found in %d s. Check that the peer is up."
                        .formatted(destination.getHostAddress(), timeout.toSeconds()));
    }

    static boolean handles(int type) {
        return type >= C.RDMA_CM_EVENT_ADDR_RESOLVED && type <= C.RDMA_CM_EVENT_ROUTE_ERROR;
    }

    /** Makes an identifier, in place of any earlier one. {@code adopter} gets each, and routes its events. */
    synchronized void open(Optional<InetAddress> from, Consumer<CmId> adopter) {
        CmId made = device.createId(portSpace);
        try {
            from.ifPresent(address -> device.bind(made, new InetSocketAddress(address, 0)));
            adopter.accept(made);
        } catch (RuntimeException | Error e) {
            made.close();
            throw e;
        }
        if (id != null) {
            id.close();
        }
        id = made;
        source = from;
        adopt = adopter;
    }

    synchronized CmId id() {
        return Objects.requireNonNull(id);
    }

    void start() {
        try (Arena arena = Arena.ofConfined()) {
            check(
                    Call.RDMA_RESOLVE_ADDR,
                    id().errno(Call.RDMA_RESOLVE_ADDR, 0, Sockets.toNative(arena, destination), timeoutMillis));
        }
    }

    /** Takes the next step, and tells whether the route is now known. Throws if there is none. */
    synchronized boolean advance(CmEvent event) {
        if (closed) {
            return false;
        }
        if (event.type() == C.RDMA_CM_EVENT_ROUTE_RESOLVED) {
            return true;
        }
        if (event.type() != C.RDMA_CM_EVENT_ADDR_RESOLVED) {
            throw new ItException(unreachable("librdmacm reported " + event.describe(device.c))
                    .withVendorCode(event.status()));
        }
        String reached = id().device();
        if (reached.equals(device.card.name)) {
            check(Call.RDMA_RESOLVE_ROUTE, id().errno(Call.RDMA_RESOLVE_ROUTE, timeoutMillis));
            return false;
        }
        Optional<InetAddress> own = source.isPresent() || reached.isEmpty() ? Optional.empty() : nearestOwnAddress();
        if (own.isEmpty()) {
            throw new ItException(
                    unreachable("the route leaves through " + (reached.isEmpty() ? "no RDMA device" : reached)));
        }
        open(own, adopt);
        start();
        return false;
    }

    private Optional<InetAddress> nearestOwnAddress() {
        InetAddress peer = destination.getAddress();
        return device.bindings().stream()
                .filter(binding -> binding.device().equals(device.card.name))
                .map(Survey.Binding::address)
                .filter(own -> own.getAddress().length == peer.getAddress().length
                        && own.isLinkLocalAddress() == peer.isLinkLocalAddress()
                        && own.isLoopbackAddress() == peer.isLoopbackAddress())
                .max(Comparator.comparingInt(own -> commonBits(own.getAddress(), peer.getAddress())));
    }

    private static int commonBits(byte[] one, byte[] other) {
        for (int index = 0; index < one.length; index++) {
            int difference = (one[index] ^ other[index]) & 0xff;
            if (difference != 0) {
                return index * Byte.SIZE + Integer.numberOfLeadingZeros(difference << 24);
            }
        }
        return one.length * Byte.SIZE;
    }

    private void check(Call call, int errno) {
        if (errno == C.ENOMEM) {
            throw new ItException(device.c.failure("find a route", call.symbol(), errno));
        }
        if (errno != 0) {
            String reason =
                    "%s failed with errno %d (%s)".formatted(call.symbol(), errno, device.c.text(Call.STRERROR, errno));
            throw new ItException(unreachable(reason).withVendorCode(errno));
        }
    }

    private synchronized Failure unreachable(String reason) {
        return Failure.of(
                Status.UNREACHABLE,
                ("Cannot reach %s from %s%s: %s. The peer must be up, on a network that this device is on."
                                + " ConnectOptions.withLocalAddress picks where a connect leaves from. %s")
                        .formatted(
                                Sockets.text(destination),
                                device.card.name,
                                source.map(own -> " at " + own.getHostAddress()).orElse(""),
                                reason,
                                device.addresses()));
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (id != null) {
            id.close();
        }
    }
}
