package org.itapi.runtime.connection;

import java.net.InetSocketAddress;
import org.itapi.DatagramEndpoint;
import org.itapi.Limit;
import org.itapi.ServiceRequest;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Shown;
import org.itapi.spi.IncomingLookup;

/** A service lookup that awaits its answer. */
final class LookupRequest extends PendingRequest implements ServiceRequest {
    private final IncomingLookup lookup;

    LookupRequest(ListenPoint listener, IncomingLookup lookup) {
        super(listener);
        this.lookup = lookup;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return lookup.remoteAddress();
    }

    @Override
    public byte[] privateData() {
        return lookup.privateData().clone();
    }

    @Override
    public void reply(DatagramEndpoint argument, byte[] privateData) {
        byte[] data = listener.adapter.features().privateData(Limit.LOOKUP_DATA, privateData);
        UnconnectedEndpoint endpoint = Errors.own(UnconnectedEndpoint.class, argument);
        endpoint.requireOpen();
        answer(() -> lookup.reply(endpoint.address(), data));
    }

    @Override
    public void reject() {
        answer(lookup::reject);
    }

    @Override
    void turnAway() {
        lookup.reject();
    }

    @Override
    public String toString() {
        return "ServiceRequest[from " + Shown.address(remoteAddress()) + " to " + Shown.address(listener.address())
                + "]";
    }
}
