package org.itapi.runtime.connection;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.itapi.AsyncEvent;
import org.itapi.ConnectionInfo;
import org.itapi.Counter;
import org.itapi.Failure;
import org.itapi.ListenOptions;
import org.itapi.Listener;
import org.itapi.runtime.events.QueueDispatcher;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Shown;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.IncomingLookup;
import org.jspecify.annotations.Nullable;

/** A listener: it turns away denied peers, and queues the rest for the application. */
public final class ListenPoint extends AbstractHandle implements Listener, AcceptorOwner {
    final AdapterParts adapter;
    final Set<PendingRequest> unanswered = ConcurrentHashMap.newKeySet();
    private final QueueDispatcher<?> requests;
    private final ListenOptions options;
    private final @Nullable Authentication tls;
    private final Acceptor acceptor;
    private final InetSocketAddress address;

    public ListenPoint(
            AdapterParts adapter,
            QueueDispatcher<?> requests,
            ListenOptions options,
            Function<AcceptorOwner, Acceptor> bind) {
        super(Kind.LISTENER);
        this.adapter = adapter;
        this.requests = requests;
        this.options = options;
        tls = Authentication.pending(adapter.tls(options.tls()), null);
        acceptor = bind.apply(this);
        address = acceptor.address();
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public ListenOptions options() {
        return options;
    }

    @Override
    public boolean mayAuthenticate(InetAddress remote) {
        boolean denied = adapter.peers()
                .judge(Peer.outgoing(remote).withTls(tls))
                .denial()
                .isPresent();
        if (denied) {
            adapter.totals().count(Counter.DENIED_PEERS);
        }
        return !denied;
    }

    @Override
    public void requested(IncomingConnection incoming) {
        ConnectionInfo info = incoming.info();
        var peer = new Peer(
                info.remoteAddress().getAddress(),
                info.peerUser(),
                incoming.isSameUser(),
                options.anyUser(),
                false,
                tls == null
                        ? null
                        : info.peerIdentity()
                                .map(proved -> tls.proved(proved, false))
                                .orElse(null));
        var request = new ConnectRequest(this, incoming, peer);
        if (request.screen().isEmpty()) {
            queue(request);
        }
    }

    @Override
    public void lookedUp(IncomingLookup lookup) {
        if (adapter.peers()
                .judge(Peer.outgoing(lookup.remoteAddress().getAddress()))
                .denial()
                .isPresent()) {
            adapter.totals().count(Counter.DENIED_PEERS);
            lookup.reject();
        } else {
            queue(new LookupRequest(this, lookup));
        }
    }

    @Override
    public void handshakeFailed(Failure failure) {
        adapter.totals().count(Counter.FAILED_HANDSHAKES);
        adapter.log().failed(address, null, failure);
        adapter.broadcasts().raise(AsyncEvent.Kind.HANDSHAKE_FAILED, this, failure);
    }

    private void queue(PendingRequest request) {
        if (!request.enter(requests)) {
            adapter.totals().count(Counter.REFUSED_REQUESTS);
            request.abandon();
        }
    }

    @Override
    protected void release() {
        // A hand-off adds a request while it takes one away.
        while (!unanswered.isEmpty()) {
            unanswered.forEach(PendingRequest::abandon);
        }
        acceptor.close();
    }

    @Override
    protected String details() {
        return "on " + Shown.address(address) + ", " + unanswered.size() + " unanswered";
    }
}
