package org.itapi.verbs;

import java.lang.foreign.Arena;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/** A native queue pair. */
final class Qp implements AutoCloseable {
    /** What {@code ibv_create_qp} is asked for. */
    record Shape(int type, int sends, int receives, int sendGather, int receiveGather, int inline) {
        static Shape smallest(int inline) {
            return new Shape(C.IBV_QPT_RC, 1, 1, 1, 1, inline);
        }
    }

    final Owned owned;
    final int number;
    private final Native c;

    Qp(Native c, Shape shape, Owned zone, Owned sendCq, Owned receiveCq, @Nullable Owned srq) {
        this.c = c;
        Owned[] parents =
                srq == null ? new Owned[] {zone, sendCq, receiveCq} : new Owned[] {zone, sendCq, receiveCq, srq};
        try (Arena arena = Arena.ofConfined()) {
            long attr = Mem.allocate(arena, Ibv.QpInitAttr.SIZE);
            Mem.putLong(attr + Ibv.QpInitAttr.SEND_CQ, sendCq.address());
            Mem.putLong(attr + Ibv.QpInitAttr.RECV_CQ, receiveCq.address());
            Mem.putInt(attr + Ibv.QpInitAttr.QP_TYPE, shape.type());
            long cap = attr + Ibv.QpInitAttr.CAP;
            Mem.putInt(cap + Ibv.QpCap.MAX_SEND_WR, shape.sends());
            Mem.putInt(cap + Ibv.QpCap.MAX_SEND_SGE, shape.sendGather());
            Mem.putInt(cap + Ibv.QpCap.MAX_INLINE, shape.inline());
            if (srq == null) {
                Mem.putInt(cap + Ibv.QpCap.MAX_RECV_WR, shape.receives());
                Mem.putInt(cap + Ibv.QpCap.MAX_RECV_SGE, shape.receiveGather());
            } else {
                Mem.putLong(attr + Ibv.QpInitAttr.SRQ, srq.address());
            }
            owned = c.own(() -> create(c, shape, zone, attr), Call.IBV_DESTROY_QP, parents);
        }
        number = Mem.getInt(owned.address() + Ibv.Qp.NUMBER);
    }

    private static long create(Native c, Shape shape, Owned zone, long attr) {
        Library.Result made = c.attempt(Call.IBV_CREATE_QP, zone.address(), attr);
        if (made.errno() == 0) {
            return made.value();
        }
        String purpose = "make a queue pair for %d sends and %d receives, with %d slices and %d bytes inline"
                .formatted(shape.sends(), shape.receives(), shape.sendGather(), shape.inline());
        String function = Call.IBV_CREATE_QP.symbol();
        throw new ItException(
                made.errno() == C.EINVAL || made.errno() == C.E2BIG
                        ? c.failure(
                                Status.LIMIT_EXCEEDED,
                                purpose,
                                function,
                                made.errno(),
                                "A queue holds fewer requests the larger they are. Lower the depth, the gather limit or the setting inline-size.")
                        : c.failure(purpose, function, made.errno()));
    }

    /** Returns a {@code struct ibv_qp_attr} that names a state. */
    static long attributes(Arena arena, int state) {
        long attr = Mem.allocate(arena, Ibv.QpAttr.SIZE);
        Mem.putInt(attr + Ibv.QpAttr.STATE, state);
        return attr;
    }

    void modify(long attr, int mask) {
        owned.hold();
        try {
            c.call(
                    "move a queue pair to state " + Mem.getInt(attr + Ibv.QpAttr.STATE),
                    Call.IBV_MODIFY_QP,
                    owned.address(),
                    attr,
                    mask);
        } finally {
            owned.release();
        }
    }

    /** Changes the state alone, and tells whether the device did so. */
    boolean tryMove(int state) {
        try (Arena arena = Arena.ofConfined()) {
            modify(attributes(arena, state), C.IBV_QP_STATE);
            return true;
        } catch (ItException e) {
            Native.LOG.log(System.Logger.Level.DEBUG, e.getMessage());
            return false;
        }
    }

    /** Starts a datagram pair's send queue again after a failed send, and tells whether the pair now works. */
    boolean tryResumeSending() {
        try (Arena arena = Arena.ofConfined()) {
            long attr = attributes(arena, C.IBV_QPS_ERR);
            owned.hold();
            try {
                long shape = Mem.allocate(arena, Ibv.QpInitAttr.SIZE);
                c.call("query a queue pair", Call.IBV_QUERY_QP, owned.address(), attr, C.IBV_QP_STATE, shape);
            } finally {
                owned.release();
            }
            int state = Mem.getInt(attr + Ibv.QpAttr.STATE);
            if (state == C.IBV_QPS_SQE) {
                // The kernel would otherwise start from the state that it last set, and the firmware refuse.
                long change = attributes(arena, C.IBV_QPS_RTS);
                Mem.putInt(change + Ibv.QpAttr.CURRENT_STATE, state);
                modify(change, C.IBV_QP_STATE | C.IBV_QP_CUR_STATE);
            }
            return state == C.IBV_QPS_SQE || state == C.IBV_QPS_RTS;
        } catch (ItException e) {
            Native.LOG.log(System.Logger.Level.DEBUG, e.getMessage());
            return false;
        }
    }

    @Override
    public void close() {
        owned.close();
    }
}
