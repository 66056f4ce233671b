package org.itapi.verbs;

import static org.itapi.PostFlags.UNSIGNALLED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.Status;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** With {@code signal-every}, unsignalled posts ask the card for no completion, and are accounted for all the same. */
class SilentRunTest {
    private final Rig rig = new Rig(new FakeVerbs(Personality.MLX5), Map.of("signal-every", "8"));
    private final FakeDataPath card = rig.verbs.data;

    @AfterEach
    void close() {
        rig.close();
    }

    private static boolean isCloser(FakeDataPath.Posted post) {
        return post.opcode() == C.IBV_WR_RDMA_WRITE && post.slices() == 0;
    }

    private void send(Endpoint endpoint, int count) {
        for (int cookie = 0; cookie < count; cookie++) {
            endpoint.postSend(rig.region.slice(0, 8), cookie, UNSIGNALLED);
        }
    }

    private void awaitCloser() {
        Rig.await(() -> card.posted.stream().anyMatch(SilentRunTest::isCloser));
    }

    @Test
    void onlyOneInSoManyIsSignalled() {
        send(rig.connect(EndpointOptions.defaults()), 80);

        int run = 0;
        int signalled = 0;
        for (FakeDataPath.Posted post : card.posted) {
            boolean asks = (post.flags() & C.IBV_SEND_SIGNALED) != 0;
            run = asks ? 0 : run + 1;
            signalled += asks ? 1 : 0;
            assertTrue(run < 8, "a run of " + run);
        }
        assertTrue(signalled <= 11, signalled + " asked for a completion");
    }

    @Test
    void aRunThatNothingFollowsFreesItsRoomAndLetsADisconnectFinish() {
        Endpoint endpoint = rig.connect(EndpointOptions.defaults());
        card.completesAtOnce = true;
        send(endpoint, 3);

        endpoint.disconnect();

        assertEquals(
                ConnectionEvent.Kind.DISCONNECTED,
                rig.connections.take(Rig.PATIENCE).kind());
        assertEquals(Optional.empty(), rig.completions.tryTake());
    }

    @Test
    void aFullQueueHasRoomForClosersAndAlwaysDrains() {
        Endpoint endpoint = rig.connect(EndpointOptions.defaults().withSendDepth(6));
        for (int round = 0; round < 5; round++) {
            card.posted.clear();
            send(endpoint, 1);
            awaitCloser();
            send(endpoint, 5);
            Rig.await(() -> {
                card.finishSends(rig.qp());
                return endpoint.statistics().outstandingSends() == 0;
            });
        }
        assertEquals(Optional.empty(), rig.completions.tryTake());
    }

    @Test
    void aCloseFlushesOnlyWhatHadNotSucceeded() {
        Endpoint endpoint = rig.connect(EndpointOptions.defaults());
        card.completesAtOnce = true;
        send(endpoint, 3);
        endpoint.close();
        assertEquals(Optional.empty(), rig.completions.tryTake());
        rig.connections.take(Rig.PATIENCE);

        endpoint = rig.connect(EndpointOptions.defaults());
        card.completesAtOnce = false;
        send(endpoint, 2);
        endpoint.close();
        assertEquals(List.of(Status.FLUSHED, Status.FLUSHED), rig.takeStatuses(2));
        assertEquals(Optional.empty(), rig.completions.tryTake());
    }

    @Test
    void aCloserThatThePeerBarsIsNamedAndFailsNoOperation() {
        send(rig.connect(EndpointOptions.defaults()), 1);
        awaitCloser();

        card.completeSends(rig.qp(), 2, C.IBV_WC_REM_INV_REQ_ERR);

        rig.assertEnds(Status.ACCESS_VIOLATION, "signal-every");
        assertEquals(Optional.empty(), rig.completions.tryTake());
    }
}
