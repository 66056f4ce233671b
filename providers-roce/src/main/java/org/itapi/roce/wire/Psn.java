package org.itapi.roce.wire;

/** Packet sequence numbers. The wire has 24 bits of them; this side counts in a long, which never wraps. */
public final class Psn {
    public static final int MASK = 0xff_ffff;

    private Psn() {}

    /** Returns the count nearest to {@code near} whose low bits are those from the wire. */
    public static long expand(int wire, long near) {
        return near + ((wire - (int) near) << 8 >> 8);
    }
}
