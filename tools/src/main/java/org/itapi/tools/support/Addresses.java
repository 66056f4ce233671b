package org.itapi.tools.support;

import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Comparator;
import java.util.List;
import org.itapi.AdapterInfo;
import org.itapi.Port;
import org.jspecify.annotations.Nullable;

/** Reads and writes addresses as the command line has them. */
public final class Addresses {
    private Addresses() {}

    /** Resolves a name or a literal. No host at all means loopback. */
    public static InetAddress resolve(@Nullable String host) {
        try {
            return host == null ? InetAddress.getLoopbackAddress() : lookUp(host.strip());
        } catch (UnknownHostException e) {
            throw new CommandFailure("Cannot resolve '%s'. Give a host name or an IP address.".formatted(host), e);
        }
    }

    /** Tells whether a text has the form {@code HOST:PORT} or {@code [IPV6]:PORT}. */
    public static boolean isHostAndPort(String text) {
        return text.matches("([^:\\[\\]]+|\\[[^\\]]+\\]):[1-9][0-9]{0,4}") && port(text) <= 0xFFFF;
    }

    /** Resolves a text that {@link #isHostAndPort} accepts. */
    public static InetSocketAddress parse(String text) {
        return new InetSocketAddress(resolve(text.substring(0, text.lastIndexOf(':'))), port(text));
    }

    /** Returns what {@link #parse} reads. */
    public static String format(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    /** Returns loopback, or, for a device that does not have it, the device's own first address. */
    public static InetAddress local(AdapterInfo adapter) {
        List<InetAddress> addresses = adapter.ports().stream()
                .filter(Port::isUp)
                .flatMap(port -> port.addresses().stream())
                .sorted(Comparator.comparing(address -> address instanceof Inet6Address))
                .toList();
        return addresses.isEmpty() || addresses.stream().anyMatch(InetAddress::isLoopbackAddress)
                ? InetAddress.getLoopbackAddress()
                : addresses.getFirst();
    }

    /** Takes the octal and hexadecimal forms of getaddrinfo(3) too, which Java reads as decimal or refuses. */
    private static InetAddress lookUp(String host) throws UnknownHostException {
        try {
            return Inet4Address.ofPosixLiteral(host);
        } catch (IllegalArgumentException notIpv4) {
            return InetAddress.getByName(host);
        }
    }

    private static int port(String text) {
        return Integer.parseInt(text.substring(text.lastIndexOf(':') + 1));
    }
}
