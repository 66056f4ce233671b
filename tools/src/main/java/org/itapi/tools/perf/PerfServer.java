package org.itapi.tools.perf;

import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Listener;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Connections;
import org.itapi.tools.support.IdleEndpoints;

/** The answering side: it listens, and does what each client's plan says, one client at a time. */
final class PerfServer {
    /** Private data that every transport carries on a reject. */
    private static final int REASON_BYTES = 56;

    private final InterfaceAdapter adapter;
    private final EventDispatcher<ConnectionRequest> requests;
    private final Listener listener;

    PerfServer(InterfaceAdapter adapter, InetSocketAddress address) {
        this.adapter = adapter;
        requests = adapter.createRequestDispatcher(2 * IdleEndpoints.CONNECTING);
        listener = adapter.listen(address, requests);
    }

    InetSocketAddress address() {
        return listener.address();
    }

    boolean isOpen() {
        return listener.isOpen();
    }

    /** Waits for a client, serves it until it disconnects, and returns its plan. */
    Plan serveOne() {
        ConnectionRequest request = Connections.awaitRequest(requests);
        Plan.Offer offer;
        Link link;
        try {
            offer = Plan.parse(request.privateData());
            link = Link.open(adapter, offer.plan(), true);
        } catch (CommandFailure | ItException e) {
            byte[] reason = CommandFailure.describe(e).getBytes(StandardCharsets.UTF_8);
            request.reject(Arrays.copyOf(reason, Math.min(reason.length, REASON_BYTES)));
            throw e;
        }
        Plan plan = offer.plan();
        try (link;
                var idle = new IdleEndpoints(link.zone, link.completions)) {
            link.aimAt(offer.memory());
            request.accept(link.endpoint, link.buffers.region.remoteBuffer().toBytes());
            idle.accept(requests, plan.idle());
            plan.onThread(
                    () -> Connections.converse(link.connections, () -> link.run(new ServerLoops(link, plan)::serve)));
            return plan;
        }
    }
}
