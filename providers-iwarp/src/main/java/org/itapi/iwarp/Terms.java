package org.itapi.iwarp;

import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import org.itapi.ConnectionInfo;
import org.itapi.ItException;
import org.itapi.IwarpInfo;
import org.itapi.IwarpOptions;
import org.itapi.IwarpOptions.ReadyToReceive;
import org.itapi.IwarpOptions.Revision;
import org.itapi.PeerIdentity;
import org.itapi.Status;
import org.itapi.iwarp.mpa.Agreement;
import org.itapi.iwarp.mpa.Offer;
import org.itapi.iwarp.mpa.StartupFrame;
import org.itapi.iwarp.mpa.StartupFrame.Enhanced;
import org.jspecify.annotations.Nullable;

/**
 * A connection's terms as the API shows them, and the way from the API's options to MPA's.
 *
 * @param agreement null until the terms are settled
 * @param peer the enhanced set-up data that the peer sent
 */
record Terms(
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress,
        @Nullable Agreement agreement,
        @Nullable Enhanced peer,
        boolean peerSendsFirst,
        Optional<PeerIdentity> peerIdentity)
        implements ConnectionInfo {
    static final int MAX_READ_DEPTH = 128;

    private static final List<Revision> REVISIONS = List.of(Revision.RDMAC, Revision.IETF, Revision.ENHANCED);

    private record Settled(
            Revision revision,
            boolean crc,
            boolean sendsMarkers,
            boolean receivesMarkers,
            Set<ReadyToReceive> readyToReceive)
            implements IwarpInfo {}

    /** Describes a Request, or a rejection. */
    static Terms of(TcpStream stream, StartupFrame frame) {
        return new Terms(stream.local(), stream.remote(), null, frame.enhanced(), false, stream.identity());
    }

    static Offer offer(IwarpOptions options, int ird, int ord, boolean negotiateDepths) {
        int kinds = options.readyToReceive().stream().mapToInt(Terms::bit).sum();
        return new Offer(
                REVISIONS.indexOf(options.revision()),
                options.permissive(),
                options.crc(),
                options.markers(),
                kinds,
                ird,
                ord,
                MAX_READ_DEPTH,
                negotiateDepths);
    }

    /** Refuses private data that fits the adapter's revision, but not this connection's. */
    static void requireFit(StartupFrame frame) {
        if (!frame.fits()) {
            throw new ItException(
                    Status.LIMIT_EXCEEDED,
                    "MPA revision 2 has room for 508 bytes of private data, not %d. Send less, or use revision 1."
                            .formatted(frame.privateData().length));
        }
    }

    @Override
    public int inboundReadDepth() {
        return agreement == null ? 0 : agreement.ird();
    }

    @Override
    public int outboundReadDepth() {
        return agreement == null ? 0 : agreement.ord();
    }

    @Override
    public OptionalInt peerInboundReadDepth() {
        return stated(peer == null ? Enhanced.UNSTATED : peer.ird());
    }

    @Override
    public OptionalInt peerOutboundReadDepth() {
        return stated(peer == null ? Enhanced.UNSTATED : peer.ord());
    }

    @Override
    public Optional<IwarpInfo> iwarp() {
        Agreement terms = agreement;
        if (terms == null) {
            return Optional.empty();
        }
        Set<ReadyToReceive> kinds = Arrays.stream(ReadyToReceive.values())
                .filter(kind -> (terms.readyKinds() & bit(kind)) != 0)
                .collect(Collectors.toUnmodifiableSet());
        return Optional.of(new Settled(
                REVISIONS.get(terms.revision()), terms.crc(), terms.markersOut(), terms.markersIn(), kinds));
    }

    private static OptionalInt stated(int depth) {
        return depth == Enhanced.UNSTATED ? OptionalInt.empty() : OptionalInt.of(depth);
    }

    private static int bit(ReadyToReceive kind) {
        return switch (kind) {
            case SEND -> Enhanced.READY_SEND;
            case WRITE -> Enhanced.READY_WRITE;
            case READ -> Enhanced.READY_READ;
        };
    }
}
