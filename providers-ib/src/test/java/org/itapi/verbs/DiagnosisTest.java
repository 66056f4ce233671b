package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.ItException;
import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each usual set-up fault is named, with its remedy. */
class DiagnosisTest {
    private final FakeVerbs verbs = new FakeVerbs();

    private AdapterInfo only() {
        List<AdapterInfo> adapters = new VerbsProvider(() -> verbs).adapters();
        assertEquals(1, adapters.size());
        assertEquals(List.of(), verbs.leaks());
        return adapters.getFirst();
    }

    private static void assertMentions(Object text, String... parts) {
        for (String part : parts) {
            assertTrue(text.toString().contains(part), () -> "'" + part + "' is not in: " + text);
        }
    }

    @Test
    void aSoundHostHasNoProblems() {
        AdapterInfo info = only();
        assertEquals("verbs:fake0", info.name());
        assertEquals(List.of(), info.problems());
        assertEquals(
                List.of(InetAddress.getLoopbackAddress()),
                info.ports().getFirst().addresses());
    }

    @Test
    void aMissingLibraryIsNamed() {
        var provider = new VerbsProvider(() -> new SystemLibrary("libibverbs-absent.so.1"));

        AdapterInfo info = provider.adapters().getFirst();

        assertFalse(info.isAvailable());
        assertMentions(info.problems(), "libibverbs-absent.so.1 is missing", "apt install");
        ItException refusal =
                assertThrows(ItException.class, () -> provider.open("verbs:rxe0", AdapterOptions.defaults(), null));
        assertEquals(Status.ADAPTER_UNAVAILABLE, refusal.status());
        assertMentions(refusal, "libibverbs-absent.so.1 is missing");
    }

    @Test
    void aLibraryThatLacksAFunctionIsTooOld() {
        AdapterInfo info = new VerbsProvider(() -> new SystemLibrary("libm.so.6"))
                .adapters()
                .getFirst();
        assertMentions(info.problems(), "has no ibv_get_device_list", "version 23");
    }

    @Test
    void thisHostIsListedOrExplained() {
        for (AdapterInfo info : new VerbsProvider().adapters()) {
            assertTrue(info.isAvailable() || !info.problems().isEmpty(), info::toString);
        }
    }

    @Test
    void noDeviceIsToldApartFromNoDriver(@TempDir Path kernel) throws IOException {
        verbs.hasDevice = false;
        assertFalse(only().isAvailable());
        assertMentions(Survey.whyNoDevice(kernel), "no RDMA device", "rdma link add");

        Files.createDirectory(kernel.resolve("mlx5_0"));
        assertMentions(Survey.whyNoDevice(kernel), "mlx5_0", "ibverbs-providers");
    }

    @Test
    void anUnknownDeviceListsThoseThereAre() {
        var provider = new VerbsProvider(() -> verbs);
        assertMentions(
                assertThrows(ItException.class, () -> provider.open("verbs:mlx9", AdapterOptions.defaults(), null)),
                "mlx9",
                "[fake0]");
    }

    @Test
    void aPortThatIsDownOrUnmanaged() {
        verbs.portState = C.IBV_PORT_DOWN;
        assertFalse(only().ports().getFirst().isUp());
        assertMentions(only().problems(), "Port 1 of fake0 is down");

        verbs.portState = C.IBV_PORT_INIT;
        assertMentions(only().problems(), "subnet manager");
    }

    @Test
    void noPermission() {
        verbs.interceptor = (call, arguments) -> call == Call.IBV_OPEN_DEVICE ? C.EACCES : 0;
        assertFalse(only().isAvailable());
        assertMentions(only().problems(), "ibv_open_device", "errno 13", "/dev/infiniband");

        verbs.interceptor = (call, arguments) -> call == Call.IBV_OPEN_DEVICE ? C.ENOENT : 0;
        assertMentions(only().problems(), "permission on /dev/infiniband");
    }

    @Test
    void noConnectionManager() {
        verbs.interceptor = (call, arguments) -> call == Call.RDMA_CREATE_EVENT_CHANNEL ? C.ENODEV : 0;
        assertMentions(only().problems(), "modprobe rdma_ucm");
    }

    @Test
    void aPortWithNoAddress() {
        verbs.interceptor = (call, arguments) -> call == Call.RDMA_BIND_ADDR ? C.ENODEV : 0;
        assertMentions(only().problems(), "has no IP address", "No address of this host is on an RDMA device");
    }

    @Test
    void aLowLockLimitMattersOnlyWithoutTheCapability() {
        verbs.lockLimit = 65536;
        assertMentions(only().problems(), "65536 bytes", "ulimit -l");

        verbs.status.put("CapEff", "0000000000004000");
        assertEquals(List.of(), only().problems());
    }

    @Test
    void aRefusedRegistrationGivesTheBytesAskedPinnedAndAllowed() {
        try (var rig = new Rig(verbs)) {
            verbs.interceptor = (call, arguments) -> call == Call.IBV_REG_MR ? C.ENOMEM : 0;
            ItException unlimited = assertThrows(ItException.class, () -> rig.zone.allocate(100_000));
            assertFalse(unlimited.getMessage().contains("ulimit"), "there is no limit to blame");

            verbs.lockLimit = 65536;
            ItException refusal = assertThrows(ItException.class, () -> rig.zone.allocate(100_000));

            assertEquals(Status.NO_RESOURCES, refusal.status());
            assertEquals(OptionalLong.of(C.ENOMEM), refusal.failure().vendorCode());
            assertMentions(refusal, "ibv_reg_mr", "100000 bytes", "pinned 49152 bytes", "only 65536", "ulimit -l");
        }
    }

    @Test
    void aRefusedBindNamesTheAddressAndListsThoseOnADevice() {
        try (var rig = new Rig(verbs)) {
            var address = new InetSocketAddress(InetAddress.ofLiteral("192.0.2.9"), 7000);

            ItException refusal = assertThrows(ItException.class, () -> rig.adapter.listen(address, rig.requests));

            assertEquals(Status.ADDRESS_UNAVAILABLE, refusal.status());
            assertMentions(refusal, "192.0.2.9", "is on no RDMA device", "127.0.0.1 (verbs:fake0)");
        }
    }
}
