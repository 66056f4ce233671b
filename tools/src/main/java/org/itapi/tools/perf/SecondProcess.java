package org.itapi.tools.perf;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import org.itapi.tools.Main;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.ChildJvm;

/** A perf server in a child process, on a free port of this host. */
final class SecondProcess implements AutoCloseable {
    /** The hidden option that makes {@code perf} this child. */
    static final String OPTION = "--second-process";

    private final ChildJvm child;

    SecondProcess(List<String> options) {
        child = ChildJvm.start(
                Main.class,
                Stream.concat(Stream.of("perf", OPTION), options.stream()).toList());
    }

    /** Waits until the server listens. Call it once. */
    InetSocketAddress awaitAddress() {
        InetSocketAddress address = Addresses.parse(child.awaitAnnouncement());
        child.forwardOutput();
        // By its name, loopback suits a certificate for either that or the address.
        return address.getAddress().equals(InetAddress.getLoopbackAddress())
                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), address.getPort())
                : address;
    }

    @Override
    public void close() {
        child.close();
    }
}
