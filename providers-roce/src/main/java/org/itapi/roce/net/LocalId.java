package org.itapi.roce.net;

import java.security.SecureRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Psn;
import org.jspecify.annotations.Nullable;

/**
 * The name of a queue pair or a lookup, unique in this JVM and hard to guess. Its low 24 bits are the queue pair's number,
 * and all 32 its ID in the connection manager. Its lowest bits name its slot, so finding a packet's inbox is one load.
 */
public final class LocalId {
    private static final int SLOTS = 1 << 18;
    private static final AtomicReferenceArray<@Nullable LocalId> TAKEN = new AtomicReferenceArray<>(SLOTS);
    private static final SecureRandom RANDOM = new SecureRandom();

    public final int value;
    private volatile @Nullable Inbox inbox;

    private LocalId(int value) {
        this.value = value;
    }

    /** Returns a number that a stranger cannot predict. */
    public static int random() {
        return RANDOM.nextInt();
    }

    public static LocalId reserve() {
        for (int draws = 0; draws < 1000; draws++) {
            var id = new LocalId(random());
            if (id.queuePair() > Packet.MANAGEMENT_QP
                    && id.queuePair() != Packet.MULTICAST_QP
                    && TAKEN.compareAndSet(id.value & (SLOTS - 1), null, id)) {
                return id;
            }
        }
        throw new ItException(
                Status.NO_RESOURCES,
                "All %d queue pair numbers of this JVM are in use. Close some endpoints.".formatted(SLOTS));
    }

    /** Returns the inbox that a packet names, if there is one. */
    static @Nullable Inbox inboxOf(Packet packet) {
        boolean management = packet.queuePair() == Packet.MANAGEMENT_QP;
        int name = management ? Mad.receiverOf(packet) : packet.queuePair();
        LocalId id = TAKEN.get(name & (SLOTS - 1));
        return id != null && name == (management ? id.value : id.queuePair()) ? id.inbox : null;
    }

    public int queuePair() {
        return value & Psn.MASK;
    }

    public void deliverTo(Inbox target) {
        inbox = target;
    }

    public void release() {
        TAKEN.compareAndSet(value & (SLOTS - 1), this, null);
    }
}
