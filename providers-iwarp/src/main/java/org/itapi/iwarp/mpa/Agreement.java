package org.itapi.iwarp.mpa;

/**
 * What start-up settled, as one side sees it.
 *
 * @param readyKinds for an initiator, the one ready-to-receive kind that it must send; for a responder, those it may
 *     get; else 0
 */
public record Agreement(
        int revision, boolean crc, boolean markersIn, boolean markersOut, int ird, int ord, int readyKinds) {
    /** Returns the terms of every RDMAC stream. */
    public static Agreement rdmac(int ird, int ord) {
        return new Agreement(0, true, true, true, ird, ord, 0);
    }

    /** Returns the version in DDP and RDMAP headers. */
    public int version() {
        return Math.min(revision, 1);
    }
}
