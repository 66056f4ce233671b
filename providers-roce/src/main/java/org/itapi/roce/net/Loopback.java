package org.itapi.roce.net;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.util.concurrent.ThreadLocalRandom;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.wire.Gid;

/**
 * How any number of processes use 127.0.0.1, though only one can hold its port 4791. Each binds other addresses of
 * 127.0.0.0/8, which stand for 127.0.0.1 and are shown to the application as that:
 *
 * <ul>
 *   <li>a listener binds the address in 127.212.0.0/15 that its port gives, and a lookup service that in 127.214.0.0/15;
 *   <li>an adapter sends from an address of its own in 127.216.0.0/15.
 * </ul>
 */
public final class Loopback {
    public static final InetAddress ADDRESS = InetAddress.ofLiteral("127.0.0.1");

    /** Held along with 127.0.0.1, so that a process of ours that has that address can be told from another program. */
    static final InetAddress CLAIM = InetAddress.ofLiteral("127.218.0.1");

    private static final int CONNECTIONS = 212;
    private static final int LOOKUPS = 214;
    private static final int OWN = 216;

    private static final class System127 {
        /** Some systems give the loopback interface 127.0.0.1 alone. */
        static final boolean IS_WHOLE = probe();

        private static boolean probe() {
            try (DatagramChannel socket = Links.open(CLAIM)) {
                socket.bind(new InetSocketAddress(CLAIM, 0));
                return true;
            } catch (IOException | UnsupportedOperationException e) {
                return "Linux".equals(System.getProperty("os.name"));
            }
        }
    }

    private Loopback() {}

    /** Tells whether an address is 127.0.0.1, on a system where others can stand for it. */
    public static boolean hasStandIns(InetAddress address) {
        return address.equals(ADDRESS) && System127.IS_WHOLE;
    }

    /** Returns the address of a service's listener. */
    public static InetAddress standIn(long space, int port) {
        return address(space == IpHeader.LOOKUPS ? LOOKUPS : CONNECTIONS, port);
    }

    /** Returns an address as the application knows it. */
    public static InetAddress shown(InetAddress address) {
        int block = isIpv4(address) ? address.getAddress()[1] & 0xfe : 0;
        return block >= CONNECTIONS && block <= OWN ? ADDRESS : address;
    }

    static InetAddress drawOwn() {
        return address(OWN, ThreadLocalRandom.current().nextInt(1, 0xffff));
    }

    static boolean isIpv4(InetAddress address) {
        return address instanceof Inet4Address && address.isLoopbackAddress();
    }

    /** The last byte takes seven bits, because the JDK binds no loopback address that ends in 255. */
    private static InetAddress address(int block, int host) {
        return Gid.ofIpv4(127 << 24 | block << 16 | host >> 7 << 8 | (host & 0x7f))
                .toAddress();
    }
}
