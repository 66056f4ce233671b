package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.itapi.Access;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.junit.jupiter.api.Test;

/** Fails each native call of a sequence in turn. The first error must be kept, and nothing may leak. */
class FailedCallsTest {
    private static final Set<Call> CAN_FAIL = EnumSet.of(
            Call.CALLOC,
            Call.EVENTFD,
            Call.FCNTL,
            Call.IBV_OPEN_DEVICE,
            Call.IBV_QUERY_DEVICE,
            Call.IBV_ALLOC_PD,
            Call.IBV_REG_MR,
            Call.IBV_REG_MR_IOVA,
            Call.IBV_ALLOC_MW,
            Call.IBV_CREATE_COMP_CHANNEL,
            Call.IBV_CREATE_CQ,
            Call.IBV_CREATE_SRQ,
            Call.IBV_CREATE_QP,
            Call.IBV_MODIFY_QP,
            Call.RDMA_CREATE_EVENT_CHANNEL,
            Call.RDMA_CREATE_ID,
            Call.RDMA_LISTEN,
            Call.RDMA_RESOLVE_ADDR,
            Call.RDMA_RESOLVE_ROUTE,
            Call.RDMA_INIT_QP_ATTR,
            Call.RDMA_CONNECT,
            Call.RDMA_ESTABLISH,
            Call.RDMA_ACCEPT);

    /** Makes the nth such call fail, and returns where its name will be. */
    private static AtomicReference<Call> failCall(FakeVerbs verbs, int nth) {
        var left = new AtomicInteger(nth);
        var failed = new AtomicReference<Call>();
        verbs.interceptor = (call, arguments) -> {
            if (CAN_FAIL.contains(call) && left.getAndDecrement() == 0) {
                failed.set(call);
                return C.ENOMEM;
            }
            return 0;
        };
        return failed;
    }

    private static void assertBlames(Call call, Failure failure) {
        assertTrue(failure.message().contains(call.symbol() + " failed with errno 12"), () -> call + ": " + failure);
    }

    @Test
    void anAcceptThatFailsLeavesTheListenerAlive() {
        try (var rig = new Rig()) {
            rig.request().reject();
            List<Call> before = rig.verbs.leaks();
            for (int nth = 0; ; nth++) {
                ConnectionRequest request = rig.request();
                AtomicReference<Call> failed = failCall(rig.verbs, nth);
                Failure failure;
                try (Endpoint endpoint = rig.endpoint(EndpointOptions.defaults())) {
                    endpoint.postReceive(rig.region.buffer(), 1);
                    request.accept(endpoint);
                    failure = rig.connections.take(Rig.PATIENCE).failure().orElse(null);
                    if (failure == null) {
                        assertTrue(nth >= 10, "only " + nth + " calls were failed");
                        return;
                    }
                } catch (ItException e) {
                    failure = e.failure();
                    request.reject();
                }
                assertEquals(Status.NO_RESOURCES, failure.status());
                assertBlames(failed.get(), failure);
                assertEquals(before, rig.verbs.leaks(), failed.get().symbol());
            }
        }
    }

    @Test
    void aWholeProgramLeaksNothingWhereverItFails() {
        for (int nth = 0; ; nth++) {
            var verbs = new FakeVerbs();
            AtomicReference<Call> failed = failCall(verbs, nth);
            try {
                useEverything(verbs);
            } catch (ItException e) {
                assertBlames(failed.get(), e.failure());
            }
            assertEquals(List.of(), verbs.leaks(), "after a failed " + failed.get());
            assertEquals(List.of(), verbs.misuses);
            if (failed.get() == null) {
                assertTrue(nth >= 40, "only " + nth + " calls were failed");
                return;
            }
        }
    }

    private static void useEverything(FakeVerbs verbs) {
        try (InterfaceAdapter adapter = FakeProvider.open(verbs)) {
            ProtectionZone zone = adapter.createProtectionZone();
            CompletionDispatcher completions = adapter.createCompletionDispatcher(16);
            EventDispatcher<ConnectionEvent> connections = adapter.createConnectionDispatcher(1);
            zone.allocate(4096, MemoryOptions.of(Access.REMOTE_READ).withZeroBased(true));
            zone.createRemoteRegion();
            zone.createDatagramEndpoint(Rig.ADDRESS.getAddress(), completions);
            adapter.listen(Rig.ADDRESS, adapter.createRequestDispatcher(1));
            var options = EndpointOptions.defaults().withSharedReceiveQueue(zone.createSharedReceiveQueue(4));
            verbs.sendsLastWqeEvent = true;
            zone.createEndpoint(completions, connections, options).connect(Rig.ADDRESS);
            connections.take(Rig.PATIENCE).orThrow();
        }
    }

    @Test
    void aPickedPortThatIsTakenIsPickedAgainButANamedOneIsRefused() {
        try (var rig = new Rig()) {
            var listens = new AtomicInteger();
            rig.verbs.interceptor =
                    (call, arguments) -> call == Call.RDMA_LISTEN && listens.incrementAndGet() != 3 ? C.EADDRINUSE : 0;

            rig.adapter.listen(new InetSocketAddress(Rig.ADDRESS.getAddress(), 0), rig.requests);
            ItException refusal = assertThrows(ItException.class, () -> rig.adapter.listen(Rig.ADDRESS, rig.requests));

            assertEquals(Status.ADDRESS_IN_USE, refusal.status());
            assertEquals(4, listens.get());
        }
    }

    @Test
    void anIwarpConnectFromATakenPortStartsAgain() {
        var verbs = new FakeVerbs(Personality.CXGB4);
        try (var rig = new Rig(verbs)) {
            var connects = new AtomicInteger();
            verbs.interceptor =
                    (call, arguments) -> call == Call.RDMA_CONNECT && connects.incrementAndGet() < 3 ? C.EADDRINUSE : 0;

            assertEquals(
                    EndpointState.CONNECTED,
                    rig.connect(EndpointOptions.defaults()).state());
            assertEquals(3, connects.get());
        }
    }

    @Test
    void interruptedCallsAreRepeated() {
        var verbs = new FakeVerbs();
        var justFailed = ThreadLocal.withInitial(() -> false);
        var interruptions = new AtomicInteger();
        verbs.interceptor = (call, arguments) -> {
            boolean fails = call.fails() != Call.Fails.NEVER && call != Call.CLOSE && !justFailed.get();
            justFailed.set(fails);
            interruptions.addAndGet(fails ? 1 : 0);
            return fails ? C.EINTR : 0;
        };

        useEverything(verbs);

        assertEquals(List.of(), verbs.leaks());
        assertTrue(interruptions.get() > 50);
    }
}
