package org.itapi.verbs;

import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.itapi.ConnectionInfo;
import org.itapi.PathInfo;

/** What is known about a connection. */
record Link(
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress,
        int inboundReadDepth,
        int outboundReadDepth,
        OptionalInt peerInboundReadDepth,
        OptionalInt peerOutboundReadDepth,
        Optional<PathInfo> path)
        implements ConnectionInfo {}
