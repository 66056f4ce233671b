package org.itapi.verbs;

import java.util.Locale;

/** The C functions off the data path, each with the way in which it reports a failure. Names are the C names. */
enum Call {
    IBV_GET_DEVICE_LIST(Fails.NULL),
    IBV_FREE_DEVICE_LIST(Fails.NEVER),
    IBV_OPEN_DEVICE(Fails.NULL),
    IBV_CLOSE_DEVICE(Fails.NEGATIVE),
    IBV_QUERY_DEVICE(Fails.NONZERO),
    IBV_QUERY_PORT(Fails.NONZERO),
    IBV_QUERY_PKEY(Fails.NEGATIVE),
    IBV_QUERY_GID(Fails.NONZERO),
    _IBV_QUERY_GID_TABLE(Fails.NEGATIVE),
    IBV_GET_ASYNC_EVENT(Fails.NEGATIVE),
    IBV_ACK_ASYNC_EVENT(Fails.NEVER),
    IBV_EVENT_TYPE_STR(Fails.NEVER),
    IBV_WC_STATUS_STR(Fails.NEVER),
    IBV_ALLOC_PD(Fails.NULL),
    IBV_DEALLOC_PD(Fails.NONZERO),
    IBV_REG_MR(Fails.NULL),
    IBV_REG_MR_IOVA(Fails.NULL),
    IBV_REG_MR_IOVA2(Fails.NULL),
    IBV_DEREG_MR(Fails.NONZERO),
    IBV_ALLOC_MW(Fails.NULL),
    IBV_DEALLOC_MW(Fails.NONZERO),
    IBV_CREATE_COMP_CHANNEL(Fails.NULL),
    IBV_DESTROY_COMP_CHANNEL(Fails.NONZERO),
    IBV_CREATE_CQ(Fails.NULL),
    IBV_DESTROY_CQ(Fails.NONZERO),
    IBV_GET_CQ_EVENT(Fails.NEGATIVE),
    IBV_ACK_CQ_EVENTS(Fails.NEVER),
    IBV_CREATE_SRQ(Fails.NULL),
    IBV_MODIFY_SRQ(Fails.NONZERO),
    IBV_DESTROY_SRQ(Fails.NONZERO),
    IBV_CREATE_QP(Fails.NULL),
    IBV_QUERY_QP(Fails.NONZERO),
    IBV_MODIFY_QP(Fails.NONZERO),
    IBV_DESTROY_QP(Fails.NONZERO),
    IBV_CREATE_AH(Fails.NULL),
    IBV_DESTROY_AH(Fails.NONZERO),
    IBV_ATTACH_MCAST(Fails.NONZERO),
    IBV_DETACH_MCAST(Fails.NONZERO),

    RDMA_CREATE_EVENT_CHANNEL(Fails.NULL),
    RDMA_DESTROY_EVENT_CHANNEL(Fails.NEVER),
    RDMA_GET_CM_EVENT(Fails.NEGATIVE),
    RDMA_ACK_CM_EVENT(Fails.NEGATIVE),
    RDMA_EVENT_STR(Fails.NEVER),
    RDMA_CREATE_ID(Fails.NEGATIVE),
    RDMA_DESTROY_ID(Fails.NEGATIVE),
    RDMA_SET_OPTION(Fails.NEGATIVE),
    RDMA_BIND_ADDR(Fails.NEGATIVE),
    RDMA_LISTEN(Fails.NEGATIVE),
    RDMA_RESOLVE_ADDR(Fails.NEGATIVE),
    RDMA_RESOLVE_ROUTE(Fails.NEGATIVE),
    RDMA_INIT_QP_ATTR(Fails.NEGATIVE),
    RDMA_CONNECT(Fails.NEGATIVE),
    RDMA_ESTABLISH(Fails.NEGATIVE),
    RDMA_ACCEPT(Fails.NEGATIVE),
    RDMA_REJECT(Fails.NEGATIVE),
    RDMA_NOTIFY(Fails.NEGATIVE),
    RDMA_DISCONNECT(Fails.NEGATIVE),
    RDMA_JOIN_MULTICAST(Fails.NEGATIVE),
    RDMA_LEAVE_MULTICAST(Fails.NEGATIVE),

    CALLOC(Fails.NULL),
    FREE(Fails.NEVER),
    EVENTFD(Fails.NEGATIVE),
    EVENTFD_READ(Fails.NEGATIVE),
    FCNTL(Fails.NEGATIVE),
    POLL(Fails.NEGATIVE),
    CLOSE(Fails.NEGATIVE),
    GETRLIMIT(Fails.NEGATIVE),
    GETPAGESIZE(Fails.NEVER),
    STRERROR(Fails.NEVER);

    /** What a failed call returns. NULL and NEGATIVE leave the cause in errno; NONZERO returns it. */
    enum Fails {
        NEVER,
        NULL,
        NEGATIVE,
        NONZERO
    }

    private final Fails fails;

    Call(Fails fails) {
        this.fails = fails;
    }

    String symbol() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Tells whether a library may lack the symbol: it is inline, or newer than rdma-core 23 and can be done without. */
    boolean isOptional() {
        return switch (this) {
            case IBV_ALLOC_MW, IBV_DEALLOC_MW, IBV_REG_MR_IOVA, IBV_REG_MR_IOVA2, _IBV_QUERY_GID_TABLE -> true;
            default -> false;
        };
    }

    Fails fails() {
        return fails;
    }

    /** Returns the errno value that a result stands for, or 0 for success. */
    int errorOf(Library.Result result) {
        int value = (int) result.value();
        int errno = result.errno() == 0 ? C.EIO : result.errno();
        return switch (fails) {
            case NEVER -> 0;
            case NULL -> result.value() == 0 ? errno : 0;
            // Drivers are not of one mind: some return -1 and set errno, some the negated value.
            case NEGATIVE -> value >= 0 ? 0 : value == -1 ? errno : -value;
            case NONZERO -> value == -1 ? errno : Math.abs(value);
        };
    }
}
