package org.itapi.roce.mad;

import org.itapi.roce.wire.Gid;
import org.jspecify.annotations.Nullable;

/**
 * The body of a management datagram. A connection has an ID at each end: {@code sender} is that of the end which sends the
 * message, and {@code receiver} the other's. Private data arrives padded with zeros.
 */
@SuppressWarnings("ArrayRecordComponent") // Messages are neither compared nor kept.
public sealed interface Message {
    /** One way between the ends, named from the active one. The ACK timeout is a power of two of 4.096 µs. */
    record PathRecord(Gid active, Gid passive, int trafficClass, int serviceLevel, int ackTimeout) {}

    /**
     * What one end says of its queue pair.
     *
     * @param guid its adapter
     * @param psn the first sequence number that it expects to receive
     */
    record End(long guid, int queuePair, int psn, int inboundDepth, int outboundDepth, boolean sharedQueue) {}

    /** A message about a connection that both ends know. */
    sealed interface Addressed extends Message {
        int sender();

        int receiver();
    }

    /** REQ. A reliable connection has no use for the queue key. */
    record Request(
            int sender,
            long service,
            End end,
            boolean reliable,
            int queueKey,
            int partition,
            int mtu,
            int retries,
            PathRecord primary,
            @Nullable PathRecord alternate,
            byte[] privateData)
            implements Message {}

    /** MRA: the request or the reply has arrived, and its answer will take a while. */
    record Receipt(int sender, int receiver, boolean ofReply) implements Addressed {}

    /** REJ. A side that gives up before it knows the peer's ID names its own adapter, by which Linux finds the request. */
    record Rejection(int sender, int receiver, boolean ofReply, int reason, long guid, byte[] privateData)
            implements Addressed {
        public static final int NO_RESOURCES = 3;
        public static final int TIMEOUT = 4;
        public static final int NO_LISTENER = 8;
        public static final int TRANSPORT = 9;
        public static final int STALE = 10;
        public static final int GID = 12;
        public static final int MTU = 26;
        public static final int APPLICATION = 28;
    }

    /** REP. */
    record Reply(int sender, int receiver, End end, boolean takesAlternate, byte[] privateData) implements Addressed {}

    /** RTU. */
    record Ready(int sender, int receiver) implements Addressed {}

    /** DREQ, which names the receiver's queue pair. */
    record Disconnect(int sender, int receiver, int queuePair, byte[] privateData) implements Addressed {}

    /** DREP. */
    record Disconnected(int sender, int receiver) implements Addressed {}

    /** LAP: a new alternate path for a connection. */
    record LoadPath(int sender, int receiver) implements Addressed {}

    /** APR, with the status "not supported". */
    record PathRefused(int sender, int receiver) implements Addressed {}

    /** SIDR_REQ. */
    record Lookup(int id, int partition, long service, byte[] privateData) implements Message {}

    /** SIDR_REP. The GID is in the field that would redirect the asker, which another stack reads only with that status. */
    record LookupAnswer(int id, int status, int queuePair, long service, int queueKey, Gid gid, byte[] privateData)
            implements Message {
        public static final int FOUND = 0;
        public static final int NO_LISTENER = 1;
        public static final int REJECTED = 2;
    }

    /** A query for the class's port information, or its answer. It changes nothing, so it shows harmlessly whether a port is open. */
    record Inquiry() implements Message {}
}
