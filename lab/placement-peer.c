// The rxe end of RoceLab's placement test, with none of our Java code: placement-peer ADDRESS PORT
//
// It accepts one connection and grants 64 bytes for Writes, atomic writes and flushes. The peer's private data names
// memory of its own, into which this side makes an atomic write. After the peer's disconnect it prints what it got.
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// IBV_ACCESS_FLUSH_GLOBAL, which Debian 12's headers lack and its library passes on.
#define ACCESS_FLUSH_GLOBAL 0x100

struct __attribute__((packed)) grant {
    uint64_t address;
    uint32_t key;
};

static void require(int ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "placement-peer: %s failed: %s\n", what, strerror(errno));
        exit(1);
    }
}

static struct rdma_cm_event *expect(struct rdma_event_channel *channel, enum rdma_cm_event_type type) {
    struct rdma_cm_event *event;
    require(!rdma_get_cm_event(channel, &event) && event->event == type, rdma_event_str(type));
    return event;
}

int main(int argc, char **argv) {
    static struct {
        uint64_t word;
        char text[56];
    } memory;
    struct rdma_addrinfo hints = {.ai_flags = RAI_PASSIVE, .ai_port_space = RDMA_PS_TCP}, *local;
    struct rdma_cm_id *listener;
    struct grant theirs;

    require(argc == 3 && !rdma_getaddrinfo(argv[1], argv[2], &hints, &local), "reading the address and the port");
    struct rdma_event_channel *channel = rdma_create_event_channel();
    require(channel && !rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP), "rdma_create_id");
    require(!rdma_bind_addr(listener, local->ai_src_addr) && !rdma_listen(listener, 1), "listening");

    struct rdma_cm_event *event = expect(channel, RDMA_CM_EVENT_CONNECT_REQUEST);
    struct rdma_cm_id *id = event->id;
    memcpy(&theirs, event->param.conn.private_data, sizeof theirs);
    rdma_ack_cm_event(event);

    struct ibv_pd *pd = ibv_alloc_pd(id->verbs);
    struct ibv_cq *cq = ibv_create_cq(id->verbs, 4, NULL, NULL, 0);
    struct ibv_qp_init_attr_ex attributes = {
        .send_cq = cq,
        .recv_cq = cq,
        .cap = {.max_send_wr = 2, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1, .max_inline_data = 8},
        .qp_type = IBV_QPT_RC,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
        .pd = pd,
        .send_ops_flags = IBV_QP_EX_WITH_ATOMIC_WRITE};
    require(pd && cq && !rdma_create_qp_ex(id, &attributes), "rdma_create_qp_ex");
    struct ibv_mr *region =
        ibv_reg_mr(pd, &memory, sizeof memory, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | ACCESS_FLUSH_GLOBAL);
    require(region != NULL, "ibv_reg_mr");

    struct grant ours = {htobe64((uintptr_t) &memory), htobe32(region->rkey)};
    struct rdma_conn_param terms = {
        .private_data = &ours, .private_data_len = sizeof ours, .responder_resources = 4, .initiator_depth = 4};
    require(!rdma_accept(id, &terms), "rdma_accept");
    rdma_ack_cm_event(expect(channel, RDMA_CM_EVENT_ESTABLISHED));

    uint64_t value = 0x1112131415161718;
    struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(id->qp);
    ibv_wr_start(qp);
    qp->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_atomic_write(qp, be32toh(theirs.key), be64toh(theirs.address), &value);
    require(!ibv_wr_complete(qp), "posting the atomic write");

    rdma_ack_cm_event(expect(channel, RDMA_CM_EVENT_DISCONNECTED));
    struct ibv_wc completion;
    require(ibv_poll_cq(cq, 1, &completion) == 1, "the atomic write's completion");
    printf("rxe: own atomic write: %s; got %016" PRIx64 " and '%s'\n", ibv_wc_status_str(completion.status), memory.word,
           memory.text);
    return 0;
}
