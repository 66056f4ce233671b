package org.itapi.storage.engine;

import java.lang.foreign.MemorySegment;

/** A disk's bytes in memory. A read that is all there is sent straight from it, with no copy and no worker. */
public interface Cache {
    /** Returns the whole disk, of which only parts may be touched without blocking or failing. */
    MemorySegment memory();

    /** Tells whether a range is such a part now. */
    boolean holds(long offset, long length);
}
