package org.itapi.verbs;

/**
 * What a card's driver does, for {@link FakeVerbs} to act out. Each act names its source in rdma-core 65 ({@code
 * providers/}) or Linux 6.12 ({@code hw/} and {@code core/}, in {@code drivers/infiniband}). Firmware sets most limits, so
 * those here are typical ones. Nothing is taken from {@link Driver}, which these put to the test.
 */
enum Personality {
    /** A ConnectX-3, which does as the manual pages say. */
    MLX4(0x02c9, 0x1007, false),

    MLX5(0x02c9, 0x1017, false) {
        // providers/mlx5/verbs.c, mlx5_calc_sq_size: the limit counts blocks of 64 bytes.
        @Override
        boolean takesPair(int sends, int gather, int inline) {
            int request = roundUp(192 + Math.max(16 * gather, inline == 0 ? 0 : roundUp(4 + inline, 16)), 64);
            return request <= 1024 && (long) sends * request <= 64L * MAX_QP_WR;
        }

        // providers/mlx5/cq.c, handle_responder, and qp.c, copy_to_scat.
        @Override
        boolean copiesInPoll(int length) {
            return length <= 32;
        }

        // providers/mlx5/qp.c, set_bind_wr.
        @Override
        int refusesBind(long length) {
            return length > 1L << 31 ? C.EOPNOTSUPP : 0;
        }
    },

    IRDMA_ROCE(0x8086, 0x1592, false) {
        // hw/irdma/verbs.c: rd_en and wr_rdresp_en start true, and nothing clears them.
        @Override
        int rights(int asked) {
            return READ_AND_WRITE;
        }
    },

    /** An X722. */
    IRDMA_IWARP(0x8086, 0x37d0, true) {
        @Override
        int rights(int asked) {
            return IRDMA_ROCE.rights(asked);
        }

        // providers/irdma/i40iw_hw.h, I40IW_MAX_INLINE_DATA_SIZE.
        @Override
        boolean takesPair(int sends, int gather, int inline) {
            return inline <= 48 && super.takesPair(sends, gather, inline);
        }

        // hw/irdma/cm.c, irdma_get_cmevent_info: its own depths, the outbound one negotiated.
        @Override
        Depths reply(Depths own, Depths peer) {
            return new Depths(own.inbound(), Math.min(own.outbound(), peer.inbound()));
        }

        // hw/irdma/cm.c, irdma_send_cm_event: its own inbound depth, and no other.
        @Override
        Depths request(Depths peer) {
            return new Depths(64, 0);
        }

        // hw/irdma/cm.c, irdma_parse_mpa: the length still counts the depths.
        @Override
        int strayBytes() {
            return 4;
        }
    },

    BNXT_RE(0x14e4, 0x1750, false) {
        // hw/bnxt_re/ib_verbs.c, bnxt_re_modify_qp.
        @Override
        int rights(int asked) {
            return asked | READ_AND_WRITE;
        }

        // providers/bnxt_re/main.c has no alloc_mw, though the kernel reports windows.
        @Override
        boolean makesWindows() {
            return false;
        }
    },

    CXGB4(0x1425, 0x6407, true) {
        // hw/cxgb4/qp.c, c4iw_ib_modify_qp; and core/iwcm.c grants both at the connect.
        @Override
        int rights(int asked) {
            return READ_AND_WRITE;
        }

        // providers/cxgb4/qp.c, t4_wq_in_error in both posts.
        @Override
        int answersPostInError() {
            return -C.EINVAL;
        }

        // providers/cxgb4/qp.c, post_write_cmpl: it builds a gather list whatever the flags.
        @Override
        boolean takesInline(long request, boolean isFirst) {
            long next = Mem.getLong(request + Ibv.SendWr.NEXT);
            return !(isFirst
                    && Mem.getInt(request + Ibv.SendWr.OPCODE) == C.IBV_WR_RDMA_WRITE
                    && next != 0
                    && Mem.getLong(next + Ibv.SendWr.NEXT) == 0
                    && Mem.getInt(next + Ibv.SendWr.OPCODE) == C.IBV_WR_SEND
                    && Mem.getInt(Mem.getLong(next + Ibv.SendWr.SG_LIST) + Ibv.Sge.LENGTH) == 16);
        }
    };

    static final int MAX_QP_WR = 1 << 15;
    static final int MAX_SGE = 30;
    private static final int READ_AND_WRITE = C.IBV_ACCESS_REMOTE_READ | C.IBV_ACCESS_REMOTE_WRITE;

    /** In an event, these are {@code initiator_depth} and {@code responder_resources}. */
    record Depths(int inbound, int outbound) {}

    final int vendor;
    final int part;
    final boolean iwarp;

    Personality(int vendor, int part, boolean iwarp) {
        this.vendor = vendor;
        this.part = part;
        this.iwarp = iwarp;
    }

    boolean takesPair(int sends, int gather, int inline) {
        return sends <= MAX_QP_WR && inline <= 256;
    }

    /** Returns the access flags in force. */
    int rights(int asked) {
        return asked;
    }

    boolean copiesInPoll(int length) {
        return false;
    }

    int refusesBind(long length) {
        return 0;
    }

    boolean makesWindows() {
        return true;
    }

    int answersPostInError() {
        return 0;
    }

    boolean takesInline(long request, boolean isFirst) {
        return true;
    }

    Depths reply(Depths own, Depths peer) {
        return peer;
    }

    Depths request(Depths peer) {
        return peer;
    }

    int strayBytes() {
        return 0;
    }

    private static int roundUp(int value, int unit) {
        return Math.ceilDiv(value, unit) * unit;
    }
}
