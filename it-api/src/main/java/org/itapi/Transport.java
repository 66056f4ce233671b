package org.itapi;

/**
 * What carries an adapter's traffic. Open to new constants.
 *
 * <p>Manual: {@code it_ia_query(3)}.
 */
public enum Transport {
    /** Shared memory on one host. */
    SHARED_MEMORY,
    /** iWARP over TCP, in software or on a device. */
    IWARP,
    /** The InfiniBand transport, on an InfiniBand link or as RoCE. */
    INFINIBAND,
    /** Something else. */
    OTHER
}
