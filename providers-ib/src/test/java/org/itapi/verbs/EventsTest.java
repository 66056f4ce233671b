package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import org.itapi.AsyncEvent;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.itapi.LatencyDomain;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.PortEvent;
import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every connection manager's event in every state, and every asynchronous event. */
class EventsTest {
    private static final int UNKNOWN = 99;
    private static final Duration DEADLINE = Duration.ofMillis(200);
    private static final EndpointOptions OPTIONS = EndpointOptions.defaults().withDisconnectTimeout(DEADLINE);

    /** Where a connection stands, by the call that the peer leaves unanswered. */
    enum Stage {
        RESOLVING_ADDRESS(Call.RDMA_RESOLVE_ADDR),
        RESOLVING_ROUTE(Call.RDMA_RESOLVE_ROUTE),
        CONNECTING(Call.RDMA_CONNECT),
        CONFIRMING(Call.RDMA_ESTABLISH),
        ACCEPTING(Call.RDMA_ACCEPT),
        ESTABLISHED(Call.RDMA_ESTABLISH),
        DISCONNECTING(Call.RDMA_DISCONNECT);

        final Call unanswered;

        Stage(Call unanswered) {
            this.unanswered = unanswered;
        }
    }

    @ParameterizedTest
    @EnumSource
    void everyEventLeadsToExactlyOneTerminalEvent(Stage stage) {
        try (var rig = new Rig()) {
            rig.adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withLatencyDomain(LatencyDomain.NEAR));
            rig.verbs.silent.add(stage.unanswered);
            var endpoints = new HashSet<Endpoint>();
            // Removal comes last and alone, since it ends every endpoint.
            for (int type : IntStream.concat(
                            IntStream.rangeClosed(0, C.RDMA_CM_EVENT_TIMEWAIT_EXIT), IntStream.of(UNKNOWN))
                    .toArray()) {
                if (type != C.RDMA_CM_EVENT_DEVICE_REMOVAL) {
                    endpoints.add(raiseIn(rig, stage, type));
                }
            }
            awaitOneEndEach(rig, endpoints);
            awaitOneEndEach(rig, Set.of(raiseIn(rig, stage, C.RDMA_CM_EVENT_DEVICE_REMOVAL)));
            assertEquals(Optional.empty(), rig.connections.tryTake());
        }
    }

    private static Endpoint raiseIn(Rig rig, Stage stage, int type) {
        Endpoint endpoint = rig.endpoint(OPTIONS);
        endpoint.postReceive(rig.region.buffer(), 1);
        boolean connects = stage == Stage.ESTABLISHED || stage == Stage.DISCONNECTING;
        if (stage == Stage.ACCEPTING) {
            rig.request().accept(endpoint);
        } else {
            Duration timeout = connects ? Rig.PATIENCE : DEADLINE;
            endpoint.connect(
                    Rig.ADDRESS,
                    ConnectOptions.defaults().withTimeout(timeout).withThreeWay(stage == Stage.CONFIRMING));
        }
        long id = rig.verbs.newest(Call.RDMA_CREATE_ID);
        if (connects || stage == Stage.CONFIRMING) {
            Rig.await(() -> endpoint.state() != EndpointState.ACTIVE_PENDING1);
        } else if (stage != Stage.ACCEPTING) {
            Rig.await(() ->
                    rig.verbs.hasCalled(id, stage.unanswered) || endpoint.state() == EndpointState.NON_OPERATIONAL);
        }
        if (stage == Stage.DISCONNECTING) {
            endpoint.disconnect();
        }
        rig.verbs.raiseCm(id, type, 0);
        Rig.await(rig.verbs::hasNoCmEvents);
        return endpoint;
    }

    /** An event that changes nothing leaves a connection up, so each is also told to disconnect. */
    private static void awaitOneEndEach(Rig rig, Set<Endpoint> endpoints) {
        var ended = new HashSet<Endpoint>();
        while (ended.size() < endpoints.size()) {
            ConnectionEvent event = rig.connections.take(Rig.PATIENCE);
            assertFalse(ended.contains(event.endpoint()), "an event came after the terminal one");
            if (event.isTerminal()) {
                ended.add(event.endpoint());
            } else if (event.kind() == ConnectionEvent.Kind.ESTABLISHED) {
                event.endpoint().disconnect();
            }
        }
        assertEquals(endpoints, ended);
        assertEquals(Collections.nCopies(endpoints.size(), Status.FLUSHED), rig.takeStatuses(endpoints.size()));
    }

    record Outcome(int type, int status, Status expected) {}

    static List<Outcome> outcomesOfAConnect() {
        return List.of(
                new Outcome(C.RDMA_CM_EVENT_REJECTED, 28, Status.REJECTED),
                new Outcome(C.RDMA_CM_EVENT_REJECTED, 8, Status.NO_LISTENER),
                new Outcome(C.RDMA_CM_EVENT_REJECTED, 10, Status.REMOTE_ERROR),
                new Outcome(C.RDMA_CM_EVENT_UNREACHABLE, -C.ETIMEDOUT, Status.UNREACHABLE),
                new Outcome(C.RDMA_CM_EVENT_CONNECT_ERROR, -C.EINVAL, Status.PROTOCOL_ERROR),
                new Outcome(C.RDMA_CM_EVENT_DEVICE_REMOVAL, 0, Status.DEVICE_FAILED));
    }

    @ParameterizedTest
    @MethodSource
    void outcomesOfAConnect(Outcome outcome) {
        try (var rig = new Rig()) {
            rig.verbs.silent.add(Call.RDMA_CONNECT);
            rig.endpoint(EndpointOptions.defaults()).connect(Rig.ADDRESS);
            long id = rig.verbs.newest(Call.RDMA_CREATE_ID);
            Rig.await(() -> rig.verbs.hasCalled(id, Call.RDMA_CONNECT));

            rig.verbs.raiseCm(id, outcome.type(), outcome.status());

            assertEquals(outcome.expected(), rig.connections.take(Rig.PATIENCE).status());
        }
    }

    static List<Outcome> anErrorEventBreaksTheEndpoint() {
        return List.of(
                new Outcome(C.IBV_EVENT_QP_ACCESS_ERR, 0, Status.ACCESS_VIOLATION),
                new Outcome(C.IBV_EVENT_QP_REQ_ERR, 0, Status.PROTOCOL_ERROR),
                new Outcome(C.IBV_EVENT_QP_FATAL, 0, Status.PROVIDER_ERROR),
                new Outcome(C.IBV_EVENT_CQ_ERR, 0, Status.DEVICE_FAILED),
                new Outcome(C.IBV_EVENT_SRQ_ERR, 0, Status.DEVICE_FAILED),
                new Outcome(C.IBV_EVENT_DEVICE_FATAL, 0, Status.DEVICE_FAILED));
    }

    @ParameterizedTest
    @MethodSource
    void anErrorEventBreaksTheEndpoint(Outcome outcome) {
        try (var rig = new Rig()) {
            rig.connect(EndpointOptions.defaults().withSharedReceiveQueue(rig.zone.createSharedReceiveQueue(4)));
            Call kind = switch (outcome.type()) {
                case C.IBV_EVENT_CQ_ERR -> Call.IBV_CREATE_CQ;
                case C.IBV_EVENT_SRQ_ERR -> Call.IBV_CREATE_SRQ;
                default -> Call.IBV_CREATE_QP;
            };

            rig.verbs.raiseAsync(outcome.type(), rig.verbs.newest(kind));

            ConnectionEvent event = rig.connections.take(Rig.PATIENCE);
            assertEquals(ConnectionEvent.Kind.BROKEN, event.kind());
            assertEquals(outcome.expected(), event.status());
        }
    }

    @Test
    void otherEventsAreNoticesThatLeaveTheConnectionUp() {
        try (var rig = new Rig()) {
            Endpoint endpoint = rig.connect(EndpointOptions.defaults());
            long qp = rig.verbs.newest(Call.IBV_CREATE_QP);
            for (int type : List.of(
                    C.IBV_EVENT_SQ_DRAINED,
                    C.IBV_EVENT_PATH_MIG,
                    C.IBV_EVENT_PATH_MIG_ERR,
                    C.IBV_EVENT_LID_CHANGE,
                    C.IBV_EVENT_PKEY_CHANGE,
                    C.IBV_EVENT_SM_CHANGE,
                    C.IBV_EVENT_CLIENT_REREGISTER,
                    C.IBV_EVENT_GID_CHANGE,
                    C.IBV_EVENT_WQ_FATAL,
                    UNKNOWN)) {
                rig.verbs.raiseAsync(type, qp);
                AsyncEvent event = rig.errors.take(Rig.PATIENCE);
                assertEquals(AsyncEvent.Kind.NOTICE, event.kind());
                assertEquals(
                        OptionalLong.of(type), event.failure().orElseThrow().vendorCode());
            }
            assertEquals(EndpointState.CONNECTED, endpoint.state());
        }
    }

    @Test
    void portEventsNameThePort() {
        try (var rig = new Rig()) {
            EventDispatcher<PortEvent> ports = rig.adapter.createPortDispatcher(4);
            rig.verbs.raiseAsync(C.IBV_EVENT_PORT_ERR, 2);
            rig.verbs.raiseAsync(C.IBV_EVENT_PORT_ACTIVE, 2);

            PortEvent down = ports.take(Rig.PATIENCE);
            assertEquals(2, down.port());
            assertFalse(down.isUp());
            assertTrue(ports.take(Rig.PATIENCE).isUp());
        }
    }

    @Test
    void dataBeforeTheConfirmationIsPassedToTheConnectionManager() {
        try (var rig = new Rig()) {
            rig.verbs.silent.add(Call.RDMA_ACCEPT);
            rig.request().accept(rig.endpoint(EndpointOptions.defaults()));
            long id = rig.verbs.newest(Call.RDMA_CREATE_ID);
            assertFalse(rig.verbs.hasCalled(id, Call.RDMA_NOTIFY));

            rig.verbs.raiseAsync(C.IBV_EVENT_COMM_EST, rig.verbs.newest(Call.IBV_CREATE_QP));

            Rig.await(() -> rig.verbs.hasCalled(id, Call.RDMA_NOTIFY));
        }
    }

    @Test
    void aBrokenEventDescriptorFailsTheDeviceAndLaterCalls() {
        try (var rig = new Rig()) {
            rig.verbs.interceptor = (call, arguments) -> call == Call.IBV_GET_ASYNC_EVENT ? C.EIO : 0;
            rig.verbs.raiseAsync(UNKNOWN, 0);

            assertEquals(
                    AsyncEvent.Kind.DEVICE_ERROR, rig.errors.take(Rig.PATIENCE).kind());
            assertEquals(
                    Status.DEVICE_FAILED,
                    assertThrows(ItException.class, rig.adapter::createProtectionZone)
                            .status());
        }
    }
}
