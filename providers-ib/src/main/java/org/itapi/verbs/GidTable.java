package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;

/** Reads the GIDs that a device has in use. */
final class GidTable {
    /** The kernel is told the table's length in 16 bits. A switch's ports, as on BlueField, have more room than that. */
    private static final int MOST_AT_ONCE = (int) (0xffff / Ibv.GidEntry.SIZE);

    record Entry(Gid gid, int port, int index, boolean isRoceV2) {}

    private GidTable() {}

    /** Returns the entries of all ports. The caller holds the context. */
    static List<Entry> read(Card card) {
        try (Arena arena = Arena.ofConfined()) {
            int[] lengths = new int[card.portCount];
            int room = 0;
            for (int port = 1; port <= card.portCount; port++) {
                lengths[port - 1] = Mem.getInt(card.queryPort(arena, port) + Ibv.PortAttr.GID_COUNT);
                room = Math.min(MOST_AT_ONCE, room + lengths[port - 1]);
            }
            if (card.c.has(Call._IBV_QUERY_GID_TABLE)) {
                long table = Mem.allocate(arena, room * Ibv.GidEntry.SIZE);
                Library.Result count = card.c.attempt(
                        Call._IBV_QUERY_GID_TABLE, card.context.address(), table, room, 0, Ibv.GidEntry.SIZE);
                if (count.errno() == 0) {
                    return entries(table, count.value());
                }
            }
            return oneByOne(card, lengths, Mem.allocate(arena, Ibv.GID_BYTES));
        }
    }

    private static List<Entry> entries(long table, long count) {
        var entries = new ArrayList<Entry>();
        for (long entry = table; entry < table + count * Ibv.GidEntry.SIZE; entry += Ibv.GidEntry.SIZE) {
            entries.add(new Entry(
                    Gid.at(entry + Ibv.GidEntry.GID),
                    Mem.getInt(entry + Ibv.GidEntry.PORT),
                    Mem.getInt(entry + Ibv.GidEntry.INDEX),
                    Mem.getInt(entry + Ibv.GidEntry.GID_TYPE) == C.IBV_GID_TYPE_ROCE_V2));
        }
        return entries;
    }

    /** For rdma-core before 32, and for more entries than one call returns. */
    private static List<Entry> oneByOne(Card card, int[] lengths, long out) {
        var entries = new ArrayList<Entry>();
        for (int port = 1; port <= lengths.length; port++) {
            for (int index = 0; index < lengths[port - 1]; index++) {
                // An unused InfiniBand entry may still have the subnet's prefix.
                if (card.c.errno(Call.IBV_QUERY_GID, card.context.address(), port, index, out) == 0
                        && Gid.at(out).low() != 0) {
                    entries.add(new Entry(Gid.at(out), port, index, card.sysfs.isRoceV2(port, index)));
                }
            }
        }
        return entries;
    }
}
