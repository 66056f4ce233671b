package org.itapi.storage;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/**
 * The storage behind a {@link DiskTarget}.
 *
 * <p>Many threads call it at once, and a call may block. Offsets and lengths are in bytes, are multiples of {@link
 * #BLOCK_SIZE}, and lie within {@link #size()}. A segment is lent for the call alone. Whatever a call throws reaches
 * the initiator as an I/O error.
 *
 * <p>Manual: {@code it_disk(3)}.
 */
public interface BlockDevice {
    /** The size of a logical block. */
    int BLOCK_SIZE = 512;

    /** Returns the size in bytes, a positive multiple of {@link #BLOCK_SIZE}. A target asks once. */
    long size();

    /** Tells whether initiators may only read. If so, only {@link #read} is called. A target asks once. */
    default boolean isReadOnly() {
        return false;
    }

    /** Fills all of {@code sink}. */
    void read(long offset, MemorySegment sink) throws IOException;

    /** Stores all of {@code source}, so that later reads see it. It need not be durable yet. */
    void write(long offset, MemorySegment source) throws IOException;

    /** Makes every write that has returned durable. It also follows each write that has the FUA bit. */
    void flush() throws IOException;

    /** Says that a range is no longer needed. It may then hold its old bytes or zeros. The default does nothing. */
    default void discard(long offset, long length) throws IOException {}
}
