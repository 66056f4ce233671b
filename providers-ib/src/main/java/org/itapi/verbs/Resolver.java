package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.PathInfo;
import org.itapi.Status;

/** The two steps that come before a connect, a lookup or a path query: the address, then the route. */
final class Resolver {
    private final VerbsDevice device;
    private final CmId id;
    private final InetSocketAddress destination;
    private final int timeoutMillis;

    Resolver(VerbsDevice device, CmId id, InetSocketAddress destination, Duration timeout) {
        this.device = device;
        this.id = id;
        this.destination = destination;
        timeoutMillis = Math.clamp(TimeUnit.MILLISECONDS.convert(timeout), 1, Integer.MAX_VALUE);
    }

    /** Finds a route without connecting, and waits for it. */
    static PathInfo path(VerbsDevice device, InetAddress destination, Duration timeout) {
        var found = new CompletableFuture<PathInfo>();
        try (CmId id = device.createId(C.RDMA_PS_TCP)) {
            var resolver = new Resolver(device, id, new InetSocketAddress(destination, 0), timeout);
            device.events.route(id, event -> {
                try {
                    if (handles(event.type()) && resolver.advance(event)) {
                        found.complete(Route.of(id, device.card));
                    }
                } catch (ItException e) {
                    found.completeExceptionally(e);
                }
            });
            resolver.start();
            return found.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw new ItException(((ItException) Objects.requireNonNull(e.getCause())).failure());
        } catch (TimeoutException e) {
            throw new ItException(
                    Status.UNREACHABLE,
                    "No route to %s was found in %d s. Check that the peer is up."
                            .formatted(destination.getHostAddress(), timeout.toSeconds()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ItException(Status.INTERRUPTED, "The search for a route was interrupted.", e);
        }
    }

    static boolean handles(int type) {
        return type >= C.RDMA_CM_EVENT_ADDR_RESOLVED && type <= C.RDMA_CM_EVENT_ROUTE_ERROR;
    }

    void start() {
        try (Arena arena = Arena.ofConfined()) {
            check(
                    Call.RDMA_RESOLVE_ADDR,
                    id.errno(Call.RDMA_RESOLVE_ADDR, 0, Sockets.toNative(arena, destination), timeoutMillis));
        }
    }

    /** Takes the next step, and tells whether the route is now known. Throws if there is none. */
    boolean advance(CmEvent event) {
        if (event.type() == C.RDMA_CM_EVENT_ROUTE_RESOLVED) {
            return true;
        }
        if (event.type() != C.RDMA_CM_EVENT_ADDR_RESOLVED) {
            throw new ItException(unreachable("librdmacm reported " + event.describe(device.c))
                    .withVendorCode(event.status()));
        }
        String reached = id.device();
        if (!reached.equals(device.card.name)) {
            throw new ItException(
                    unreachable("the route leaves through " + (reached.isEmpty() ? "no RDMA device" : reached)));
        }
        check(Call.RDMA_RESOLVE_ROUTE, id.errno(Call.RDMA_RESOLVE_ROUTE, timeoutMillis));
        return false;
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

    private Failure unreachable(String reason) {
        return Failure.of(
                Status.UNREACHABLE,
                "Cannot reach %s from %s: %s. The peer must be up, on a network that this device is on. %s"
                        .formatted(Sockets.text(destination), device.card.name, reason, device.addresses()));
    }
}
