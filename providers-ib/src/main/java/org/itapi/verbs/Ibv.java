package org.itapi.verbs;

/** The structs of {@code infiniband/verbs.h} that we use, as offsets. */
final class Ibv {
    static final int GID_BYTES = 16;

    private Ibv() {}

    interface Device {
        CStruct TYPE = new CStruct("ibv_device");
        long OPS = TYPE.add("_ops", 16, 8);
        long TRANSPORT = TYPE.skip(4, "node_type").u32("transport_type");
        long NAME = TYPE.add("name", 64, 1);
        long FILE_NAME = TYPE.add("dev_name", 64, 1);
        long FILE_FOLDER = TYPE.add("dev_path", 256, 1);
        long FOLDER = TYPE.add("ibdev_path", 256, 1);
    }

    interface Context {
        CStruct TYPE = new CStruct("ibv_context");
        long DEVICE = TYPE.u64("device");
        long ALLOC_MW = retired("query_device query_port alloc_pd dealloc_pd reg_mr rereg_mr dereg_mr")
                .u64("ops.alloc_mw");
        long DEALLOC_MW = TYPE.skip(8, "ops.bind_mw").u64("ops.dealloc_mw");
        long POLL_CQ = retired("create_cq").u64("ops.poll_cq");
        long REQ_NOTIFY_CQ = TYPE.u64("ops.req_notify_cq");
        long POST_SRQ_RECV = retired("cq_event resize_cq destroy_cq create_srq modify_srq query_srq destroy_srq")
                .u64("ops.post_srq_recv");
        long POST_SEND = retired("create_qp query_qp modify_qp destroy_qp").u64("ops.post_send");
        long POST_RECV = TYPE.u64("ops.post_recv");
        long CMD_FD = retired("create_ah destroy_ah attach_mcast detach_mcast async_event")
                .u32("cmd_fd");
        long ASYNC_FD = TYPE.u32("async_fd");
        long VECTOR_COUNT = TYPE.u32("num_comp_vectors");

        private static CStruct retired(String calls) {
            return TYPE.skip(8, "ops._compat_" + calls.replace(" ", " ops._compat_"));
        }
    }

    interface DeviceAttr {
        CStruct TYPE = new CStruct("ibv_device_attr");
        long FIRMWARE = TYPE.add("fw_ver", 64, 1);
        long NODE_GUID = TYPE.u64("node_guid");
        long MAX_MR_SIZE = TYPE.skip(8, "sys_image_guid").u64("max_mr_size");
        long VENDOR_ID = TYPE.skip(8, "page_size_cap").u32("vendor_id");
        long VENDOR_PART_ID = TYPE.u32("vendor_part_id");
        long MAX_QP = TYPE.skip(4, "hw_ver").u32("max_qp");
        long MAX_QP_WR = TYPE.u32("max_qp_wr");
        long FLAGS = TYPE.u32("device_cap_flags");
        long MAX_SGE = TYPE.u32("max_sge");
        long MAX_SGE_RD = TYPE.u32("max_sge_rd");
        long MAX_CQE = TYPE.skip(4, "max_cq").u32("max_cqe");
        long MAX_MR = TYPE.u32("max_mr");
        long MAX_QP_RD_ATOM = TYPE.skip(4, "max_pd").u32("max_qp_rd_atom");
        long MAX_QP_INIT_RD_ATOM =
                TYPE.skip(4, "max_ee_rd_atom max_res_rd_atom").u32("max_qp_init_rd_atom");
        long ATOMIC_CAP = TYPE.skip(4, "max_ee_init_rd_atom").u32("atomic_cap");
        long MAX_MW = TYPE.skip(4, "max_ee max_rdd").u32("max_mw");
        long MAX_MCAST_GRP = TYPE.skip(4, "max_raw_ipv6_qp max_raw_ethy_qp").u32("max_mcast_grp");
        long MAX_AH =
                TYPE.skip(4, "max_mcast_qp_attach max_total_mcast_qp_attach").u32("max_ah");
        long MAX_SRQ = TYPE.skip(4, "max_fmr max_map_per_fmr").u32("max_srq");
        long MAX_SRQ_WR = TYPE.u32("max_srq_wr");
        long MAX_SRQ_SGE = TYPE.u32("max_srq_sge");
        long PORT_COUNT =
                TYPE.skip(2, "max_pkeys").skip(1, "local_ca_ack_delay").u8("phys_port_cnt");
        long SIZE = TYPE.size();
    }

    /** As far as the exported {@code ibv_query_port} fills it; later headers add members after these. */
    interface PortAttr {
        CStruct TYPE = new CStruct("ibv_port_attr");
        long STATE = TYPE.u32("state");
        long ACTIVE_MTU = TYPE.skip(4, "max_mtu").u32("active_mtu");
        long GID_COUNT = TYPE.u32("gid_tbl_len");
        long MAX_MESSAGE = TYPE.skip(4, "port_cap_flags").u32("max_msg_sz");
        long PKEY_COUNT = TYPE.skip(4, "bad_pkey_cntr qkey_viol_cntr").u16("pkey_tbl_len");
        long LID = TYPE.u16("lid");
        long LINK_LAYER = TYPE.skip(2, "sm_lid")
                .skip(1, "lmc max_vl_num sm_sl subnet_timeout init_type_reply active_width active_speed phys_state")
                .u8("link_layer");
        long ROOM = 128;
    }

    interface AsyncEvent {
        CStruct TYPE = new CStruct("ibv_async_event");
        long ELEMENT = TYPE.u64("element.qp");
        long PORT = TYPE.union(ELEMENT).u32("element.port_num");
        long EVENT = TYPE.endUnion().u32("event_type");
        long SIZE = TYPE.size();
    }

    interface Wc {
        CStruct TYPE = new CStruct("ibv_wc");
        long WR_ID = TYPE.u64("wr_id");
        long STATUS = TYPE.u32("status");
        long OPCODE = TYPE.u32("opcode");
        long VENDOR_ERR = TYPE.u32("vendor_err");
        long BYTE_LEN = TYPE.u32("byte_len");
        long IMM_DATA = TYPE.u32("imm_data");
        long INVALIDATED_RKEY = TYPE.union(IMM_DATA).u32("invalidated_rkey");
        long QP_NUM = TYPE.u32("qp_num");
        long SRC_QP = TYPE.u32("src_qp");
        long FLAGS = TYPE.u32("wc_flags");
        long SLID = TYPE.skip(2, "pkey_index").u16("slid");
        long SL = TYPE.u8("sl");
        long DLID_PATH_BITS = TYPE.u8("dlid_path_bits");
        long SIZE = TYPE.size();
    }

    interface Mr {
        CStruct TYPE = new CStruct("ibv_mr");
        long LKEY = TYPE.skip(8, "context pd addr length").skip(4, "handle").u32("lkey");
        long RKEY = TYPE.u32("rkey");
    }

    interface Mw {
        CStruct TYPE = new CStruct("ibv_mw");
        long CONTEXT = TYPE.u64("context");
        long RKEY = TYPE.skip(8, "pd").u32("rkey");
    }

    interface Pd {
        CStruct TYPE = new CStruct("ibv_pd");
        long CONTEXT = TYPE.u64("context");
    }

    interface GidEntry {
        CStruct TYPE = new CStruct("ibv_gid_entry");
        long GID = TYPE.add("gid", GID_BYTES, 8);
        long INDEX = TYPE.u32("gid_index");
        long PORT = TYPE.u32("port_num");
        long GID_TYPE = TYPE.u32("gid_type");
        long SIZE = TYPE.skip(4, "ndev_ifindex").size();
    }

    interface BindInfo {
        CStruct TYPE = new CStruct("ibv_mw_bind_info");
        long MR = TYPE.u64("mr");
        long ADDR = TYPE.u64("addr");
        long LENGTH = TYPE.u64("length");
        long ACCESS = TYPE.u32("mw_access_flags");
        long SIZE = TYPE.size();
    }

    interface Grh {
        CStruct TYPE = new CStruct("ibv_grh");
        long SGID = TYPE.skip(4, "version_tclass_flow")
                .skip(2, "paylen")
                .skip(1, "next_hdr hop_limit")
                .add("sgid", GID_BYTES, 8);
        long DGID = TYPE.add("dgid", GID_BYTES, 8);
        long SIZE = TYPE.size();
    }

    interface GlobalRoute {
        CStruct TYPE = new CStruct("ibv_global_route");
        long DGID = TYPE.add("dgid", GID_BYTES, 8);
        long SGID_INDEX = TYPE.skip(4, "flow_label").u8("sgid_index");
        long HOP_LIMIT = TYPE.u8("hop_limit");
        long TRAFFIC_CLASS = TYPE.u8("traffic_class");
        long SIZE = TYPE.size();
    }

    interface AhAttr {
        CStruct TYPE = new CStruct("ibv_ah_attr");
        long GRH = TYPE.struct("grh", GlobalRoute.TYPE);
        long DLID = TYPE.u16("dlid");
        long SL = TYPE.u8("sl");
        long IS_GLOBAL = TYPE.skip(1, "src_path_bits static_rate").u8("is_global");
        long PORT = TYPE.u8("port_num");
        long SIZE = TYPE.size();
    }

    interface SrqAttr {
        CStruct TYPE = new CStruct("ibv_srq_attr");
        long MAX_WR = TYPE.u32("max_wr");
        long MAX_SGE = TYPE.u32("max_sge");
        long LIMIT = TYPE.u32("srq_limit");
        long SIZE = TYPE.size();
    }

    interface SrqInitAttr {
        CStruct TYPE = new CStruct("ibv_srq_init_attr");
        long ATTR = TYPE.skip(8, "srq_context").struct("attr", SrqAttr.TYPE);
        long SIZE = TYPE.size();
    }

    interface QpCap {
        CStruct TYPE = new CStruct("ibv_qp_cap");
        long MAX_SEND_WR = TYPE.u32("max_send_wr");
        long MAX_RECV_WR = TYPE.u32("max_recv_wr");
        long MAX_SEND_SGE = TYPE.u32("max_send_sge");
        long MAX_RECV_SGE = TYPE.u32("max_recv_sge");
        long MAX_INLINE = TYPE.u32("max_inline_data");
        long SIZE = TYPE.size();
    }

    interface QpInitAttr {
        CStruct TYPE = new CStruct("ibv_qp_init_attr");
        long SEND_CQ = TYPE.skip(8, "qp_context").u64("send_cq");
        long RECV_CQ = TYPE.u64("recv_cq");
        long SRQ = TYPE.u64("srq");
        long CAP = TYPE.struct("cap", QpCap.TYPE);
        long QP_TYPE = TYPE.u32("qp_type");
        long SIZE = TYPE.skip(4, "sq_sig_all").size();
    }

    interface QpAttr {
        CStruct TYPE = new CStruct("ibv_qp_attr");
        long STATE = TYPE.u32("qp_state");
        long CURRENT_STATE = TYPE.u32("cur_qp_state");
        long PATH_MTU = TYPE.u32("path_mtu");
        long QKEY = TYPE.skip(4, "path_mig_state").u32("qkey");
        long ACCESS = TYPE.skip(4, "rq_psn sq_psn dest_qp_num").u32("qp_access_flags");
        long CAP = TYPE.struct("cap", QpCap.TYPE);
        long AH = TYPE.struct("ah_attr", AhAttr.TYPE);
        long ALT_AH = TYPE.struct("alt_ah_attr", AhAttr.TYPE);
        long PKEY_INDEX = TYPE.u16("pkey_index");
        long MAX_RD_ATOMIC = TYPE.skip(2, "alt_pkey_index")
                .skip(1, "en_sqd_async_notify sq_draining")
                .u8("max_rd_atomic");
        long MAX_DEST_RD_ATOMIC = TYPE.u8("max_dest_rd_atomic");
        long MIN_RNR_TIMER = TYPE.u8("min_rnr_timer");
        long PORT = TYPE.u8("port_num");
        long TIMEOUT = TYPE.u8("timeout");
        long RETRY_COUNT = TYPE.u8("retry_cnt");
        long RNR_RETRY = TYPE.u8("rnr_retry");
        long SIZE =
                TYPE.skip(1, "alt_port_num alt_timeout").skip(4, "rate_limit").size();
    }

    interface Qp {
        CStruct TYPE = new CStruct("ibv_qp");
        long NUMBER = TYPE.skip(8, "context qp_context pd send_cq recv_cq srq")
                .skip(4, "handle")
                .u32("qp_num");
    }

    interface CompChannel {
        CStruct TYPE = new CStruct("ibv_comp_channel");
        long FD = TYPE.skip(8, "context").u32("fd");
    }

    interface Sge {
        CStruct TYPE = new CStruct("ibv_sge");
        long ADDR = TYPE.u64("addr");
        long LENGTH = TYPE.u32("length");
        long LKEY = TYPE.u32("lkey");
        long SIZE = TYPE.size();
    }

    interface SendWr {
        CStruct TYPE = new CStruct("ibv_send_wr");
        long WR_ID = TYPE.u64("wr_id");
        long NEXT = TYPE.u64("next");
        long SG_LIST = TYPE.u64("sg_list");
        long NUM_SGE = TYPE.u32("num_sge");
        long OPCODE = TYPE.u32("opcode");
        long FLAGS = TYPE.u32("send_flags");
        long IMM_DATA = TYPE.u32("imm_data");
        long INVALIDATE_RKEY = TYPE.union(IMM_DATA).u32("invalidate_rkey");
        long REMOTE_ADDR = TYPE.u64("wr.rdma.remote_addr");
        long RKEY = TYPE.u32("wr.rdma.rkey");
        long ATOMIC_ADDR = TYPE.union(REMOTE_ADDR).u64("wr.atomic.remote_addr");
        long COMPARE_ADD = TYPE.u64("wr.atomic.compare_add");
        long SWAP = TYPE.u64("wr.atomic.swap");
        long ATOMIC_RKEY = TYPE.u32("wr.atomic.rkey");
        long AH = TYPE.union(REMOTE_ADDR).u64("wr.ud.ah");
        long REMOTE_QPN = TYPE.u32("wr.ud.remote_qpn");
        long REMOTE_QKEY = TYPE.u32("wr.ud.remote_qkey");
        long QP_TYPE = TYPE.endUnion().add("qp_type", 4, 8);
        long MW = TYPE.u64("bind_mw.mw");
        long MW_RKEY = TYPE.u32("bind_mw.rkey");
        long BIND_INFO = TYPE.struct("bind_mw.bind_info", BindInfo.TYPE);
        long SIZE = TYPE.size();
    }

    interface RecvWr {
        CStruct TYPE = new CStruct("ibv_recv_wr");
        long WR_ID = TYPE.u64("wr_id");
        long NEXT = TYPE.u64("next");
        long SG_LIST = TYPE.u64("sg_list");
        long NUM_SGE = TYPE.u32("num_sge");
        long SIZE = TYPE.size();
    }
}
