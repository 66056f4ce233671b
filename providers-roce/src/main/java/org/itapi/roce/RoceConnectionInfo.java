package org.itapi.roce;

import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.itapi.ConnectionInfo;
import org.itapi.PathInfo;
import org.itapi.roce.mad.Message;

/** What is known about a connection or a request. */
record RoceConnectionInfo(
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress,
        int inboundReadDepth,
        int outboundReadDepth,
        Message.End peer,
        RocePath current)
        implements ConnectionInfo {
    @Override
    public OptionalInt peerInboundReadDepth() {
        return OptionalInt.of(peer.inboundDepth());
    }

    @Override
    public OptionalInt peerOutboundReadDepth() {
        return OptionalInt.of(peer.outboundDepth());
    }

    @Override
    public Optional<PathInfo> path() {
        return Optional.of(current);
    }

    RoceConnectionInfo on(RocePath path) {
        return new RoceConnectionInfo(localAddress, remoteAddress, inboundReadDepth, outboundReadDepth, peer, path);
    }
}
