package org.itapi.verbs;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a connection manager's event, which outlives its acknowledgement. The two depths are from this side's
 * view: what the peer's outbound and inbound depths ask of it.
 *
 * @param request the new identifier that comes with a connection request or a lookup
 * @param datagramPeer the answer to a lookup, or a multicast group
 */
record CmEvent(
        int type,
        int status,
        MemorySegment data,
        int responderResources,
        int initiatorDepth,
        @Nullable CmId request,
        UdAddress datagramPeer) {
    /** Takes the events of one identifier, on the event thread. */
    interface Handler {
        void handle(CmEvent event);
    }

    static CmEvent at(long event, @Nullable CmId request) {
        int type = Mem.getInt(event + Rdma.CmEvent.EVENT);
        long conn = event + Rdma.CmEvent.CONN;
        long ud = event + Rdma.CmEvent.UD;
        // In a multicast event the data pointer is the caller's context, and an unknown event promises nothing.
        boolean hasData = type >= C.RDMA_CM_EVENT_CONNECT_REQUEST && type <= C.RDMA_CM_EVENT_ESTABLISHED;
        long data = hasData ? Mem.getLong(conn + Rdma.ConnParam.DATA) : 0;
        return new CmEvent(
                type,
                Mem.getInt(event + Rdma.CmEvent.STATUS),
                MemorySegment.ofArray(
                        data == 0 ? new byte[0] : Mem.getBytes(data, Mem.getByte(conn + Rdma.ConnParam.DATA_LENGTH))),
                Mem.getByte(conn + Rdma.ConnParam.RESPONDER_RESOURCES),
                Mem.getByte(conn + Rdma.ConnParam.INITIATOR_DEPTH),
                request,
                UdAddress.of(
                        ud + Rdma.UdParam.AH,
                        Mem.getInt(ud + Rdma.UdParam.QP_NUM),
                        Mem.getInt(ud + Rdma.UdParam.QKEY)));
    }

    byte[] privateData() {
        return data.toArray(ValueLayout.JAVA_BYTE);
    }

    /** Words the event for a message. A negative status is an errno value; a positive one is InfiniBand's own. */
    String describe(Native c) {
        String text = c.text(Call.RDMA_EVENT_STR, type) + " (" + type + ") with status " + status;
        return status < 0 ? text + " (" + c.text(Call.STRERROR, -status) + ")" : text;
    }
}
