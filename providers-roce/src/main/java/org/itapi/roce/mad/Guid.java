package org.itapi.roce.mad;

/** An adapter's 64-bit name. Ours are locally administered and share a prefix, by which two of these adapters know each other. */
public final class Guid {
    private static final long PREFIX = 0x02_69_74_61_70_69L;

    private Guid() {}

    public static long of(int random) {
        return PREFIX << 16 | (random & 0xffff);
    }

    /** Tells whether a peer is this provider too, and so has its extensions. */
    public static boolean isItapi(long guid) {
        return guid >>> 16 == PREFIX;
    }
}
