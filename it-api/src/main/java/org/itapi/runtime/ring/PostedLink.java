package org.itapi.runtime.ring;

import java.lang.foreign.MemorySegment;
import org.itapi.MemoryOptions;
import org.itapi.spi.Linkable;

/** The link that a posted operation makes or revokes. */
public interface PostedLink {
    Linkable target();

    MemoryOptions options();

    MemorySegment memory();

    /** Tells whether the provider's object is still the one that this link was posted for. */
    boolean hasTarget();

    /** Notes how the link, or else the unlink, has ended. */
    void settle(boolean link, boolean success);
}
