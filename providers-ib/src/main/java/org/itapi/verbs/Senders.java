package org.itapi.verbs;

import org.itapi.DatagramAddress;
import org.jspecify.annotations.Nullable;

/** Names the senders of received datagrams, and remembers recent ones so that doing so allocates nothing. */
final class Senders {
    private static final int SLOTS = 256;
    private static final long IPV4_HEADER = 20;
    private static final long IPV4_SOURCE = IPV4_HEADER + 12;
    private static final int IPV4_WITHOUT_OPTIONS = 0x45;
    private static final long IPV4_MAPPED = 0xffffL << 32;

    private record Sender(UdAddress fields, DatagramAddress address) {}

    private final @Nullable Sender[] recent = new Sender[SLOTS];
    private final boolean ethernet;
    private final boolean ipv4;

    /** @param own the receiving endpoint's GID */
    Senders(boolean ethernet, Gid own) {
        this.ethernet = ethernet;
        ipv4 = ethernet && own.high() == 0 && (own.low() & ~0xffffffffL) == IPV4_MAPPED;
    }

    /** Returns the sender of a {@code struct ibv_wc}, given the 40 bytes that the device put before the payload. */
    DatagramAddress of(long completion, long header) {
        long high = 0;
        long low = 0;
        if ((Mem.getInt(completion + Ibv.Wc.FLAGS) & C.IBV_WC_GRH) != 0) {
            high = Mem.network64(Mem.getLong(header + Ibv.Grh.SGID));
            low = Mem.network64(Mem.getLong(header + Ibv.Grh.SGID + Long.BYTES));
            // RoCE v2 over IPv4 leaves the first 20 bytes undefined, and puts the IP header in the rest.
            boolean mapped = high == 0 && (low & ~0xffffffffL) == IPV4_MAPPED;
            if (ipv4 && !mapped && Mem.getByte(header + IPV4_HEADER) == IPV4_WITHOUT_OPTIONS) {
                high = 0;
                low = IPV4_MAPPED | Integer.toUnsignedLong(Mem.network32(Mem.getInt(header + IPV4_SOURCE)));
            }
        }
        int lid = ethernet ? 0 : Mem.getShort(completion + Ibv.Wc.SLID);
        int qpNumber = Mem.getInt(completion + Ibv.Wc.SRC_QP);
        int slot = (Long.hashCode(low) * 31 + lid * 17 + qpNumber) & (SLOTS - 1);
        Sender sender = recent[slot];
        if (sender == null || !matches(sender.fields(), high, low, lid, qpNumber)) {
            // A completion does not carry the sender's queue key. Every librdmacm endpoint has this one.
            var fields = new UdAddress(new Gid(high, low), lid, qpNumber, C.RDMA_UDP_QKEY);
            sender = new Sender(fields, fields.toAddress());
            recent[slot] = sender;
        }
        return sender.address();
    }

    private static boolean matches(UdAddress known, long high, long low, int lid, int qpNumber) {
        return known.qpNumber() == qpNumber
                && known.lid() == lid
                && known.gid().low() == low
                && known.gid().high() == high;
    }
}
