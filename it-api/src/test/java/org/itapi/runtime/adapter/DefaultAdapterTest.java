package org.itapi.runtime.adapter;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.util.List;
import java.util.stream.Stream;
import org.itapi.AdapterInfo;
import org.itapi.Port;
import org.itapi.Transport;
import org.junit.jupiter.api.Test;

/** Which adapters may be the default. */
class DefaultAdapterTest {
    private record Socket(int number, String name, boolean isUp, List<InetAddress> addresses) implements Port {}

    private record Info(String name, Transport transport, boolean isAvailable, List<Port> ports)
            implements AdapterInfo {}

    private static boolean qualifies(Transport transport, boolean up, String... addresses) {
        var port = new Socket(
                1, "port", up, Stream.of(addresses).map(InetAddress::ofLiteral).toList());
        return Providers.canConnect(new Info("adapter", transport, true, List.of(port)));
    }

    @Test
    void aCardNeedsAPortThatIsUpWithMoreThanALinkLocalAddress() {
        assertFalse(qualifies(Transport.INFINIBAND, true));
        assertFalse(qualifies(Transport.INFINIBAND, true, "fe80::1"));
        assertFalse(qualifies(Transport.IWARP, false, "192.0.2.1"));
        assertTrue(qualifies(Transport.INFINIBAND, true, "fe80::1", "192.0.2.1"));
    }

    @Test
    void anotherTransportMayDoWithoutAddresses() {
        assertTrue(qualifies(Transport.OTHER, true));
    }
}
