package org.itapi.spi;

import java.lang.foreign.MemorySegment;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;

/**
 * A posted operation, already checked. The runtime implements it and reuses it: it stays unchanged until it is reported
 * complete or its connection has ended, so a provider may keep it rather than copy it.
 */
public interface WorkRequest {
    /** Returns the number to report it by. On a send queue and a private receive queue, these count up by one. */
    long id();

    /** Returns the kind of operation. */
    Operation operation();

    /** Returns the flags. A provider acts on SOLICITED, READ_FENCE and MORE; the runtime does the rest. */
    PostFlags flags();

    /** Returns the number of local slices, none of them empty. */
    int sliceCount();

    /** Returns the region of a slice. */
    Region region(int slice);

    /** Returns the key that a slice's region had at the post. A linkable region with another key is other memory. */
    int regionKey(int slice);

    /** Returns where a slice starts in its region. */
    long offset(int slice);

    /** Returns the size of a slice. */
    long sliceLength(int slice);

    /** Returns the size of all slices together. */
    long length();

    /** Returns the remote key; or the key that a Send unlinks, that a link gives, or that an unlink revokes. */
    int key();

    /** Returns the remote address. */
    long remoteAddress();

    /** Returns the size of the remote range of a flush or a verify. */
    long remoteLength();

    /** Tells whether a Write carries immediate data. */
    boolean hasImmediate();

    /** Returns a Write's immediate data. */
    int immediate();

    /** Tells whether a Send unlinks {@link #key()} at the peer. */
    boolean unlinksRemoteKey();

    /** Tells whether a flush is to storage. */
    boolean isDurable();

    /** Returns the addend, the desired value of a compare-and-swap, or the value of an atomic write. */
    long operand();

    /** Returns the expected value of a compare-and-swap. */
    long expected();

    /** Returns what is linked or unlinked. A window's memory is slice 0. Unlinking a key that is already gone succeeds. */
    Linkable target();

    /** Returns the rights and addressing of a link. */
    MemoryOptions linkOptions();

    /** Returns the memory that a region is linked to. */
    MemorySegment linkMemory();

    /** Returns where a datagram goes. */
    Destination destination();
}
