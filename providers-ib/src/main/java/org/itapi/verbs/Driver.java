package org.itapi.verbs;

import static org.itapi.verbs.Quirk.EXACT_TIMERS;
import static org.itapi.verbs.Quirk.FLUSHES_AT_ONCE;
import static org.itapi.verbs.Quirk.HIDES_PEER_DEPTHS;
import static org.itapi.verbs.Quirk.IGNORES_ENDPOINT_RIGHTS;
import static org.itapi.verbs.Quirk.IGNORES_TIMERS;
import static org.itapi.verbs.Quirk.KERNELS_INVALIDATE_FLAG;
import static org.itapi.verbs.Quirk.LENGTHENS_PRIVATE_DATA;
import static org.itapi.verbs.Quirk.MISSES_INLINE_WRITES;
import static org.itapi.verbs.Quirk.NO_SOLICITED_EVENTS;
import static org.itapi.verbs.Quirk.POLL_COPIES_MESSAGES;
import static org.itapi.verbs.Quirk.RAISES_INBOUND_DEPTH;
import static org.itapi.verbs.Quirk.READS_OUTLIVE_THEIR_SINK;
import static org.itapi.verbs.Quirk.REFUSES_POSTS_AFTER_THE_END;
import static org.itapi.verbs.Quirk.REJECTS_WITH_RESET;
import static org.itapi.verbs.Quirk.RELAXES_ORDERING;
import static org.itapi.verbs.Quirk.SINK_NEEDS_NO_RIGHT;
import static org.itapi.verbs.Quirk.SWAPS_REPLY_DEPTHS;
import static org.itapi.verbs.Quirk.TRUE_QUEUE_DEPTH;
import static org.itapi.verbs.Quirk.WINDOWS_UP_TO_2_GIB;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The one table of devices' quirks. The cards' rows were read from rdma-core 65 and Linux 6.12; rxe and siw were run. */
@SuppressWarnings("ImmutableEnumChecker") // The set is never changed.
enum Driver {
    MLX4(0x02c9),
    MLX5(0x02c9, POLL_COPIES_MESSAGES, RELAXES_ORDERING, WINDOWS_UP_TO_2_GIB),
    IRDMA(0x8086, IGNORES_ENDPOINT_RIGHTS, IGNORES_TIMERS, HIDES_PEER_DEPTHS, LENGTHENS_PRIVATE_DATA),
    BNXT_RE(0x14e4, IGNORES_ENDPOINT_RIGHTS, RELAXES_ORDERING),
    CXGB4(0x1425, IGNORES_ENDPOINT_RIGHTS, REFUSES_POSTS_AFTER_THE_END, MISSES_INLINE_WRITES),
    HNS(0x19e5, POLL_COPIES_MESSAGES),
    ERDMA(0x1ded, IGNORES_ENDPOINT_RIGHTS, REJECTS_WITH_RESET),
    RXE(0xffffff, TRUE_QUEUE_DEPTH, EXACT_TIMERS, KERNELS_INVALIDATE_FLAG),
    SIW(
            0x626d74,
            TRUE_QUEUE_DEPTH,
            IGNORES_ENDPOINT_RIGHTS,
            REJECTS_WITH_RESET,
            READS_OUTLIVE_THEIR_SINK,
            SINK_NEEDS_NO_RIGHT,
            NO_SOLICITED_EVENTS,
            FLUSHES_AT_ONCE,
            SWAPS_REPLY_DEPTHS,
            RAISES_INBOUND_DEPTH),
    /** Any other is taken to have each quirk that could do harm unnoticed. */
    OTHER(-1, POLL_COPIES_MESSAGES, IGNORES_ENDPOINT_RIGHTS, REFUSES_POSTS_AFTER_THE_END);

    private final int vendor;
    private final Set<Quirk> quirks = EnumSet.noneOf(Quirk.class);

    Driver(int vendor, Quirk... quirks) {
        this.vendor = vendor;
        this.quirks.addAll(List.of(quirks));
    }

    /** Finds the driver by a device's IDs, since udev and administrators change its name. */
    static Driver of(int vendor, int part) {
        if (vendor == MLX4.vendor) {
            boolean beforeConnectIb = part <= 0x1010 || (part >= 0x5a44 && part <= 0x676e);
            return beforeConnectIb ? MLX4 : MLX5;
        }
        for (Driver driver : values()) {
            if (driver.vendor == vendor) {
                return driver;
            }
        }
        return OTHER;
    }

    boolean has(Quirk quirk) {
        return quirks.contains(quirk);
    }
}
