package org.itapi.kit;

import org.itapi.spi.WorkRequest;

/** Requests by position, in a power-of-two ring. */
final class RequestRing {
    private final WorkRequest[] slots;
    private final int mask;

    RequestRing(int depth) {
        slots = new WorkRequest[Integer.highestOneBit(depth * 2 - 1)];
        mask = slots.length - 1;
    }

    int capacity() {
        return slots.length;
    }

    WorkRequest get(long position) {
        return slots[(int) position & mask];
    }

    @SuppressWarnings("ReferenceEquality")
    void set(long position, WorkRequest request) {
        // The runtime reuses requests in the same order, and a store that is skipped runs no collector barrier.
        if (slots[(int) position & mask] != request) {
            slots[(int) position & mask] = request;
        }
    }
}
