package org.itapi.roce;

import java.util.concurrent.TimeUnit;
import org.itapi.EndpointOptions;
import org.itapi.roce.mad.Guid;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Message;
import org.itapi.roce.mad.Message.End;
import org.itapi.roce.mad.Message.PathRecord;
import org.itapi.roce.net.LocalId;
import org.itapi.roce.net.Route;
import org.itapi.roce.rc.Terms;
import org.itapi.roce.wire.Psn;
import org.itapi.spi.QueuePairOwner;

/** What one side offers for a connection, and the terms that follow from the peer's offer. */
final class Proposal {
    private static final int LEAST_WINDOW = 16;
    private static final int MOST_WINDOW = 256;
    /** 1.07 s, in InfiniBand's powers of two of 4.096 µs. */
    private static final int MOST_ACK_TIMEOUT = 18;

    private static final int MOST_RETRIES = 7;

    final LocalId id;
    private final long guid;
    private final QueuePairOwner owner;
    private final int psn = LocalId.random() & Psn.MASK;
    private final int inboundDepth;
    private final int outboundDepth;

    Proposal(long guid, LocalId id, QueuePairOwner owner) {
        this.guid = guid;
        this.id = id;
        this.owner = owner;
        inboundDepth = owner.options().inboundReadDepth().orElseThrow();
        outboundDepth = owner.options().outboundReadDepth().orElseThrow();
    }

    long guid() {
        return guid;
    }

    Message.Request request(Paths paths, int sourcePort, int port, byte[] privateData) {
        Route route = paths.route();
        Route alternate = paths.alternate();
        return new Message.Request(
                id.value,
                IpHeader.CONNECTIONS + port,
                end(inboundDepth, outboundDepth),
                true,
                owner.peer().accessKey(),
                paths.partition,
                paths.mtu,
                owner.options().retryCount().orElse(MOST_RETRIES),
                record(paths, route),
                alternate == null ? null : record(paths, alternate),
                new IpHeader(route.attachment.socket.local.gid(), sourcePort, route.remote.gid()).before(privateData));
    }

    /** It names no more than was asked for, since a card takes the numbers as they are and may have less. */
    Message.Reply reply(Paths paths, Message.Request request, byte[] privateData) {
        End peer = request.end();
        End own = end(Math.min(inboundDepth, peer.outboundDepth()), Math.min(outboundDepth, peer.inboundDepth()));
        return new Message.Reply(
                id.value, request.sender(), own, request.alternate() == null || paths.alternate() != null, privateData);
    }

    Terms terms(Paths paths, End peer, boolean negotiateDepths) {
        EndpointOptions options = owner.options();
        // The peer's socket is taken to hold as much as this one. If it holds less, losses shrink the window.
        int window =
                Math.clamp(paths.route().attachment.socket.packetsBuffered(paths.mtu) / 2, LEAST_WINDOW, MOST_WINDOW);
        return new Terms(
                paths.mtu,
                peer.psn(),
                psn,
                inboundDepth,
                negotiateDepths ? Math.min(outboundDepth, peer.inboundDepth()) : outboundDepth,
                Math.max(inboundDepth, peer.outboundDepth()),
                options.sendDepth(),
                window,
                Guid.isItapi(peer.guid()),
                options.retryCount().orElse(Terms.UNTIL_TIMEOUT),
                owner.peerTimeout(),
                owner.receiverTimeout());
    }

    private End end(int inbound, int outbound) {
        return new End(
                guid,
                id.queuePair(),
                psn,
                inbound,
                outbound,
                owner.sharedQueue().isPresent());
    }

    /** The ACK timeout is for a peer that is another stack: its eight tries should fit into the peer timeout. */
    private PathRecord record(Paths paths, Route route) {
        long units = TimeUnit.NANOSECONDS.convert(owner.peerTimeout()) / (MOST_RETRIES + 1) / 4096;
        int ackTimeout = Math.clamp(63 - Long.numberOfLeadingZeros(units), 12, MOST_ACK_TIMEOUT);
        return new PathRecord(
                route.attachment.socket.local.gid(),
                route.remote.gid(),
                paths.trafficClass,
                paths.serviceLevel,
                ackTimeout);
    }
}
