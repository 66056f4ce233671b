package org.itapi.shm;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.itapi.ConnectionInfo;
import org.itapi.EndpointOptions;
import org.itapi.PathInfo;

/** The addresses and read depths of a connection or a request. */
record ShmInfo(
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress,
        int inboundReadDepth,
        int outboundReadDepth,
        OptionalInt peerInboundReadDepth,
        OptionalInt peerOutboundReadDepth,
        OptionalInt peerUser)
        implements ConnectionInfo {
    /** Every path stays on this host. */
    record LocalPath(int port, InetAddress source, InetAddress destination) implements PathInfo {}

    /** Describes a request. Without negotiation, the peer has named no depths. */
    static ShmInfo of(InetSocketAddress local, InetSocketAddress remote, int user) {
        return new ShmInfo(local, remote, 0, 0, OptionalInt.empty(), OptionalInt.empty(), OptionalInt.of(user));
    }

    ShmInfo withPeerDepths(int inbound, int outbound) {
        return new ShmInfo(
                localAddress, remoteAddress, 0, 0, OptionalInt.of(inbound), OptionalInt.of(outbound), peerUser);
    }

    /** Settles this side's depths: no more Reads in flight than the peer said that it serves. */
    ShmInfo settle(EndpointOptions options) {
        int outbound = options.outboundReadDepth().orElse(0);
        return new ShmInfo(
                localAddress,
                remoteAddress,
                options.inboundReadDepth().orElse(0),
                Math.min(outbound, peerInboundReadDepth.orElse(outbound)),
                peerInboundReadDepth,
                peerOutboundReadDepth,
                peerUser);
    }

    @Override
    public Optional<PathInfo> path() {
        return Optional.of(new LocalPath(1, localAddress.getAddress(), remoteAddress.getAddress()));
    }
}
