package org.itapi.runtime.handle;

import org.itapi.ItException;
import org.itapi.Status;

/** Range checks that cannot overflow. */
public final class Ranges {
    private Ranges() {}

    /** Checks that a slice lies within {@code size} bytes. */
    public static void check(String what, long offset, long length, long size) {
        if (!fit(offset, length, size)) {
            throw outside(what, offset, length, size);
        }
    }

    public static boolean fit(long offset, long length, long size) {
        return (offset | length) >= 0 && length <= size - offset;
    }

    /** Checks that a range does not wrap around the unsigned address space. */
    public static void checkRemote(long address, long length) {
        if (length < 0 || (length > 0 && Long.compareUnsigned(address + length - 1, address) < 0)) {
            throw new ItException(
                    Status.OUT_OF_RANGE,
                    "%d bytes at address 0x%x are no range of memory. Check the numbers that the peer sent."
                            .formatted(length, address));
        }
    }

    private static ItException outside(String what, long offset, long length, long size) {
        return new ItException(
                Status.OUT_OF_RANGE,
                "%d bytes at offset %d do not fit a %s of %d bytes. Keep offset and length at 0 or more, and their sum within %d."
                        .formatted(length, offset, what, size, size));
    }
}
