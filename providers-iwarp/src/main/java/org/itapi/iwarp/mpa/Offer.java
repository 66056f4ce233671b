package org.itapi.iwarp.mpa;

import org.itapi.iwarp.mpa.StartupFrame.Enhanced;
import org.itapi.iwarp.mpa.StartupFrame.Kind;

/**
 * What one side brings to start-up, and the rules that settle it against the other's frame: RFC 5044 section 7.1 and
 * appendix C, and RFC 6581 section 9.
 *
 * @param revision the highest revision spoken; 0 is RDMAC
 * @param permissive whether to drop to version 0 for an RDMAC peer
 * @param readyKinds the ready-to-receive kinds that may be used, or 0 for the client-server model
 * @param maxIrd how far an initiator may raise its IRD to meet the responder's ORD
 * @param negotiateDepths false to leave IRD and ORD to the applications
 */
public record Offer(
        int revision,
        boolean permissive,
        boolean crc,
        boolean markers,
        int readyKinds,
        int ird,
        int ord,
        int maxIrd,
        boolean negotiateDepths) {
    private static final int HIGHEST_REVISION = 2;

    /** Returns this offer without enhanced set-up. */
    public Offer plain() {
        return new Offer(Math.min(revision, 1), permissive, crc, markers, 0, ird, ord, maxIrd, negotiateDepths);
    }

    /** Returns the initiator's frame. */
    public StartupFrame request(byte[] privateData) {
        var enhanced = revision < 2 ? null : new Enhanced(readyKinds != 0, readyKinds, stated(ird), stated(ord));
        return new StartupFrame(
                Kind.REQUEST, revision, markers || revision == 0, crc || revision == 0, enhanced, privateData);
    }

    /** Returns whether a responder with this offer can work with a Request. */
    public boolean speaks(StartupFrame request) {
        return request.revision() == 0 ? permissive || revision == 0 : request.revision() <= Math.max(revision, 1);
    }

    /** Returns the responder's frame. */
    public StartupFrame reply(StartupFrame request, Kind kind, byte[] privateData) {
        int settled =
                request.revision() == 0 && !permissive ? Math.min(revision, 1) : Math.min(revision, request.revision());
        Enhanced asked = request.enhanced();
        Enhanced answer = null;
        if (settled == HIGHEST_REVISION && asked != null) {
            // A responder must take some kind of ready-to-receive message.
            int usable = readyKinds == 0 ? Enhanced.READY_ANY : readyKinds;
            int shared = usable & asked.readyKinds();
            int kinds = !asked.peerToPeer() ? 0 : shared != 0 ? shared : usable;
            if (ird == 0 && kinds != Enhanced.READY_READ) {
                kinds &= ~Enhanced.READY_READ; // Intel's cards refuse a Reply that offers a Read with no room for one.
            }
            int inbound = kinds == Enhanced.READY_READ ? Math.max(ird, 1) : ird;
            answer = new Enhanced(
                    asked.peerToPeer(),
                    kinds,
                    asked.ord() == Enhanced.UNSTATED ? Enhanced.UNSTATED : stated(inbound),
                    asked.ird() == Enhanced.UNSTATED ? Enhanced.UNSTATED : stated(Math.min(ord, asked.ird())));
        }
        return new StartupFrame(
                kind, settled, markers || settled == 0, crc || request.crc() || settled == 0, answer, privateData);
    }

    /** Returns the responder's terms, given the Reply that it made with {@link #reply}. */
    public Agreement asResponder(StartupFrame request, StartupFrame reply) {
        if (reply.revision() == 0) {
            return Agreement.rdmac(ird, ord);
        }
        Enhanced answer = reply.enhanced();
        return new Agreement(
                reply.revision(),
                reply.crc(),
                markers,
                request.markers(),
                answer == null || answer.ird() == Enhanced.UNSTATED ? ird : answer.ird(),
                answer == null ? ord : Math.min(ord, answer.ord()),
                answer == null ? 0 : answer.readyKinds());
    }

    /** Returns the initiator's terms for framing alone, which are enough to send a Terminate. */
    public Agreement framing(StartupFrame reply) throws StartupException {
        if (reply.revision() > revision || (reply.revision() == 0 && revision > 0 && !permissive)) {
            throw new StartupException(
                    "the peer answered MPA revision %d with revision %d; set the same revision at both ends"
                            .formatted(revision, reply.revision()));
        }
        return reply.revision() == 0
                ? Agreement.rdmac(ird, ord)
                : new Agreement(reply.revision(), crc || reply.crc(), markers, reply.markers(), ird, ord, 0);
    }

    /** Returns the initiator's terms, given an accepting Reply. */
    public Agreement asInitiator(StartupFrame reply) throws StartupException {
        Agreement framing = framing(reply);
        Enhanced answer = reply.enhanced();
        if (answer == null) {
            return framing;
        }
        int inbound = !negotiateDepths || answer.ord() == Enhanced.UNSTATED ? ird : Math.max(ird, answer.ord());
        if (inbound > maxIrd) {
            throw new StartupException(
                    StartupException.INSUFFICIENT_IRD,
                    "the peer wants %d Reads outstanding and this side can hold %d; lower the peer's ORD"
                            .formatted(inbound, maxIrd));
        }
        int outbound = negotiateDepths ? Math.min(ord, answer.ird()) : ord;
        int kind = answer.peerToPeer() && readyKinds != 0 ? choose(readyKinds & answer.readyKinds()) : 0;
        return new Agreement(framing.revision(), framing.crc(), markers, reply.markers(), inbound, outbound, kind);
    }

    /** Prefers a Write, which takes neither a receive nor an answer. */
    private static int choose(int shared) throws StartupException {
        for (int kind : new int[] {Enhanced.READY_WRITE, Enhanced.READY_READ, Enhanced.READY_SEND}) {
            if ((shared & kind) != 0) {
                return kind;
            }
        }
        throw new StartupException(
                StartupException.NO_MATCHING_READY_KIND,
                "the peer takes none of the ready-to-receive kinds offered; offer more kinds, or none");
    }

    private int stated(int depth) {
        return negotiateDepths ? depth : Enhanced.UNSTATED;
    }
}
