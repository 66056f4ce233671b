package org.itapi;

/**
 * A revocable window on a {@link LocalMemoryRegion}: IT-API's RMR. It may grant remote rights that its region does
 * not. Link and unlink it by posting to an {@link Endpoint}.
 *
 * <p>Manual: {@code it_rmr_create(3)}.
 */
public interface RemoteMemoryRegion extends Handle {
    /** Where a window's key works. Open to new constants. */
    enum Scope {
        /** Only on the endpoint that linked it. Closing or resetting that endpoint unlinks it. */
        NARROW,
        /** On every endpoint of the zone. */
        WIDE,
        /** Asks for whichever the adapter has. */
        ANY
    }

    /** Returns the zone that made this window. */
    ProtectionZone zone();

    /** Returns {@link Scope#NARROW} or {@link Scope#WIDE}. */
    Scope scope();

    /** Tells whether the window is linked, counting links and unlinks that are posted but not yet complete. */
    boolean isLinked();

    /** Returns the memory behind a linked window. */
    LocalBuffer localBuffer();

    /** Returns a linked window's rights and addressing. */
    MemoryOptions options();

    /** Returns what a peer needs to access a linked window. */
    RemoteBuffer remoteBuffer();
}
