package org.itapi.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.testsuite.transport.socket.SocketEchoTest;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Fails when Netty's suite has a socket test that {@link NettySuiteTest} does not run, and that is not listed here. */
@Tag("slow")
class SuiteCoverageTest {
    private static final Set<String> LEFT_OUT = Set.of(
            // Its clients are java.net sockets. ChannelTest has a test of the backlog.
            "ServerSocketSuspendTest",
            // Its peer is a java.net socket. Its superclass, which has the tests, runs with an RDMA socket.
            "SocketShutdownOutputByPeerTest",
            // It skips itself on BoringSSL, the TLS library that Netty ships, which cannot renegotiate.
            "SocketSslClientRenegotiateTest",
            // It names NIO's channels, and has no factory to override.
            "SocketSslLargeCertificateTest");

    @Test
    void everySocketTestRunsOrIsListed() throws Exception {
        String prefix = SocketEchoTest.class.getPackageName() + ".";
        var missing = new TreeSet<String>();
        Path path = Path.of(SocketEchoTest.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        try (var jar = new JarFile(path.toFile())) {
            for (ZipEntry entry : jar.stream().toList()) {
                String name = entry.getName().replace('/', '.');
                if (name.startsWith(prefix) && name.endsWith("Test.class") && !name.contains("Datagram")) {
                    Class<?> test = Class.forName(
                            name.replace(".class", ""), false, getClass().getClassLoader());
                    if (Arrays.stream(NettySuiteTest.class.getDeclaredClasses()).noneMatch(test::isAssignableFrom)) {
                        missing.add(test.getSimpleName());
                    }
                }
            }
        }
        assertEquals(new TreeSet<>(LEFT_OUT), missing);
    }
}
