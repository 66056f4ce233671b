package org.itapi.spi;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.zip.CRC32C;
import org.itapi.HashAlgorithm;
import org.itapi.runtime.jvm.GuardedMemory;
import org.jspecify.annotations.Nullable;

/** Computes a verify operation's hash, piece by piece. For one thread at a time. */
public final class Hasher {
    // Hashing a truncated file mapping in place kills the JVM, where copying it only throws.
    private final byte[] copy = new byte[16 << 10];
    private final CRC32C crc = new CRC32C();
    private final @Nullable MessageDigest digest;

    /** Starts a hash. */
    public Hasher(HashAlgorithm algorithm) {
        try {
            digest = algorithm == HashAlgorithm.SHA_256 ? MessageDigest.getInstance("SHA-256") : null;
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JDK has SHA-256", e);
        }
    }

    /** Adds the next bytes. */
    public void update(MemorySegment data) {
        for (long done = 0; done < data.byteSize(); done += copy.length) {
            int count = (int) Math.min(copy.length, data.byteSize() - done);
            MemorySegment.copy(data, ValueLayout.JAVA_BYTE, done, copy, 0, count);
            GuardedMemory.throwIfFaulted();
            if (digest != null) {
                digest.update(copy, 0, count);
            } else {
                crc.update(copy, 0, count);
            }
        }
    }

    /** Returns the hash. */
    public byte[] finish() {
        return digest != null
                ? digest.digest()
                : ByteBuffer.allocate(4).putInt((int) crc.getValue()).array();
    }
}
