package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.itapi.DatagramAddress;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.ServiceReply;
import org.itapi.Status;

/** Asks a service for its datagram endpoint, by InfiniBand's service ID resolution. */
final class Lookup implements CmEvent.Handler {
    // The statuses of a SIDR reply, which the installed headers do not name.
    private static final int SERVICE_UNKNOWN = 1;
    private static final int SERVICE_REJECTS = 2;

    private record Reply(DatagramAddress address, CmEvent event) implements ServiceReply {
        @Override
        public String toString() {
            return "ServiceReply[" + address() + ", " + privateData().length + " bytes of private data]";
        }

        @Override
        public byte[] privateData() {
            return event.privateData();
        }
    }

    private final VerbsDevice device;
    private final InetSocketAddress service;
    private final byte[] privateData;
    private final Resolver resolver;
    private final CompletableFuture<ServiceReply> result = new CompletableFuture<>();

    private Lookup(VerbsDevice device, InetSocketAddress service, byte[] privateData, Duration timeout) {
        this.device = device;
        this.service = service;
        this.privateData = privateData;
        resolver = new Resolver(device, C.RDMA_PS_UDP, service, timeout);
    }

    static CompletableFuture<ServiceReply> start(
            VerbsDevice device, InetSocketAddress service, byte[] privateData, Duration timeout) {
        var lookup = new Lookup(device, service, privateData, timeout);
        lookup.resolver.open(Optional.empty(), id -> device.events.route(id, lookup));
        var _ = lookup.result.whenComplete((reply, failure) -> lookup.resolver.close());
        lookup.orFail(lookup.resolver::start);
        return lookup.result;
    }

    @Override
    public void handle(CmEvent event) {
        orFail(() -> {
            if (event.type() == C.RDMA_CM_EVENT_ESTABLISHED) {
                result.complete(new Reply(event.datagramPeer().toAddress(), event));
            } else if (!Resolver.handles(event.type())) {
                throw new ItException(failureOf(event).withVendorCode(event.status()));
            } else if (resolver.advance(event)) {
                try (Arena arena = Arena.ofConfined()) {
                    resolver.id()
                            .call(
                                    "look up " + Sockets.text(service),
                                    Call.RDMA_CONNECT,
                                    CmId.parameters(arena, privateData));
                }
            }
        });
    }

    private void orFail(Runnable step) {
        try {
            step.run();
        } catch (ItException e) {
            result.completeExceptionally(e);
        }
    }

    private Failure failureOf(CmEvent event) {
        String text = "The lookup of " + Sockets.text(service) + " ended with " + event.describe(device.c) + ". ";
        return switch (event.status()) {
            case SERVICE_UNKNOWN -> Failure.of(Status.NO_LISTENER, text + "No service listens there. Start it first.");
            case SERVICE_REJECTS -> Failure.of(Status.REJECTED, text + "The service turned it away.");
            case -C.ETIMEDOUT ->
                Failure.of(Status.TIMED_OUT, text + "Check that the peer is up, and answers its lookups.");
            default -> Failure.of(Status.UNREACHABLE, text + "Check the link, and the peer's log.");
        };
    }
}
