package org.itapi.runtime.handle;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.regex.Pattern;
import org.itapi.Failure;
import org.jspecify.annotations.Nullable;

/** How addresses and causes appear in logs, recordings and the status. */
public final class Shown {
    /** A peer's account of a failure may be cut anywhere, and worded in any way. */
    private static final Pattern KEY = Pattern.compile("(?i)\\b([lr]?key|stag)\\W{1,3}0x\\p{XDigit}+");

    private Shown() {}

    /** Returns {@code 10.0.0.1:7} or {@code [0:0:0:0:0:0:0:1]:7} without a look-up, or nothing for null. */
    public static String address(@Nullable InetSocketAddress address) {
        if (address == null) {
            return "";
        }
        String host = address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    /** Returns a failure's message without the key that it may name, since a key is access to memory. */
    public static String message(Failure failure) {
        return KEY.matcher(failure.message()).replaceAll("$1 (hidden)");
    }
}
