package org.itapi.kit;

import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.security.MessageDigest;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.HashAlgorithm;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.runtime.jvm.GuardedMemory;
import org.itapi.spi.Hasher;
import org.jspecify.annotations.Nullable;

/** A flush or a verify. One that may take long runs on a worker, so that it holds up only its own connection. */
final class SlowOperation {
    private static final byte[] NOTHING = {};
    private static final int INLINE_BYTES = 8 << 10;
    private static final int CHUNK_BYTES = 64 << 10;

    private final SoftQueuePair pair;
    private final SoftZone zone;
    private final Operation operation;
    private final Access right;
    private final int key;
    private final long address;
    private final long length;
    private volatile byte @Nullable [] result;
    private volatile @Nullable Fault fault;

    SlowOperation(
            SoftQueuePair pair, SoftZone zone, Operation operation, Access right, int key, long address, long length) {
        this.pair = pair;
        this.zone = zone;
        this.operation = operation;
        this.right = right;
        this.key = key;
        this.address = address;
        this.length = length;
        pair.responder.allow(operation);
    }

    void flush(boolean durable) {
        if (length == 0) {
            result = NOTHING;
            return;
        }
        Grant grant = check();
        MemorySegment range = grant.memory.asSlice(grant.offsetOf(address), length);
        // Earlier Writes are in memory already, and storing the volatile result makes them visible.
        run(durable, () -> {
            if (durable) {
                range.force();
            }
            requireLastPage();
            return NOTHING;
        });
    }

    void verify(int hashLength, byte @Nullable [] expected) {
        HashAlgorithm algorithm = length > 0
                ? check().hash
                : hashLength == HashAlgorithm.SHA_256.length() ? HashAlgorithm.SHA_256 : HashAlgorithm.CRC32C;
        if (hashLength >= 0 && hashLength != algorithm.length()) {
            throw new Fault(
                    Status.VERIFY_MISMATCH,
                    "The region's hash is %s, of %d bytes, but the verify has %d. Use the region's hash."
                            .formatted(algorithm, algorithm.length(), hashLength));
        }
        run(length > INLINE_BYTES, () -> {
            byte[] hash = hash(algorithm);
            if (expected != null && !MessageDigest.isEqual(expected, hash)) {
                throw new Fault(
                        Status.VERIFY_MISMATCH,
                        "The %s of %d bytes at 0x%x is not the one that the requester expected. Connect again and rewrite the range."
                                .formatted(algorithm, length, address));
            }
            return hash;
        });
    }

    byte @Nullable [] result() {
        Fault failed = fault;
        if (failed != null) {
            throw failed;
        }
        return result;
    }

    private Grant check() {
        return pair.responder.check(operation, right, key, address, length);
    }

    /** Forcing a range succeeds even if the file was cut short of it, and what was written there is gone. */
    private void requireLastPage() {
        copy(length - 1, MemorySegment.ofArray(new byte[1]), 1);
    }

    private byte[] hash(HashAlgorithm algorithm) {
        var hasher = new Hasher(algorithm);
        MemorySegment chunk = MemorySegment.ofArray(new byte[(int) Math.min(length, CHUNK_BYTES)]);
        for (long done = 0; done < length; done += CHUNK_BYTES) {
            long count = Math.min(CHUNK_BYTES, length - done);
            copy(done, chunk, count);
            hasher.update(chunk.asSlice(0, count));
        }
        return hasher.finish();
    }

    /** Copies under the lock, where the key can be trusted. */
    private void copy(long position, MemorySegment to, long count) {
        pair.lock.lock();
        try {
            if (pair.isEnded()) {
                throw new Fault(Status.FLUSHED, "The connection ended during a " + operation + ".");
            }
            Grant grant = check();
            GuardedMemory.copy(grant.memory, grant.offsetOf(address) + position, to, 0, count);
        } finally {
            pair.lock.unlock();
        }
    }

    private void run(boolean onWorker, Supplier<byte[]> work) {
        if (onWorker) {
            zone.device().workers().execute(() -> {
                run(false, work);
                pair.drive();
            });
            return;
        }
        try {
            result = work.get();
        } catch (Fault e) {
            fault = e;
        } catch (UncheckedIOException | UnsupportedOperationException e) {
            fault = new Fault(
                    Status.STORAGE_ERROR,
                    "%d bytes could not be forced to storage (%s). Check the target's disk."
                            .formatted(length, e.getMessage()));
        } catch (IllegalStateException | InternalError e) {
            fault = Fault.memoryGone(e);
        }
    }
}
