package org.itapi.verbs;

/** The structs of {@code rdma/rdma_cma.h} and of libc that we use, as offsets. */
final class Rdma {
    private Rdma() {}

    interface SockaddrIn {
        CStruct TYPE = new CStruct("sockaddr_in");
        long FAMILY = TYPE.u16("sin_family");
        long PORT = TYPE.u16("sin_port");
        long ADDR = TYPE.u32("sin_addr");
    }

    interface SockaddrIn6 {
        CStruct TYPE = new CStruct("sockaddr_in6");
        long PORT = TYPE.skip(2, "sin6_family").u16("sin6_port");
        long ADDR = TYPE.skip(4, "sin6_flowinfo").add("sin6_addr", 16, 4);
        long SCOPE = TYPE.u32("sin6_scope_id");
        long SIZE = TYPE.size();
    }

    interface PollFd {
        CStruct TYPE = new CStruct("pollfd");
        long FD = TYPE.u32("fd");
        long EVENTS = TYPE.u16("events");
        long REVENTS = TYPE.u16("revents");
        long SIZE = TYPE.size();
    }

    interface Rlimit {
        CStruct TYPE = new CStruct("rlimit");
        long CURRENT = TYPE.u64("rlim_cur");
        long SIZE = TYPE.skip(8, "rlim_max").size();
    }

    interface EventChannel {
        CStruct TYPE = new CStruct("rdma_event_channel");
        long FD = TYPE.u32("fd");
    }

    interface CmId {
        CStruct TYPE = new CStruct("rdma_cm_id");
        long VERBS = TYPE.u64("verbs");
        long SOURCE = TYPE.skip(8, "channel context qp").add("route.addr.src_storage", 128, 8);
        long DESTINATION = TYPE.add("route.addr.dst_storage", 128, 8);
        long SGID = TYPE.add("route.addr.addr.ibaddr.sgid", Ibv.GID_BYTES, 8);
        long DGID = TYPE.add("route.addr.addr.ibaddr.dgid", Ibv.GID_BYTES, 8);
        long PKEY = TYPE.u16("route.addr.addr.ibaddr.pkey");
        long PATH = TYPE.u64("route.path_rec");
        long PORT_SPACE = TYPE.skip(4, "route.num_paths").add("ps", 4, 8);
        long PORT = TYPE.u8("port_num");
    }

    interface PathRecord {
        CStruct TYPE = new CStruct("ibv_sa_path_rec");
        long DGID = TYPE.add("dgid", Ibv.GID_BYTES, 8);
        long SGID = TYPE.add("sgid", Ibv.GID_BYTES, 8);
        long TRAFFIC_CLASS = TYPE.skip(2, "dlid slid")
                .skip(4, "raw_traffic flow_label")
                .skip(1, "hop_limit")
                .u8("traffic_class");
        long PKEY = TYPE.skip(4, "reversible").skip(1, "numb_path").u16("pkey");
        long SL = TYPE.u8("sl");
        long MTU = TYPE.skip(1, "mtu_selector").u8("mtu");
        long SIZE = TYPE.skip(1, "rate_selector rate packet_life_time_selector packet_life_time preference")
                .size();
    }

    interface ConnParam {
        CStruct TYPE = new CStruct("rdma_conn_param");
        long DATA = TYPE.u64("private_data");
        long DATA_LENGTH = TYPE.u8("private_data_len");
        long RESPONDER_RESOURCES = TYPE.u8("responder_resources");
        long INITIATOR_DEPTH = TYPE.u8("initiator_depth");
        long FLOW_CONTROL = TYPE.u8("flow_control");
        long RETRY_COUNT = TYPE.u8("retry_count");
        long RNR_RETRY_COUNT = TYPE.u8("rnr_retry_count");
        long SRQ = TYPE.u8("srq");
        long QP_NUM = TYPE.u32("qp_num");
        long SIZE = TYPE.size();
    }

    interface UdParam {
        CStruct TYPE = new CStruct("rdma_ud_param");
        long DATA = TYPE.u64("private_data");
        long DATA_LENGTH = TYPE.u8("private_data_len");
        long AH = TYPE.struct("ah_attr", Ibv.AhAttr.TYPE);
        long QP_NUM = TYPE.u32("qp_num");
        long QKEY = TYPE.u32("qkey");
        long SIZE = TYPE.size();
    }

    interface CmEvent {
        CStruct TYPE = new CStruct("rdma_cm_event");
        long ID = TYPE.u64("id");
        long LISTEN_ID = TYPE.u64("listen_id");
        long EVENT = TYPE.u32("event");
        long STATUS = TYPE.u32("status");
        long CONN = TYPE.struct("param.conn", ConnParam.TYPE);
        long UD = TYPE.union(CONN).struct("param.ud", UdParam.TYPE);
        long SIZE = TYPE.size();
    }
}
