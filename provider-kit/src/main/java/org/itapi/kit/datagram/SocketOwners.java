package org.itapi.kit.datagram;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.itapi.runtime.jvm.KernelFiles;

/** Asks Linux whose UDP socket has a local address. It reads the list of all of them, so keep the answer. */
final class SocketOwners {
    private static final List<Path> TABLES = List.of(Path.of("/proc/net/udp"), Path.of("/proc/net/udp6"));
    private static final int LOCAL_ADDRESS = 1;
    private static final int USER = 7;

    private SocketOwners() {}

    /** Returns the user of every socket that could have sent from an address: none if it has closed. */
    static Set<Integer> of(InetSocketAddress sender) {
        Set<Integer> users = read(sender);
        // The list comes in pieces, and may skip a socket if another closes in between.
        return users.isEmpty() ? read(sender) : users;
    }

    private static Set<Integer> read(InetSocketAddress sender) {
        var users = new HashSet<Integer>();
        TABLES.forEach(table -> users.addAll(in(KernelFiles.lines(table), sender)));
        return users;
    }

    private static Set<Integer> in(List<String> table, InetSocketAddress sender) {
        String port = ":" + HexFormat.of().withUpperCase().toHexDigits((short) sender.getPort());
        var users = new HashSet<Integer>();
        for (String line : table) {
            List<String> words = line.contains(port) ? KernelFiles.words(line) : List.of();
            if (words.size() > USER && words.get(LOCAL_ADDRESS).endsWith(port)) {
                InetAddress bound = address(words.get(LOCAL_ADDRESS).replace(port, ""));
                // A socket that is bound to a group sends from an address of the host, as the wildcard does.
                if (bound.isAnyLocalAddress() || bound.isMulticastAddress() || bound.equals(sender.getAddress())) {
                    users.add(Integer.parseUnsignedInt(words.get(USER)));
                }
            }
        }
        return users;
    }

    /** The kernel prints each four bytes as a number in the host's order. */
    private static InetAddress address(String hex) {
        ByteBuffer bytes = ByteBuffer.allocate(hex.length() / 2).order(ByteOrder.nativeOrder());
        for (int at = 0; at < hex.length(); at += 8) {
            bytes.putInt(HexFormat.fromHexDigits(hex, at, at + 8));
        }
        try {
            return InetAddress.getByAddress(bytes.array());
        } catch (UnknownHostException e) {
            throw new IllegalStateException("The kernel lists a socket at " + hex, e);
        }
    }
}
