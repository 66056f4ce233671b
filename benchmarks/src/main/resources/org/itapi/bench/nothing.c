/*
 * A stand-in for libibverbs and librdmacm with one device, "nothing", so that a benchmark times only the layer above.
 * A connect succeeds at once, a signalled send is complete when posted, and no byte goes anywhere.
 * It frees nothing, and its data path is for one thread.
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr

#define NEW(type) ((type *)calloc(1, sizeof(type)))
#define RING 4096

/* Defines a symbol whatever its prototype says. */
#define STUB(name, value)                \
    long stub_##name(void) __asm__(#name); \
    long stub_##name(void) { return (long)(value); }
#define ABSENT(name, value) STUB(name, (errno = EOPNOTSUPP, value))

struct queue {
    struct ibv_cq cq;
    unsigned head, tail;
    struct { uint64_t id; uint32_t qp; } done[RING];
};

struct channel {
    struct rdma_event_channel channel;
    int writer;
};

static struct ibv_device device = {.name = "nothing", .node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB};
static struct ibv_device *devices[] = {&device, NULL};
static struct ibv_context cm_context = {.device = &device};
static uint32_t numbers;

/* The baseline: what a downcall costs when there is no layer above it. */
int do_nothing(long a, long b, long c) { return 0; }

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad) {
    struct queue *queue = (struct queue *)qp->send_cq;
    for (; request; request = request->next) {
        if (request->send_flags & IBV_SEND_SIGNALED) {
            queue->done[queue->tail % RING].id = request->wr_id;
            queue->done[queue->tail++ % RING].qp = qp->qp_num;
        }
    }
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad) { return 0; }

static int poll_cq(struct ibv_cq *cq, int limit, struct ibv_wc *out) {
    struct queue *queue = (struct queue *)cq;
    int count = 0;
    for (; count < limit && queue->head != queue->tail; queue->head++) {
        unsigned at = queue->head % RING;
        out[count++] = (struct ibv_wc){.wr_id = queue->done[at].id, .qp_num = queue->done[at].qp, .opcode = IBV_WC_SEND};
    }
    return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only) { return 0; }

struct ibv_context *ibv_open_device(struct ibv_device *which) {
    struct ibv_context *context = NEW(struct ibv_context);
    context->device = which;
    context->async_fd = eventfd(0, 0);
    context->ops.post_send = post_send;
    context->ops.post_recv = post_recv;
    context->ops.poll_cq = poll_cq;
    context->ops.req_notify_cq = req_notify_cq;
    return context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
    *attr = (struct ibv_device_attr){.max_mr_size = 1 << 30, .max_qp = 64, .max_qp_wr = RING / 2, .max_sge = 8,
        .max_cq = 64, .max_cqe = RING, .max_mr = 64, .max_pd = 64, .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16,
        .phys_port_cnt = 1};
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *out) {
    struct ibv_port_attr *attr = (struct ibv_port_attr *)out;
    attr->state = IBV_PORT_ACTIVE;
    attr->active_mtu = IBV_MTU_4096;
    attr->max_msg_sz = 1 << 30;
    return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct ibv_pd *pd = NEW(struct ibv_pd);
    pd->context = context;
    return pd;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
    struct ibv_mr *mr = NEW(struct ibv_mr);
    *mr = (struct ibv_mr){.context = pd->context, .pd = pd, .addr = address, .length = length};
    mr->lkey = mr->rkey = ++numbers;
    return mr;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    struct ibv_comp_channel *channel = NEW(struct ibv_comp_channel);
    channel->context = context;
    channel->fd = eventfd(0, 0);
    return channel;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *user, struct ibv_comp_channel *channel, int vector) {
    struct ibv_cq *cq = &NEW(struct queue)->cq;
    *cq = (struct ibv_cq){.context = context, .channel = channel, .cq_context = user, .cqe = size};
    return cq;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr) {
    struct ibv_qp *qp = NEW(struct ibv_qp);
    *qp = (struct ibv_qp){.context = pd->context, .pd = pd, .send_cq = attr->send_cq, .recv_cq = attr->recv_cq,
        .qp_num = ++numbers, .qp_type = attr->qp_type};
    return qp;
}

/* Events travel through a pipe, as pointers, so that the channel's descriptor can be polled. */
struct rdma_event_channel *rdma_create_event_channel(void) {
    struct channel *channel = NEW(struct channel);
    int ends[2];
    if (pipe(ends) != 0) return NULL;
    channel->channel.fd = ends[0];
    channel->writer = ends[1];
    return &channel->channel;
}

static int raise_event(struct rdma_cm_id *id, enum rdma_cm_event_type type) {
    struct rdma_cm_event *event = NEW(struct rdma_cm_event);
    *event = (struct rdma_cm_event){.id = id, .event = type, .param.conn = {.responder_resources = 16, .initiator_depth = 16}};
    return write(((struct channel *)id->channel)->writer, &event, sizeof event) < 0 ? -1 : 0;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event) {
    return read(channel->fd, event, sizeof *event) < 0 ? -1 : 0;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **out, void *user, enum rdma_port_space space) {
    *out = NEW(struct rdma_cm_id);
    **out = (struct rdma_cm_id){.channel = channel, .context = user, .ps = space};
    return 0;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address) {
    memcpy(&id->route.addr.src_addr, address,
        address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
    id->verbs = &cm_context;
    id->port_num = 1;
    return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *source, struct sockaddr *destination, int timeout) {
    rdma_bind_addr(id, destination);
    id->route.addr.dst_storage = id->route.addr.src_storage;
    return raise_event(id, RDMA_CM_EVENT_ADDR_RESOLVED);
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout) { return raise_event(id, RDMA_CM_EVENT_ROUTE_RESOLVED); }

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param) { return raise_event(id, RDMA_CM_EVENT_CONNECT_RESPONSE); }

int rdma_disconnect(struct rdma_cm_id *id) { return raise_event(id, RDMA_CM_EVENT_DISCONNECTED); }

STUB(ibv_get_device_list, devices)
STUB(ibv_event_type_str, "nothing") STUB(ibv_wc_status_str, "nothing") STUB(rdma_event_str, "nothing")
STUB(ibv_get_async_event, (errno = EAGAIN, -1)) STUB(ibv_get_cq_event, (errno = EAGAIN, -1))

STUB(ibv_free_device_list, 0) STUB(ibv_close_device, 0) STUB(ibv_query_pkey, 0) STUB(_ibv_query_gid_table, 0)
STUB(ibv_ack_async_event, 0) STUB(ibv_dealloc_pd, 0) STUB(ibv_dereg_mr, 0) STUB(ibv_destroy_comp_channel, 0)
STUB(ibv_destroy_cq, 0) STUB(ibv_ack_cq_events, 0) STUB(ibv_modify_qp, 0) STUB(ibv_destroy_qp, 0)
STUB(rdma_destroy_event_channel, 0) STUB(rdma_ack_cm_event, 0) STUB(rdma_destroy_id, 0) STUB(rdma_set_option, 0)
STUB(rdma_init_qp_attr, 0) STUB(rdma_establish, 0) STUB(rdma_notify, 0)

ABSENT(ibv_reg_mr_iova, 0) ABSENT(ibv_create_srq, 0) ABSENT(ibv_modify_srq, -1) ABSENT(ibv_destroy_srq, -1)
ABSENT(ibv_create_ah, 0) ABSENT(ibv_destroy_ah, -1) ABSENT(ibv_attach_mcast, -1) ABSENT(ibv_detach_mcast, -1)
ABSENT(rdma_listen, -1) ABSENT(rdma_accept, -1) ABSENT(rdma_reject, -1) ABSENT(rdma_join_multicast, -1)
ABSENT(rdma_leave_multicast, -1) ABSENT(ibv_query_gid, -1) ABSENT(ibv_query_qp, -1)
