package org.itapi.it.place;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.Counter;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A process of a really different user connects on {@code shm}. */
@EnabledOnOs(OS.LINUX)
class OtherUserTest {
    private static final int NOBODY = 65_534;
    private static final String SETPRIV = "/usr/bin/setpriv";
    private static final long WRITTEN = 0x0102030405060708L;
    private static StagedPrograms programs;

    /** Writes, reads back, and says how that went and whether any of it was direct. Argument: PORT. */
    static final class Visitor {
        public static void main(String[] args) {
            Duration patience = Duration.ofSeconds(90);
            try (var adapter = InterfaceAdapter.open("shm")) {
                // This side maps only what a trusted user offers, so the outcome is up to the listener's table.
                adapter.peers().put(PeerMatch.user(0), PeerAttributes.defaults().withAdmission(Admission.TRUST));
                var zone = adapter.createProtectionZone();
                var completions = adapter.createCompletionDispatcher(16);
                var connections = adapter.createConnectionDispatcher(16);
                var memory = zone.allocate(8);
                var endpoint = zone.createEndpoint(completions, connections);
                endpoint.connect(
                        new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), Integer.parseInt(args[0])),
                        ConnectOptions.defaults().withTimeout(patience));
                var remote = RemoteBuffer.fromBytes(
                        connections.take(patience).orThrow().privateData());
                memory.segment().set(ValueLayout.JAVA_LONG, 0, WRITTEN);
                for (int i = 0; i < 100; i++) {
                    endpoint.postWrite(memory.slice(0, 8), remote, 1, PostFlags.UNSIGNALLED);
                    endpoint.postRead(memory.slice(0, 8), remote, 2);
                    completions.take(patience).orThrow();
                }
                System.out.println(endpoint.statistics().count(Counter.DIRECT_OPERATIONS) > 0 ? "direct" : "checked");
            } catch (ItException e) {
                System.out.println(e.status());
            }
        }
    }

    @BeforeAll
    static void stage(@TempDir Path folder) throws Exception {
        assumeTrue(Files.getAttribute(folder, "unix:uid").equals(0), "Only root can start a process as another user.");
        assumeTrue(Files.isExecutable(Path.of(SETPRIV)), "setpriv, from util-linux, is not installed.");
        programs = StagedPrograms.in(folder);
    }

    @ParameterizedTest(name = "user {0}, address {1}, any user {2}: {3}")
    @CsvSource({
        ",      ,      false, USER_DENIED",
        "DENY,  ALLOW, true,  USER_DENIED",
        "ALLOW, ,      false, checked",
        ",      TRUST, true,  checked",
        "TRUST, ,      false, direct"
    })
    void theTableDecides(Admission ofUser, Admission ofAddress, boolean anyUser, String outcome) throws Exception {
        try (var adapter = InterfaceAdapter.open("shm")) {
            if (ofUser != null) {
                adapter.peers()
                        .put(PeerMatch.user(NOBODY), PeerAttributes.defaults().withAdmission(ofUser));
            }
            if (ofAddress != null) {
                adapter.peers()
                        .put(
                                PeerMatch.address(Node.LOOPBACK),
                                PeerAttributes.defaults().withAdmission(ofAddress));
            }
            var zone = adapter.createProtectionZone();
            var memory = zone.allocate(8, Access.REMOTE_READ, Access.REMOTE_WRITE);
            var completions = adapter.createCompletionDispatcher(16);
            var connections = adapter.createConnectionDispatcher(16);
            var requests = adapter.createRequestDispatcher(16);
            var usersSeen = new CopyOnWriteArrayList<Integer>();
            requests.attachCallback(request -> {
                usersSeen.add(request.info().peerUser().orElseThrow());
                request.accept(
                        zone.createEndpoint(completions, connections),
                        memory.remoteBuffer().toBytes());
            });
            var listener = adapter.listen(
                    new InetSocketAddress(Node.LOOPBACK, 0),
                    requests,
                    ListenOptions.defaults().withAnyUser(anyUser));

            ProcessBuilder command =
                    programs.java(Visitor.class, listener.address().getPort());
            command.command().addAll(0, List.of(SETPRIV, "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
            try (var visitor = new Child(command.directory(new File("/")))) {
                assertEquals(List.of(outcome), visitor.finish());
            }

            boolean denied = outcome.equals("USER_DENIED");
            assertEquals(denied ? List.of() : List.of(NOBODY), usersSeen);
            assertEquals(denied ? 1 : 0, adapter.statistics().count(Counter.DENIED_PEERS));
            assertEquals(denied ? 0 : WRITTEN, memory.segment().get(ValueLayout.JAVA_LONG, 0));
        }
    }
}
