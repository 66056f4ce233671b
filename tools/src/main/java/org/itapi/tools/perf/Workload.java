package org.itapi.tools.perf;

import org.itapi.tools.support.Text;

/** What {@code perf} can measure. The order is part of its protocol. */
enum Workload {
    SEND_LAT,
    SEND_BW,
    WRITE_LAT,
    WRITE_BW,
    READ_LAT,
    READ_BW,
    ATOMIC_LAT;

    boolean isBandwidth() {
        return this == SEND_BW || this == WRITE_BW || this == READ_BW;
    }

    /** Tells whether the server answers each operation with one of its own, so that a sample is two trips. */
    boolean isPingPong() {
        return this == SEND_LAT || this == WRITE_LAT;
    }

    boolean sends() {
        return this == SEND_LAT || this == SEND_BW;
    }

    boolean reads() {
        return this == READ_LAT || this == READ_BW;
    }

    @Override
    public String toString() {
        return Text.name(this).replace('_', '-');
    }
}
