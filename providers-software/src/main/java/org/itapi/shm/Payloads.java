package org.itapi.shm;

import org.itapi.kit.Slices;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.WorkRequest;

/**
 * Copies between a request's buffer and this adapter's own memory, under the endpoint's lock. A buffer that the zone
 * allocated is reached by address. Any other stays behind its segment's checks, in {@link Slices}.
 */
final class Payloads {
    private Payloads() {}

    /** Copies bytes from a position in a request's buffer to an address. */
    static void gather(WorkRequest request, long position, long to, long length) {
        long from = plainAddress(request, position, length);
        if (from != 0) {
            Raw.copy(from + position, to, length);
        } else {
            Slices.gather(request, position, Raw.ALL, to, length);
        }
    }

    /** Copies bytes from an address to a position in a request's buffer, or throws if they do not fit. */
    static void scatter(WorkRequest request, long position, long from, long length) {
        long to = plainAddress(request, position, length);
        if (to != 0) {
            Raw.copy(from, to + position, length);
        } else {
            Slices.scatter(request, position, Raw.ALL, from, length);
        }
    }

    private static long plainAddress(WorkRequest request, long position, long length) {
        return request instanceof WorkRecord record && (position | length) >= 0 && length <= record.length() - position
                ? record.plainAddress()
                : 0;
    }
}
