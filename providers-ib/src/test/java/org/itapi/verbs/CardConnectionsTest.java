package org.itapi.verbs;

import static org.itapi.verbs.Rig.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.DatagramEndpoint;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.Limit;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Connections and posts on each {@link Personality}, which names the source of what it does. */
class CardConnectionsTest {
    private static final EndpointOptions DEFAULTS = EndpointOptions.defaults();

    /** {@code providers/mlx5/verbs.c}, {@code mlx5_calc_sq_size}; {@code providers/irdma/i40iw_hw.h}. */
    @ParameterizedTest
    @CsvSource({"MLX5, 6552, 64", "IRDMA_IWARP, 32767, 48", "BNXT_RE, 32767, 64", "CXGB4, 32767, 64"})
    void aConnectionWorksAtTheAdvertisedDepth(Personality card, int depth, int inline) {
        try (var rig = new Rig(card)) {
            assertEquals(depth, rig.adapter.info().limit(Limit.QUEUE_DEPTH));
            assertEquals(inline, rig.adapter.info().limit(Limit.INLINE_DATA));
            assertEquals(
                    EndpointState.CONNECTED,
                    rig.connect(DEFAULTS.withSendDepth(depth).withReceiveDepth(depth))
                            .state());
        }
    }

    /** {@code providers/mlx5/verbs.c}, {@code mlx5_calc_send_wqe}. */
    @Test
    void widerRequestsFitFewerAndTheRefusalSaysSo() {
        try (var rig = new Rig(Personality.MLX5)) {
            EndpointOptions widest = DEFAULTS.withGather(Personality.MAX_SGE);
            rig.connect(widest.withSendDepth(2977));
            assertRefused(
                    Status.LIMIT_EXCEEDED,
                    () -> rig.connect(widest.withSendDepth(2978)),
                    "30 slices",
                    "Lower the depth");
        }
    }

    /** {@code rdma_resolve_addr(3)}: without a source, the routing table picks the device. */
    @Test
    void aSecondCardOnTheSubnetConnectsFromItsOwnAddress() {
        try (var rig = new Rig(Personality.MLX5)) {
            rig.verbs.routesElsewhere = true;

            assertEquals(EndpointState.CONNECTED, rig.connect(DEFAULTS).state());
            assertEquals(1, rig.adapter.path(Rig.ADDRESS.getAddress()).port());
            rig.verbs.peerData = new byte[] {7};
            assertEquals(
                    7,
                    rig.adapter.lookup(Rig.ADDRESS, new byte[0], Rig.PATIENCE).privateData()[0]);

            rig.verbs.interceptor = (call, _) -> call == Call.RDMA_BIND_ADDR ? C.ENODEV : 0;
            rig.endpoint(DEFAULTS).connect(Rig.ADDRESS);
            rig.assertEnds(Status.UNREACHABLE, "leaves through fake1", "withLocalAddress");
        }
    }

    /** {@code hw/irdma/cm.c}, {@code irdma_event_connect_error}; {@code hw/cxgb4/cm.c}, {@code process_mpa_reply}. */
    @ParameterizedTest
    @EnumSource(names = {"IRDMA_IWARP", "CXGB4"})
    void aResetIsNoListenerAndAnEmptyRejectIsARejection(Personality card) {
        try (var rig = new Rig(card)) {
            rig.verbs.silent.add(Call.RDMA_CONNECT);
            for (int errno : List.of(C.ECONNRESET, C.ECONNREFUSED)) {
                rig.endpoint(DEFAULTS).connect(Rig.ADDRESS);
                long id = rig.verbs.newest(Call.RDMA_CREATE_ID);
                Rig.await(() -> rig.verbs.hasCalled(id, Call.RDMA_CONNECT));

                rig.verbs.raiseCm(id, C.RDMA_CM_EVENT_REJECTED, -errno);

                rig.assertEnds(errno == C.ECONNRESET ? Status.NO_LISTENER : Status.REJECTED);
            }
            Rig.await(() -> !rig.verbs.leaks().contains(Call.IBV_CREATE_QP));
        }
    }

    /** {@code providers/cxgb4/qp.c}: a queue in error refuses posts, and an orderly close puts it there. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPostJustAfterThePeersCloseIsFlushedOnChelsio(boolean receive) {
        try (var rig = new Rig(Personality.CXGB4)) {
            Endpoint endpoint = rig.connect(DEFAULTS);
            long id = rig.verbs.newest(Call.RDMA_CREATE_ID);
            rig.verbs.data.pair(rig.qp()).state = C.IBV_QPS_ERR;

            if (receive) {
                endpoint.postReceive(rig.region.buffer(), 1);
            } else {
                endpoint.postSend(rig.region.buffer(), 1);
            }
            rig.verbs.raiseCm(id, C.RDMA_CM_EVENT_DISCONNECTED, 0);

            assertEquals(
                    ConnectionEvent.Kind.DISCONNECTED,
                    rig.connections.take(Rig.PATIENCE).kind());
            assertEquals(List.of(Status.FLUSHED), rig.takeStatuses(1));
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void ourOwnPauseBeforeThatEventMakesNoBreak() throws Exception {
        String stopAndResume = "read go; kill -STOP $PPID; sleep 1.2; kill -CONT $PPID";
        try (var rig = new Rig(Personality.CXGB4)) {
            Process pauser = new ProcessBuilder("sh", "-c", stopAndResume).start();
            Endpoint endpoint = rig.connect(DEFAULTS);
            long id = rig.verbs.newest(Call.RDMA_CREATE_ID);
            rig.verbs.data.pair(rig.qp()).state = C.IBV_QPS_ERR;
            endpoint.postReceive(rig.region.buffer(), 1);

            pauser.getOutputStream().close();
            assertEquals(0, pauser.waitFor());
            Thread.sleep(50); // For a timer that is wrongly due.
            rig.verbs.raiseCm(id, C.RDMA_CM_EVENT_DISCONNECTED, 0);

            assertEquals(
                    ConnectionEvent.Kind.DISCONNECTED,
                    rig.connections.take(Rig.PATIENCE).kind());
        }
    }

    @Test
    void ifNoCloseFollowsThatRefusalItIsTheCauseAndNothingOvertakesIt() {
        try (var rig = new Rig(Personality.CXGB4)) {
            Endpoint endpoint = rig.connect(DEFAULTS);
            rig.verbs.data.refusesWith = -C.EINVAL;
            endpoint.postSend(rig.region.buffer(), 1);
            rig.verbs.data.refusesWith = 0;
            endpoint.postSend(rig.region.buffer(), 2);

            rig.assertEnds(Status.PROVIDER_ERROR, "ibv_post_send");
            assertEquals(List.of(), rig.verbs.data.posted);
        }
    }

    /** {@code providers/cxgb4/qp.c}, {@code post_write_cmpl}. */
    @Test
    void aSmallWriteAndA16ByteSendBothSucceedOnChelsio() {
        try (var rig = new Rig(Personality.CXGB4)) {
            rig.verbs.data.completesAtOnce = true;
            Endpoint endpoint = rig.connect(DEFAULTS);
            // The background may part a chain.
            for (int round = 0; round < 20; round++) {
                endpoint.postWrite(rig.region.slice(0, 8), Rig.REMOTE, 1, PostFlags.MORE);
                endpoint.postSend(rig.region.slice(0, 16), 2);
                assertEquals(List.of(Status.SUCCESS, Status.SUCCESS), rig.takeStatuses(2));
            }
        }
    }

    /** {@code hw/irdma/cm.c}, {@code irdma_get_cmevent_info} and {@code irdma_parse_mpa}. */
    @Test
    void intelsOwnDepthsAreNotTakenForThePeers() {
        try (var rig = new Rig(Personality.IRDMA_IWARP)) {
            rig.verbs.data.completesAtOnce = true;
            rig.verbs.peerDepths = new Personality.Depths(8, 0);
            Endpoint reader = rig.connect(DEFAULTS.withInboundReadDepth(0));
            ConnectionInfo info = reader.connection().orElseThrow();
            assertEquals(8, info.outboundReadDepth());
            assertEquals(OptionalInt.empty(), info.peerInboundReadDepth());
            reader.postRead(rig.zone.allocate(8, Access.REMOTE_WRITE).buffer(), Rig.REMOTE, 1);
            assertEquals(List.of(Status.SUCCESS), rig.takeStatuses(1));

            ConnectionRequest request = rig.request();
            assertEquals(OptionalInt.empty(), request.info().peerOutboundReadDepth());
            assertEquals(4, request.privateData().length);
            assertFalse(rig.adapter.info().has(Capability.EXACT_PRIVATE_DATA));
        }
    }

    /** {@code hw/irdma/verbs.c} never reads the timeout, and {@code core/iwcm.c} passes none on. */
    @ParameterizedTest
    @EnumSource(names = {"IRDMA_ROCE", "CXGB4"})
    void aPeerTimeoutHoldsWhereTheCardHasNoSuchTimer(Personality card) {
        try (var rig = new Rig(card)) {
            EndpointOptions brief = DEFAULTS.withPeerTimeout(Duration.ofMillis(50));
            Endpoint idle = rig.connect(brief);
            Endpoint bulky = rig.connect(brief);
            bulky.postSend(rig.zone.allocate(32 << 20).buffer(), 1);

            rig.connect(brief).postSend(rig.region.slice(0, 8), 2);

            rig.assertEnds(Status.PEER_LOST, "peer timeout");
            assertEquals(EndpointState.CONNECTED, idle.state());
            assertEquals(EndpointState.CONNECTED, bulky.state());
        }
    }

    /** {@code hw/mlx5/qp.c}, {@code mlx5_ib_modify_qp}, starts from the state that it last set unless it is told another. */
    @Test
    void aDatagramEndpointOutlivesAFailedSendOnConnectX() {
        try (var rig = new Rig(Personality.MLX5)) {
            DatagramEndpoint endpoint = rig.zone.createDatagramEndpoint(Rig.ADDRESS.getAddress(), rig.completions);
            var self = rig.zone.createAddressHandle(endpoint.address());
            endpoint.postSend(rig.region.slice(0, 8), self, 1);
            rig.verbs.data.pair(rig.qp()).state = C.IBV_QPS_SQE;
            rig.verbs.data.completeSends(rig.qp(), 1, C.IBV_WC_LOC_PROT_ERR);
            assertEquals(List.of(Status.LOCAL_ACCESS), rig.takeStatuses(1));

            rig.verbs.data.completesAtOnce = true;
            endpoint.postSend(rig.region.slice(0, 8), self, 2);

            assertEquals(List.of(Status.SUCCESS), rig.takeStatuses(1));
            assertEquals(C.IBV_QPS_RTS, rig.verbs.data.pair(rig.qp()).state);
        }
    }

    /** {@code core/cma.c}, {@code cma_netdev_change}, moves no identifier; {@code ulp/isert} listens anew. */
    @Test
    void aListenerFollowsItsAddressWhenABondFailsOver() {
        try (var rig = new Rig(Personality.MLX5)) {
            rig.adapter.listen(Rig.ADDRESS, rig.requests);
            long old = rig.verbs.newest(Call.RDMA_CREATE_ID);
            var listens = new CompletableFuture<Long>();
            rig.verbs.interceptor = (call, a) -> call == Call.RDMA_LISTEN && !listens.complete(a[0]) ? C.EADDRINUSE : 0;

            rig.verbs.raiseCm(old, C.RDMA_CM_EVENT_ADDR_CHANGE, 0);

            Rig.await(listens::isDone);
            assertNotEquals(old, listens.join());
            rig.verbs.raiseCm(listens.join(), C.RDMA_CM_EVENT_CONNECT_REQUEST, 0);
            rig.requests.take(Rig.PATIENCE).reject();

            rig.verbs.raiseCm(listens.join(), C.RDMA_CM_EVENT_ADDR_CHANGE, 0);
            String notice =
                    rig.errors.take(Rig.PATIENCE).failure().orElseThrow().message();
            assertTrue(notice.contains("has stopped"), notice);
        }
    }

    /** {@code hw/mlx5/qp.c}: each move of a queue pair is a command that waits for the firmware. */
    @Test
    void aSlowConnectDelaysNoWakeUp() {
        try (var rig = new Rig(Personality.MLX5)) {
            Endpoint endpoint = rig.connect(DEFAULTS);
            long qp = rig.qp();
            var inFirmware = new CompletableFuture<Integer>();
            var answer = new CompletableFuture<Integer>();
            rig.verbs.interceptor =
                    (call, _) -> call == Call.IBV_MODIFY_QP && inFirmware.complete(0) ? answer.join() : 0;
            try {
                rig.endpoint(DEFAULTS).connect(Rig.ADDRESS);
                Rig.await(inFirmware::isDone);
                endpoint.postSend(rig.region.buffer(), 1);

                rig.verbs.data.finishSends(qp);

                Rig.await(() -> endpoint.statistics().outstandingSends() == 0);
            } finally {
                answer.complete(0);
            }
        }
    }
}
