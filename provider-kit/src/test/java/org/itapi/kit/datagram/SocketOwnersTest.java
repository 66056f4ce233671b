package org.itapi.kit.datagram;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.channels.DatagramChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@EnabledOnOs(value = OS.LINUX, disabledReason = "It reads Linux's list of sockets")
class SocketOwnersTest {
    @ParameterizedTest(name = "bound to {0}, heard from {1}: {2}")
    @CsvSource({
        "127.0.0.1, 127.0.0.1, true",
        "0.0.0.0, 127.0.0.1, true",
        "::1, ::1, true",
        "127.0.0.1, 127.0.0.77, false"
    })
    void aSocketHasItsUserWhereItCouldHaveSentFrom(String bound, String source, boolean found, @TempDir Path own)
            throws IOException {
        InetAddress local = InetAddress.ofLiteral(bound);
        assumeTrue(
                local.isAnyLocalAddress() || NetworkInterface.getByInetAddress(local) != null, "no such address here");
        try (var socket = DatagramChannel.open().bind(new InetSocketAddress(local, 0))) {
            var sender = new InetSocketAddress(
                    InetAddress.ofLiteral(source), socket.socket().getLocalPort());

            assertEquals(found ? Set.of(Files.getAttribute(own, "unix:uid")) : Set.of(), SocketOwners.of(sender));
        }
    }
}
