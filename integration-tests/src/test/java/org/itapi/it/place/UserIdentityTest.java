package org.itapi.it.place;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.itapi.AdapterOptions;
import org.itapi.ConnectOptions;
import org.itapi.Counter;
import org.itapi.DatagramAddress;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Who counts as whom on {@code shm}: in a user namespace, as a listener, and as the source of datagrams. */
@EnabledOnOs(OS.LINUX)
class UserIdentityTest {
    private static final int OTHER = 4001;
    private static final int NOBODY = 65_534;
    private static final List<String> AS_OTHER =
            List.of("setpriv", "--reuid=" + OTHER, "--regid=" + OTHER, "--clear-groups");
    private static final PeerAttributes ALLOW = PeerAttributes.defaults();
    private static final AdapterOptions KNOWN_ONLY = AdapterOptions.defaults().withKnownUsersOnly(true);
    private static StagedPrograms programs;

    /** Accepts connections, answers lookups, and echoes datagrams. Argument: a user to allow. */
    static final class Service {
        public static void main(String[] args) {
            var any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            var adapter = InterfaceAdapter.open("shm");
            adapter.peers().put(PeerMatch.user(Integer.parseInt(args[0])), PeerAttributes.defaults());
            var zone = adapter.createProtectionZone();
            var completions = adapter.createCompletionDispatcher(16);
            var connections = adapter.createConnectionDispatcher(64);
            var requests = adapter.createRequestDispatcher(16);
            requests.attachCallback(request -> request.accept(zone.createEndpoint(completions, connections)));
            var datagrams = zone.createDatagramEndpoint(any.getAddress(), completions);
            var lookups = adapter.createServiceDispatcher(16);
            lookups.attachCallback(lookup -> lookup.reply(datagrams, new byte[0]));
            var memory = zone.allocate(8).buffer();
            for (int i = 0; i < 8; i++) {
                datagrams.postReceive(memory, 1);
            }
            System.out.println("Listening on port "
                    + adapter.listen(any, requests).address().getPort());
            System.out.println("Listening on port "
                    + adapter.listenForLookups(any, lookups).address().getPort());
            while (true) {
                var done = completions.take(Duration.ofMinutes(2));
                if (done.cookie() == 1) {
                    datagrams.postSend(memory, zone.createAddressHandle(done.source()), 2);
                }
            }
        }
    }

    /** Says how a connect ends. Argument: PORT. */
    static final class Caller {
        public static void main(String[] args) {
            try (var adapter =
                    InterfaceAdapter.open("shm", AdapterOptions.defaults().withKnownUsersOnly(true))) {
                System.out.println(connect(
                        adapter, new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]))));
            }
        }

        static Status connect(InterfaceAdapter adapter, InetSocketAddress address) {
            Duration patience = Duration.ofSeconds(90);
            var connections = adapter.createConnectionDispatcher(16);
            try (var zone = adapter.createProtectionZone()) {
                zone.createEndpoint(adapter.createCompletionDispatcher(16), connections)
                        .connect(address, ConnectOptions.defaults().withTimeout(patience));
                return connections.take(patience).status();
            }
        }
    }

    @BeforeAll
    static void stage(@TempDir Path folder) throws Exception {
        assumeTrue(Child.works(AS_OTHER), "It takes root and setpriv to run as another user.");
        programs = StagedPrograms.in(folder);
    }

    @Test
    void nobodyInAUserNamespaceAdmitsOnlyItself() throws Exception {
        var contained = new ArrayList<>(AS_OTHER);
        contained.addAll(List.of("unshare", "--map-user=" + NOBODY, "--map-group=" + NOBODY));
        assumeTrue(Child.works(contained), "Users may not make user namespaces here.");
        try (var service = start(contained, Service.class, NOBODY);
                var node = new Node("shm")) {
            InetSocketAddress address = StagedPrograms.awaitAddress(service);

            assertEquals(Status.USER_DENIED, Caller.connect(node.adapter, address));

            // SO_PEERPIDFD came with Linux 6.5.
            boolean canProve = !System.getProperty("os.version").matches("(5\\.|6\\.[0-4]\\.).*");
            try (var caller = start(AS_OTHER, Caller.class, address.getPort())) {
                assertEquals(List.of(canProve ? "SUCCESS" : "USER_DENIED"), caller.finish());
            }
        }
    }

    @Test
    void anotherUsersServiceIsUsedUnlessOnlyKnownUsersAre() throws Exception {
        try (var service = start(AS_OTHER, Service.class, 0);
                var open = new Node("shm");
                var strict = new Node("shm", KNOWN_ONLY)) {
            InetSocketAddress listener = StagedPrograms.awaitAddress(service);
            InetSocketAddress lookups = StagedPrograms.awaitAddress(service);

            assertEquals(Status.SUCCESS, Caller.connect(open.adapter, listener));
            DatagramAddress echo = lookUp(open, lookups);
            assertEcho(open, echo, true);

            assertEquals(Status.USER_DENIED, Caller.connect(strict.adapter, listener));
            assertEquals(
                    Status.USER_DENIED,
                    assertThrows(ItException.class, () -> lookUp(strict, lookups))
                            .status());
            assertEcho(strict, echo, false);

            strict.adapter.peers().put(PeerMatch.user(OTHER), ALLOW);
            assertEquals(Status.SUCCESS, Caller.connect(strict.adapter, listener));
            assertEcho(strict, lookUp(strict, lookups), true);

            open.adapter.peers().put(PeerMatch.user(OTHER), ALLOW.withAdmission(Admission.DENY));
            assertEcho(open, echo, false);
        }
    }

    private static DatagramAddress lookUp(Node node, InetSocketAddress service) {
        return node.adapter.lookup(service, new byte[0], Node.WAIT).address();
    }

    private static void assertEcho(Node node, DatagramAddress echo, boolean heard) {
        var completions = node.adapter.createCompletionDispatcher(4);
        var memory = node.zone.allocate(8).buffer();
        try (var endpoint = node.zone.createDatagramEndpoint(Node.LOOPBACK, completions)) {
            endpoint.postReceive(memory, 1);
            endpoint.postSend(memory, node.zone.createAddressHandle(echo), 2);
            completions.take(Node.WAIT).orThrow();
            if (heard) {
                completions.take(Node.WAIT).orThrow();
            } else {
                Deadline.await("the drop", () -> endpoint.statistics().count(Counter.DROPPED_DATAGRAMS) == 1);
                assertFalse(completions.await(Duration.ZERO));
            }
        }
    }

    private static Child start(List<String> wrapper, Class<?> main, int argument) throws IOException {
        ProcessBuilder command = programs.java(main, argument);
        command.command().addAll(0, wrapper);
        return new Child(command.directory(new File("/")));
    }
}
