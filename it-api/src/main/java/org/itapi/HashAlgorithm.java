package org.itapi;

import java.lang.foreign.MemorySegment;

/**
 * The hash that verify operations use on a region. Open to new constants.
 *
 * <p>Manual: {@code it_post_flush(3)}.
 */
public enum HashAlgorithm {
    /** CRC32C, as 4 bytes, big-endian. */
    CRC32C(4),
    /** SHA-256, as 32 bytes. */
    SHA_256(32);

    private final int length;

    HashAlgorithm(int length) {
        this.length = length;
    }

    /** Returns the length of a hash in bytes. */
    public int length() {
        return length;
    }

    /** Hashes memory as a verify operation would. */
    public byte[] hash(MemorySegment data) {
        var hasher = new org.itapi.spi.Hasher(this);
        hasher.update(data);
        return hasher.finish();
    }
}
