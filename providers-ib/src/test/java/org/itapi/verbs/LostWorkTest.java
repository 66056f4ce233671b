package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No success is reported for what was lost, no peer gets another's bytes, and a throw ends one connection at most. */
class LostWorkTest {
    private static final EndpointOptions DEFAULTS = EndpointOptions.defaults();

    private final Logger log = Logger.getLogger("org.itapi.verbs");
    private final Rig rig = new Rig();
    private final FakeDataPath card = rig.verbs.data;

    @BeforeEach
    void hideExpectedStackTraces() {
        log.setLevel(Level.OFF);
    }

    @AfterEach
    void close() {
        log.setLevel(null);
        rig.close();
    }

    private AtomicBoolean throwOnceIn(Call victim, Error error) {
        var thrown = new AtomicBoolean();
        rig.verbs.interceptor = (call, _) -> {
            if (call == victim && !thrown.getAndSet(true)) {
                throw error;
            }
            return 0;
        };
        return thrown;
    }

    @Test
    void inlineDataIsOnlyEverItsOwnConnectionsEvenIfACopyFails(@TempDir Path folder) throws IOException {
        var random = new Random(14);
        Endpoint endpoint = rig.endpoint(DEFAULTS);
        for (char mark = 'a'; mark < 'm'; mark++) {
            Path file = Files.write(folder.resolve(mark + ".bin"), new byte[4096]);
            LocalMemoryRegion mapped = rig.zone.map(file, 0, 4096, FileChannel.MapMode.READ_WRITE);
            mapped.segment().fill((byte) mark);
            rig.region.segment().fill((byte) mark);
            endpoint.connect(Rig.ADDRESS);
            rig.connections.take(Rig.PATIENCE).orThrow();
            card.posted.clear();
            var expected = new ArrayList<String>();
            for (int left = 1 + random.nextInt(40); left > 0; left--) {
                int length = 1 + random.nextInt(64);
                LocalMemoryRegion source = random.nextBoolean() ? mapped : rig.region;
                endpoint.postSend(source.slice(0, length), 0, random.nextBoolean() ? PostFlags.MORE : PostFlags.NONE);
                expected.add(Character.toString(mark).repeat(length));
            }

            Files.write(file, new byte[0]);
            endpoint.postSend(LocalBuffer.gather(rig.region.slice(0, 8), mapped.slice(0, 1 + random.nextInt(56))), 1);

            rig.assertEnds(Status.LOCAL_ACCESS, "file was cut short");
            assertEquals(
                    expected,
                    card.posted.stream().map(FakeDataPath.Posted::inline).toList());
            assertEquals(
                    Status.LOCAL_ACCESS, rig.takeStatuses(expected.size() + 1).getLast());
            endpoint.reset();
        }
    }

    @Test
    void aPostThatThrowsIsNeverPassedOffAsDone() {
        Endpoint endpoint = rig.connect(DEFAULTS);
        card.completesAtOnce = true;
        card.refusesWith = C.EINVAL;
        throwOnceIn(Call.STRERROR, new OutOfMemoryError());
        endpoint.postSend(rig.region.buffer(), 1);
        card.refusesWith = 0;

        endpoint.postSend(rig.region.buffer(), 2);

        assertEquals(List.of(Status.FLUSHED, Status.FLUSHED), rig.takeStatuses(2));
        rig.assertEnds(Status.NO_RESOURCES, "-Xmx");
    }

    @Test
    void aThrowInOneReportLosesNoOtherOfItsBatch() {
        rig.connect(DEFAULTS).postSend(rig.region.buffer(), 1);
        long failing = rig.qp();
        Endpoint bystander = rig.connect(DEFAULTS);
        bystander.postSend(rig.region.buffer(), 2);
        throwOnceIn(Call.IBV_WC_STATUS_STR, new StackOverflowError());

        synchronized (rig.verbs) {
            card.completeSends(failing, 1, C.IBV_WC_REM_OP_ERR);
            card.finishSends(rig.qp());
        }

        assertTrue(rig.takeStatuses(2).containsAll(List.of(Status.SUCCESS, Status.FLUSHED)));
        rig.assertEnds(Status.PROVIDER_ERROR, "StackOverflowError");
        assertEquals(EndpointState.CONNECTED, bystander.state());
    }

    @Test
    void theEventThreadOutlivesAnError() {
        AtomicBoolean thrown = throwOnceIn(Call.RDMA_GET_CM_EVENT, new StackOverflowError());
        assertEquals(EndpointState.CONNECTED, rig.connect(DEFAULTS).state());
        assertTrue(thrown.get());
    }

    @Test
    void anErrorOnTheWayDownStillEndsTheEndpoint() {
        Endpoint endpoint = rig.connect(DEFAULTS);
        endpoint.postReceive(rig.region.buffer(), 1);
        throwOnceIn(Call.IBV_GET_ASYNC_EVENT, new StackOverflowError());

        rig.verbs.raiseCm(rig.verbs.newest(Call.RDMA_CREATE_ID), C.RDMA_CM_EVENT_DISCONNECTED, 0);

        assertTrue(rig.connections.take(Rig.PATIENCE).isTerminal());
        assertFalse(rig.verbs.leaks().contains(Call.IBV_CREATE_QP));
        assertEquals(List.of(Status.FLUSHED), rig.takeStatuses(1));
    }
}
