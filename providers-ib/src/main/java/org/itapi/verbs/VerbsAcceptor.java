package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.itapi.ConnectionInfo;
import org.itapi.DatagramAddress;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.IncomingLookup;

/** Listens for connection requests, or for service lookups. */
final class VerbsAcceptor implements Acceptor, CmEvent.Handler {
    private final VerbsDevice device;
    private final boolean forLookups;
    private final AcceptorOwner owner;
    private final int backlog;
    private final InetSocketAddress address;

    // Guarded by this object's monitor.
    private CmId id;
    private boolean closed;

    /** A connection request, which holds its identifier until it is answered. */
    record Request(CmId id, CmEvent event, Route route, ConnectionInfo info) implements IncomingConnection {
        OptionalInt peerInboundReadDepth() {
            return info.peerInboundReadDepth();
        }

        OptionalInt peerOutboundReadDepth() {
            return info.peerOutboundReadDepth();
        }

        @Override
        public byte[] privateData() {
            return event.privateData();
        }

        @Override
        public void reject(byte[] privateData) {
            id.reject(privateData);
        }
    }

    private record Question(CmId id, CmEvent event, InetSocketAddress remoteAddress) implements IncomingLookup {
        @Override
        public byte[] privateData() {
            return event.privateData();
        }

        @Override
        public void reply(DatagramAddress endpoint, byte[] privateData) {
            try (id;
                    Arena arena = Arena.ofConfined()) {
                long parameters = CmId.parameters(arena, privateData);
                Mem.putInt(
                        parameters + Rdma.ConnParam.QP_NUM,
                        UdAddress.parse(endpoint).qpNumber());
                id.call("answer a lookup", Call.RDMA_ACCEPT, parameters);
            }
        }

        @Override
        public void reject() {
            id.reject(new byte[0]);
        }
    }

    /** Starts to listen. librdmacm picks a port from a space of its own, so on iWARP a TCP socket may have it already. */
    static VerbsAcceptor listen(
            VerbsDevice device, int portSpace, InetSocketAddress wanted, int backlog, AcceptorOwner owner) {
        for (int tries = 1; ; tries++) {
            try {
                return new VerbsAcceptor(device, portSpace, wanted, backlog, owner);
            } catch (ItException e) {
                if (e.status() != Status.ADDRESS_IN_USE || wanted.getPort() != 0 || tries == CmId.PORT_TRIES) {
                    throw e;
                }
            }
        }
    }

    private VerbsAcceptor(
            VerbsDevice device, int portSpace, InetSocketAddress wanted, int backlog, AcceptorOwner owner) {
        this.device = device;
        this.owner = owner;
        forLookups = portSpace == C.RDMA_PS_UDP;
        this.backlog = backlog;
        id = open(wanted);
        address = id.local();
    }

    private CmId open(InetSocketAddress wanted) {
        CmId made = device.createId(forLookups ? C.RDMA_PS_UDP : C.RDMA_PS_TCP);
        try {
            device.bind(made, wanted);
            device.events.route(made, this);
            made.call("listen on " + Sockets.text(made.local()), Call.RDMA_LISTEN, backlog);
            return made;
        } catch (ItException e) {
            made.close();
            throw e;
        }
    }

    /** When a bond fails over, the identifier stays on the old port, where no request will come. */
    private synchronized void listenAgain() {
        if (closed) {
            return;
        }
        id.close();
        try {
            id = open(address);
        } catch (ItException e) {
            device.owner.notice(Failure.of(
                    e.status(),
                    "The listener on %s has stopped, because its address has moved to another port. %s"
                            .formatted(Sockets.text(address), e.failure().message())));
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void handle(CmEvent event) {
        CmId request = event.request();
        if (request == null) {
            if (event.type() == C.RDMA_CM_EVENT_ADDR_CHANGE) {
                listenAgain();
            } else if (event.type() != C.RDMA_CM_EVENT_DEVICE_REMOVAL) {
                device.notice(event);
            }
        } else if (!request.device().equals(device.card.name)) {
            // The kernel listens on the wildcard address of every device.
            Failure failure = Failure.of(
                    Status.ADDRESS_UNAVAILABLE,
                    "A request from %s came in on %s, not on %s, and was rejected. Have the peer use one of this adapter's addresses."
                            .formatted(Sockets.text(request.remote()), request.device(), device.card.name));
            request.reject(new byte[0]);
            owner.handshakeFailed(failure);
        } else if (forLookups) {
            owner.lookedUp(new Question(request, event, request.remote()));
        } else {
            // Two zeros on iWARP are MPA revision 1, which names no depths.
            boolean named = !device.card.isIwarp()
                    || (!device.card.has(Quirk.HIDES_PEER_DEPTHS)
                            && (event.initiatorDepth() != 0 || event.responderResources() != 0));
            Route route = Route.of(request, device.card);
            var info = new Link(
                    request.local(),
                    request.remote(),
                    0,
                    0,
                    named ? OptionalInt.of(event.initiatorDepth()) : OptionalInt.empty(),
                    named ? OptionalInt.of(event.responderResources()) : OptionalInt.empty(),
                    Optional.of(route));
            owner.requested(new Request(request, event, route, info));
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        id.close();
    }
}
