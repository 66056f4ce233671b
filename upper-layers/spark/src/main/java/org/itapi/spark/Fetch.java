package org.itapi.spark;

import java.util.List;
import org.itapi.util.MemoryAllocator.Lease;

/** Some blocks that a task wants from one executor. Each is reported once, one way or the other, on any thread. */
interface Fetch {
    List<BlockRange> blocks();

    /** Hands over the block at an index of {@link #blocks}. It must not block. */
    void arrived(int index, Lease bytes);

    /** Leaves these blocks to Spark's transport. It must not block. */
    void declined(int[] indexes);
}
