// Shows, with nothing but libibverbs and librdmacm, each fault for which a conformance rule may fail in the lab.
//
//   driver-faults ADDRESS FAULT...
//
// It prints "FAULT: present" or "FAULT: absent" for each, and exits with 2 if it could not find out.
#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition)                                                     \
    do {                                                                     \
        if (!(condition)) {                                                  \
            fprintf(stderr, "line %d: %s: %m\n", __LINE__, #condition);      \
            exit(2);                                                         \
        }                                                                    \
    } while (0)

enum { SIZE = 256, ALL = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

struct side {
    struct rdma_cm_id *id;
    struct ibv_comp_channel *channel;
    struct ibv_cq *cq;
    struct ibv_mr *mr;
    char *memory;
};

// Two connected sides, and what the accept told the active one.
struct pair {
    struct side active, passive;
    struct rdma_conn_param reply;
};

static struct sockaddr_in address = {.sin_family = AF_INET};
static struct ibv_pd *pd;

static struct rdma_cm_event expect(struct rdma_event_channel *channel, enum rdma_cm_event_type type) {
    struct rdma_cm_event *event;
    CHECK(rdma_get_cm_event(channel, &event) == 0 && event->event == type);
    struct rdma_cm_event copy = *event;
    rdma_ack_cm_event(event);
    return copy;
}

static void equip(struct side *side) {
    struct ibv_device_attr device;
    CHECK(ibv_query_device(pd->context, &device) == 0);
    CHECK((side->channel = ibv_create_comp_channel(pd->context)));
    CHECK((side->cq = ibv_create_cq(pd->context, 16, NULL, side->channel, 0)));
    CHECK((side->memory = calloc(1, SIZE)));
    CHECK((side->mr = ibv_reg_mr(pd, side->memory, SIZE, ALL | (device.max_mw ? IBV_ACCESS_MW_BIND : 0))));
    struct ibv_qp_init_attr attr = {
        .send_cq = side->cq, .recv_cq = side->cq, .cap = {4, 4, 1, 1}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
    CHECK(rdma_create_qp(side->id, pd, &attr) == 0);
}

// The active side asks for 8 Reads in flight, and the passive side offers to serve 2.
static struct pair connect_pair(void) {
    struct pair pair = {0};
    struct rdma_event_channel *actives = rdma_create_event_channel(), *passives = rdma_create_event_channel();
    struct rdma_cm_id *listener;
    CHECK(actives && passives && rdma_create_id(passives, &listener, NULL, RDMA_PS_TCP) == 0);
    CHECK(rdma_bind_addr(listener, (struct sockaddr *) &address) == 0 && rdma_listen(listener, 1) == 0);
    CHECK(pd || (pd = ibv_alloc_pd(listener->verbs)));

    CHECK(rdma_create_id(actives, &pair.active.id, NULL, RDMA_PS_TCP) == 0);
    CHECK(rdma_resolve_addr(pair.active.id, NULL, rdma_get_local_addr(listener), 5000) == 0);
    expect(actives, RDMA_CM_EVENT_ADDR_RESOLVED);
    CHECK(rdma_resolve_route(pair.active.id, 5000) == 0);
    expect(actives, RDMA_CM_EVENT_ROUTE_RESOLVED);
    equip(&pair.active);
    struct rdma_conn_param ask = {.responder_resources = 2, .initiator_depth = 8, .retry_count = 7};
    CHECK(rdma_connect(pair.active.id, &ask) == 0);

    pair.passive.id = expect(passives, RDMA_CM_EVENT_CONNECT_REQUEST).id;
    equip(&pair.passive);
    struct rdma_conn_param offer = {.responder_resources = 2, .initiator_depth = 2};
    CHECK(rdma_accept(pair.passive.id, &offer) == 0);
    pair.reply = expect(actives, RDMA_CM_EVENT_ESTABLISHED).param.conn;
    expect(passives, RDMA_CM_EVENT_ESTABLISHED);
    return pair;
}

static enum ibv_wc_status complete(struct side *side) {
    struct ibv_wc wc;
    for (int tries = 0; ibv_poll_cq(side->cq, 1, &wc) == 0; tries++) {
        CHECK(tries < 3000);
        usleep(10000);
    }
    return wc.status;
}

static enum ibv_wc_status post(struct side *side, struct ibv_send_wr wr) {
    struct ibv_sge sge = {(uintptr_t) side->memory, 8, side->mr->lkey};
    struct ibv_send_wr *bad;
    wr.sg_list = &sge;
    wr.num_sge = wr.opcode != IBV_WR_BIND_MW;
    CHECK(ibv_post_send(side->id->qp, &wr, &bad) == 0);
    return complete(side);
}

static void post_receive(struct side *side) {
    struct ibv_sge sge = {(uintptr_t) side->memory, 8, side->mr->lkey};
    struct ibv_recv_wr wr = {.sg_list = &sge, .num_sge = 1}, *bad;
    CHECK(ibv_post_recv(side->id->qp, &wr, &bad) == 0);
}

// Binds a type 2 window to bytes 64 to 127 of a side's memory, and returns its key.
static uint32_t bind_window(struct side *side) {
    struct ibv_mw *mw = ibv_alloc_mw(pd, IBV_MW_TYPE_2);
    CHECK(mw);
    struct ibv_send_wr wr = {
        .opcode = IBV_WR_BIND_MW,
        .bind_mw = {mw, ibv_inc_rkey(mw->rkey), {side->mr, (uintptr_t) side->memory + 64, 64, IBV_ACCESS_REMOTE_WRITE}}};
    CHECK(post(side, wr) == IBV_WC_SUCCESS);
    return wr.bind_mw.rkey;
}

// Tells whether a Write with this key changes the start of the passive side's memory.
static bool write_lands(struct pair *pair, uint32_t key) {
    pair->active.memory[0] = 1;
    post(&pair->active,
         (struct ibv_send_wr) {.opcode = IBV_WR_RDMA_WRITE, .wr.rdma = {(uintptr_t) pair->passive.memory, key}});
    usleep(500000);
    return *(volatile char *) pair->passive.memory == 1;
}

static bool read_only_mapping_is_refused(void) {
    connect_pair();
    FILE *file = tmpfile();
    CHECK(file && ftruncate(fileno(file), 4096) == 0);
    void *mapping = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fileno(file), 0);
    CHECK(mapping != MAP_FAILED);
    return !ibv_reg_mr(pd, mapping, 4096, IBV_ACCESS_REMOTE_READ) && errno == EFAULT;
}

static bool window_bounds_are_ignored(void) {
    struct pair pair = connect_pair();
    return write_lands(&pair, bind_window(&pair.passive));
}

static bool another_connection_can_invalidate(void) {
    struct pair owner = connect_pair(), stranger = connect_pair();
    uint32_t key = bind_window(&owner.passive);
    post_receive(&stranger.passive);
    post(&stranger.active, (struct ibv_send_wr) {.opcode = IBV_WR_SEND_WITH_INV, .invalidate_rkey = key});
    return complete(&stranger.passive) == IBV_WC_SUCCESS;
}

static bool solicited_send_raises_no_event(void) {
    struct pair pair = connect_pair();
    post_receive(&pair.passive);
    CHECK(ibv_req_notify_cq(pair.passive.cq, 1) == 0);
    post(&pair.active, (struct ibv_send_wr) {.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SOLICITED});
    CHECK(complete(&pair.passive) == IBV_WC_SUCCESS);
    return poll(&(struct pollfd) {pair.passive.channel->fd, POLLIN}, 1, 1000) == 0;
}

static bool inbound_read_depth_is_raised(void) {
    struct rdma_conn_param reply = connect_pair().reply;
    return reply.initiator_depth == 8 || reply.responder_resources == 8;
}

static bool queue_pair_rights_are_ignored(void) {
    struct pair pair = connect_pair();
    CHECK(ibv_modify_qp(pair.passive.id->qp, &(struct ibv_qp_attr) {.qp_access_flags = 0}, IBV_QP_ACCESS_FLAGS) == 0);
    return write_lands(&pair, pair.passive.mr->rkey);
}

#define FAULT(name) {#name, name}

static const struct {
    const char *name;
    bool (*is_present)(void);
} faults[] = {
    FAULT(read_only_mapping_is_refused),
    FAULT(window_bounds_are_ignored),
    FAULT(another_connection_can_invalidate),
    FAULT(solicited_send_raises_no_event),
    FAULT(inbound_read_depth_is_raised),
    FAULT(queue_pair_rights_are_ignored),
};

int main(int count, char **arguments) {
    CHECK(count > 2 && inet_pton(AF_INET, arguments[1], &address.sin_addr) == 1);
    for (int argument = 2; argument < count; argument++) {
        size_t index = 0;
        while (strcmp(faults[index].name, arguments[argument]) != 0) {
            CHECK(++index < sizeof faults / sizeof *faults);
        }
        printf("%s: %s\n", faults[index].name, faults[index].is_present() ? "present" : "absent");
    }
}
