package org.itapi.roce;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.mad.Message.LookupAnswer;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.wire.Gid;
import org.itapi.spi.IncomingLookup;
import org.jspecify.annotations.Nullable;

/** A service lookup that awaits its answer. */
final class IncomingServiceLookup implements IncomingLookup, Directory.Call {
    private final Origin origin;
    private final Message.Lookup lookup;

    private IncomingServiceLookup(Origin origin, Message.Lookup lookup) {
        this.origin = origin;
        this.lookup = lookup;
    }

    /** Returns the lookup to show to the application, unless it turns out to be a repeat. */
    static Optional<IncomingServiceLookup> open(Origin origin, Message.Lookup lookup) {
        return Optional.of(new IncomingServiceLookup(origin, lookup)).filter(origin::enter);
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return origin.remoteAddress;
    }

    @Override
    public byte[] privateData() {
        return IpHeader.skip(lookup.privateData());
    }

    /** The asker sends to the address that it asked. */
    @Override
    public void reply(DatagramAddress endpoint, byte[] privateData) {
        UdAddress address = UdAddress.parse(endpoint);
        InetAddress host = Loopback.shown(address.gid().toAddress());
        if (!host.equals(origin.localAddress.getAddress())) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "The lookup came to %s, and InfiniBand's answer cannot name another address, such as the endpoint's %s. Reply with an endpoint on the first."
                            .formatted(origin.localAddress.getAddress().getHostAddress(), host.getHostAddress()));
        }
        answer(new LookupAnswer(
                lookup.id(),
                LookupAnswer.FOUND,
                address.queuePair(),
                lookup.service(),
                address.queueKey(),
                address.gid(),
                privateData));
    }

    @Override
    public void reject() {
        answer(new LookupAnswer(lookup.id(), LookupAnswer.REJECTED, 0, lookup.service(), 0, Gid.NONE, new byte[0]));
    }

    private void answer(LookupAnswer answer) {
        origin.send(answer);
        origin.settle(this, answer);
    }

    @Override
    public long transaction() {
        return origin.transaction;
    }

    @Override
    public @Nullable Mad repeated() {
        return null;
    }
}
