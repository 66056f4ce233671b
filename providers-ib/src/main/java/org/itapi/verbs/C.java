package org.itapi.verbs;

/** Constants of libibverbs, librdmacm and libc, under their C names. A test compares each with the headers. */
final class C {
    static final int IBV_TRANSPORT_IB = 0;
    static final int IBV_TRANSPORT_IWARP = 1;

    static final int IBV_DEVICE_SRQ_RESIZE = 0x2000;
    static final int IBV_DEVICE_MEM_WINDOW = 0x20000;
    static final int IBV_DEVICE_MEM_WINDOW_TYPE_2A = 0x800000;
    static final int IBV_DEVICE_MEM_WINDOW_TYPE_2B = 0x1000000;

    static final int IBV_ATOMIC_NONE = 0;

    static final int IBV_MTU_1024 = 3;

    static final int IBV_PORT_DOWN = 1;
    static final int IBV_PORT_INIT = 2;
    static final int IBV_PORT_ACTIVE = 4;

    static final int IBV_LINK_LAYER_ETHERNET = 2;

    static final int IBV_EVENT_CQ_ERR = 0;
    static final int IBV_EVENT_QP_FATAL = 1;
    static final int IBV_EVENT_QP_REQ_ERR = 2;
    static final int IBV_EVENT_QP_ACCESS_ERR = 3;
    static final int IBV_EVENT_COMM_EST = 4;
    static final int IBV_EVENT_SQ_DRAINED = 5;
    static final int IBV_EVENT_PATH_MIG = 6;
    static final int IBV_EVENT_PATH_MIG_ERR = 7;
    static final int IBV_EVENT_DEVICE_FATAL = 8;
    static final int IBV_EVENT_PORT_ACTIVE = 9;
    static final int IBV_EVENT_PORT_ERR = 10;
    static final int IBV_EVENT_LID_CHANGE = 11;
    static final int IBV_EVENT_PKEY_CHANGE = 12;
    static final int IBV_EVENT_SM_CHANGE = 13;
    static final int IBV_EVENT_SRQ_ERR = 14;
    static final int IBV_EVENT_SRQ_LIMIT_REACHED = 15;
    static final int IBV_EVENT_QP_LAST_WQE_REACHED = 16;
    static final int IBV_EVENT_CLIENT_REREGISTER = 17;
    static final int IBV_EVENT_GID_CHANGE = 18;
    static final int IBV_EVENT_WQ_FATAL = 19;

    static final int IBV_WC_SUCCESS = 0;
    static final int IBV_WC_LOC_LEN_ERR = 1;
    static final int IBV_WC_LOC_QP_OP_ERR = 2;
    static final int IBV_WC_LOC_PROT_ERR = 4;
    static final int IBV_WC_WR_FLUSH_ERR = 5;
    static final int IBV_WC_MW_BIND_ERR = 6;
    static final int IBV_WC_BAD_RESP_ERR = 7;
    static final int IBV_WC_LOC_ACCESS_ERR = 8;
    static final int IBV_WC_REM_INV_REQ_ERR = 9;
    static final int IBV_WC_REM_ACCESS_ERR = 10;
    static final int IBV_WC_REM_OP_ERR = 11;
    static final int IBV_WC_RETRY_EXC_ERR = 12;
    static final int IBV_WC_RNR_RETRY_EXC_ERR = 13;
    static final int IBV_WC_REM_ABORT_ERR = 16;
    static final int IBV_WC_FATAL_ERR = 19;
    static final int IBV_WC_RESP_TIMEOUT_ERR = 20;
    static final int IBV_WC_GRH = 1;
    static final int IBV_WC_WITH_IMM = 2;
    static final int IBV_WC_IP_CSUM_OK = 4;
    static final int IBV_WC_WITH_INV = 8;

    static final int IBV_ACCESS_LOCAL_WRITE = 1;
    static final int IBV_ACCESS_REMOTE_WRITE = 2;
    static final int IBV_ACCESS_REMOTE_READ = 4;
    static final int IBV_ACCESS_REMOTE_ATOMIC = 8;
    static final int IBV_ACCESS_MW_BIND = 16;
    static final int IBV_ACCESS_ZERO_BASED = 32;
    static final int IBV_ACCESS_RELAXED_ORDERING = 1 << 20;

    static final int IBV_GID_TYPE_ROCE_V2 = 2;

    static final int IBV_MW_TYPE_1 = 1;
    static final int IBV_MW_TYPE_2 = 2;

    static final int IBV_SRQ_MAX_WR = 1;
    static final int IBV_SRQ_LIMIT = 2;

    static final int IBV_QPT_RC = 2;
    static final int IBV_QPT_UD = 4;

    static final int IBV_QP_STATE = 1;
    static final int IBV_QP_CUR_STATE = 2;
    static final int IBV_QP_ACCESS_FLAGS = 8;
    static final int IBV_QP_PKEY_INDEX = 16;
    static final int IBV_QP_PORT = 32;
    static final int IBV_QP_SQ_PSN = 0x10000;

    static final int IBV_QPS_INIT = 1;
    static final int IBV_QPS_RTR = 2;
    static final int IBV_QPS_RTS = 3;
    static final int IBV_QPS_SQE = 5;
    static final int IBV_QPS_ERR = 6;

    static final int IBV_WR_RDMA_WRITE = 0;
    static final int IBV_WR_RDMA_WRITE_WITH_IMM = 1;
    static final int IBV_WR_SEND = 2;
    static final int IBV_WR_RDMA_READ = 4;
    static final int IBV_WR_ATOMIC_CMP_AND_SWP = 5;
    static final int IBV_WR_ATOMIC_FETCH_AND_ADD = 6;
    static final int IBV_WR_LOCAL_INV = 7;
    static final int IBV_WR_BIND_MW = 8;
    static final int IBV_WR_SEND_WITH_INV = 9;

    static final int IBV_SEND_FENCE = 1;
    static final int IBV_SEND_SIGNALED = 2;
    static final int IBV_SEND_SOLICITED = 4;
    static final int IBV_SEND_INLINE = 8;

    static final int RDMA_CM_EVENT_ADDR_RESOLVED = 0;
    static final int RDMA_CM_EVENT_ROUTE_RESOLVED = 2;
    static final int RDMA_CM_EVENT_ROUTE_ERROR = 3;
    static final int RDMA_CM_EVENT_CONNECT_REQUEST = 4;
    static final int RDMA_CM_EVENT_CONNECT_RESPONSE = 5;
    static final int RDMA_CM_EVENT_CONNECT_ERROR = 6;
    static final int RDMA_CM_EVENT_UNREACHABLE = 7;
    static final int RDMA_CM_EVENT_REJECTED = 8;
    static final int RDMA_CM_EVENT_ESTABLISHED = 9;
    static final int RDMA_CM_EVENT_DISCONNECTED = 10;
    static final int RDMA_CM_EVENT_DEVICE_REMOVAL = 11;
    static final int RDMA_CM_EVENT_MULTICAST_JOIN = 12;
    static final int RDMA_CM_EVENT_ADDR_CHANGE = 14;
    static final int RDMA_CM_EVENT_TIMEWAIT_EXIT = 15;

    static final int RDMA_PS_TCP = 0x106;
    static final int RDMA_PS_UDP = 0x111;

    static final int RDMA_UDP_QKEY = 0x1234567;

    static final int RDMA_OPTION_ID = 0;
    static final int RDMA_OPTION_ID_TOS = 0;

    static final int AF_INET = 2;
    static final int AF_INET6 = 10;

    static final int E2BIG = 7;
    static final int EACCES = 13;
    static final int EADDRINUSE = 98;
    static final int EADDRNOTAVAIL = 99;
    static final int EAGAIN = 11;
    static final int ECONNREFUSED = 111;
    static final int ECONNRESET = 104;
    static final int EFAULT = 14;

    static final int EFD_CLOEXEC = 0x80000;

    static final int EHOSTUNREACH = 113;
    static final int EINTR = 4;
    static final int EINVAL = 22;
    static final int EIO = 5;
    static final int EMFILE = 24;
    static final int ENETDOWN = 100;
    static final int ENETUNREACH = 101;
    static final int ENFILE = 23;
    static final int ENODEV = 19;
    static final int ENOENT = 2;
    static final int ENOMEM = 12;
    static final int ENOSPC = 28;
    static final int ENOSYS = 38;
    static final int ENOTCONN = 107;
    static final int EOPNOTSUPP = 95;
    static final int EPERM = 1;
    static final int EPIPE = 32;
    static final int ETIMEDOUT = 110;

    static final int F_GETFL = 3;
    static final int F_SETFL = 4;
    static final int O_NONBLOCK = 0x800;
    static final int POLLIN = 1;
    static final int RLIMIT_MEMLOCK = 8;

    private C() {}
}
