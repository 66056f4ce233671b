package org.itapi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.itapi.verbs.Rig.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.List;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.RemoteMemoryRegion;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Regions, windows and rights on each {@link Personality}, which names the source of what it does. */
class CardMemoryTest {
    private static final EndpointOptions DEFAULTS = EndpointOptions.defaults();
    private static final byte[] MESSAGE = {1, 2, 3, 4, 5, 6, 7, 8};

    /** It outlives its region, so that a late copy shows in it and harms nothing. */
    private final MemorySegment memory = Arena.ofAuto().allocate(8);

    private void assertUntouchedByPolls(Rig rig) {
        memory.fill((byte) 0);
        rig.completions.poll(_ -> {}, 16);
        assertArrayEquals(new byte[8], memory.toArray(JAVA_BYTE), "the closed region's memory");
    }

    /** {@code providers/mlx5/qp.c}, {@code copy_to_scat}: {@code ibv_poll_cq} copies the message, with no key. */
    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void connectXWritesNothingAfterARegionsClose(boolean shared, boolean arrivesFirst) {
        try (var rig = new Rig(Personality.MLX5)) {
            rig.verbs.sendsLastWqeEvent = true;
            SharedReceiveQueue queue = rig.zone.createSharedReceiveQueue(64);
            EndpointOptions options = shared ? DEFAULTS.withSharedReceiveQueue(queue) : DEFAULTS;
            Endpoint bystander = rig.connect(DEFAULTS);
            bystander.postReceive(rig.region.buffer(), 0);
            Endpoint endpoint = rig.connect(options);
            long qp = rig.qp();
            LocalMemoryRegion sink = rig.zone.register(memory);
            for (int cookie = 0; cookie < 40; cookie++) {
                LocalBuffer buffer = cookie == 0 ? sink.buffer() : rig.region.buffer();
                if (shared) {
                    queue.postReceive(buffer, cookie);
                } else {
                    endpoint.postReceive(buffer, cookie);
                }
            }

            if (arrivesFirst) {
                rig.verbs.data.deliver(qp, MESSAGE);
                sink.close();
                assertArrayEquals(MESSAGE, memory.toArray(JAVA_BYTE), "what had arrived");
                assertEquals(List.of(Status.SUCCESS), rig.takeStatuses(1));
                assertEquals(EndpointState.CONNECTED, endpoint.state());
            } else {
                sink.close();
                rig.verbs.data.deliver(qp, MESSAGE);
            }

            assertUntouchedByPolls(rig);
            assertEquals(EndpointState.CONNECTED, bystander.state());
            if (!arrivesFirst) {
                rig.assertEnds(Status.LOCAL_ACCESS, "region was closed");
            }
            if (!arrivesFirst && shared) {
                assertRefused(Status.LOCAL_ACCESS, () -> rig.connect(options), "new shared queue");
            }
        }
    }

    /** {@code providers/irdma/uverbs.c} copies nothing in a poll, so the card checks the key. */
    @Test
    void elsewhereTheConnectionLastsUntilAMessageComes() {
        try (var rig = new Rig(Personality.IRDMA_ROCE)) {
            Endpoint endpoint = rig.connect(DEFAULTS);
            LocalMemoryRegion sink = rig.zone.register(memory);
            endpoint.postReceive(sink.buffer(), 1);
            sink.close();
            assertEquals(EndpointState.CONNECTED, endpoint.state());

            rig.verbs.data.deliver(rig.qp(), MESSAGE);

            assertUntouchedByPolls(rig);
            rig.assertEnds(Status.LOCAL_ACCESS);
        }
    }

    /** {@code hw/irdma/verbs.c}, {@code hw/bnxt_re/ib_verbs.c} and {@code core/iwcm.c} grant what was not asked for. */
    @ParameterizedTest
    @EnumSource
    void anEndpointsRightsAreEnforcedOrRefused(Personality card) {
        try (var rig = new Rig(card)) {
            EndpointOptions readOnly = DEFAULTS.withRemoteAccess(Access.REMOTE_READ);
            if (card.rights(C.IBV_ACCESS_REMOTE_READ) != C.IBV_ACCESS_REMOTE_READ) {
                assertRefused(Status.UNSUPPORTED, () -> rig.endpoint(readOnly), Capability.NO_ENDPOINT_RIGHTS);
                return;
            }
            rig.connect(readOnly);
            assertEquals(C.IBV_ACCESS_REMOTE_READ, rig.verbs.data.pair(rig.qp()).rights);
            rig.request().accept(rig.endpoint(readOnly));
            assertEquals(C.IBV_ACCESS_REMOTE_READ, rig.verbs.data.pair(rig.qp()).rights);
        }
    }

    /** {@code include/rdma/ib_verbs.h}, {@code ib_access_writable}, counts {@code MW_BIND} as a write. */
    @ParameterizedTest
    @EnumSource(names = {"MLX5", "IRDMA_ROCE"})
    void readOnlyMemoryIsRegisteredWithoutWindows(Personality card) {
        try (var rig = new Rig(card)) {
            rig.verbs.readOnlyAddress = memory.address();
            assertRefused(Status.UNSUITABLE_MEMORY, () -> rig.zone.register(memory), "cannot pin");

            LocalMemoryRegion file = rig.zone.register(memory.asReadOnly(), Access.REMOTE_READ);

            Endpoint endpoint = rig.connect(DEFAULTS);
            RemoteMemoryRegion window = rig.zone.createRemoteRegion();
            assertRefused(
                    Status.UNSUITABLE_MEMORY,
                    () -> endpoint.postLink(window, file.buffer(), 1, Access.REMOTE_READ),
                    "read-only mapping");
            assertEquals(EndpointState.CONNECTED, endpoint.state());
        }
    }

    /** {@code providers/bnxt_re/main.c} has no {@code alloc_mw}. */
    @Test
    void broadcomHasNoWindows() {
        try (var rig = new Rig(Personality.BNXT_RE)) {
            for (Capability capability : List.of(
                    Capability.WIDE_WINDOWS,
                    Capability.NARROW_WINDOWS,
                    Capability.ZERO_BASED_WINDOWS,
                    Capability.REMOTE_UNLINK)) {
                assertFalse(rig.adapter.info().has(capability), capability.name());
            }
            assertEquals(0, rig.adapter.info().limit(Limit.WINDOWS));
        }
    }

    /** {@code providers/mlx5/qp.c}, {@code set_bind_wr}. */
    @Test
    @SuppressWarnings("restricted") // Nothing touches that memory.
    void aWindowOver2GibIsRefusedAtItsPostOnConnectX() {
        try (var rig = new Rig(Personality.MLX5)) {
            rig.verbs.data.completesAtOnce = true;
            long most = 1L << 31;
            LocalMemoryRegion huge = rig.zone.register(memory.reinterpret(2 * most));
            Endpoint endpoint = rig.connect(DEFAULTS);
            RemoteMemoryRegion window = rig.zone.createRemoteRegion();

            assertRefused(
                    Status.LIMIT_EXCEEDED,
                    () -> endpoint.postLink(window, huge.slice(0, most + 1), 1, Access.REMOTE_READ),
                    most,
                    most + 1);

            endpoint.postLink(window, huge.slice(0, most), 2, Access.REMOTE_READ);
            assertEquals(List.of(Status.SUCCESS), rig.takeStatuses(1));
        }
    }

    /** {@code core/uverbs_cmd.c}, {@code ib_uverbs_reg_mr}: an address and its alias must lie alike in their pages. */
    @Test
    void zeroBasedRegionsFollowTheHostsPageSize() {
        var verbs = new FakeVerbs();
        verbs.pageSize = 65536;
        try (var rig = new Rig(verbs)) {
            MemoryOptions zeroBased = MemoryOptions.of(Access.REMOTE_READ).withZeroBased(true);
            List<Long> offsets = Collections.nCopies(8, 4096).stream()
                    .map(size -> rig.zone.allocate(size, zeroBased).segment().address() % 65536)
                    .distinct()
                    .toList();
            assertEquals(List.of(0L), offsets);

            MemorySegment astray = Arena.ofAuto().allocate(8192, 65536).asSlice(4096);
            assertNotEquals(0, astray.address() % 65536);
            assertRefused(Status.UNSUITABLE_MEMORY, () -> rig.zone.register(astray, zeroBased), "4096 bytes into");
        }
    }
}
