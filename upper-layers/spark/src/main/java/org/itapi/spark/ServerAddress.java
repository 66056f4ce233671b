package org.itapi.spark;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.UUID;

/**
 * Where an executor serves its blocks. A connect must show the identity, because a dead executor's port may pass to
 * another application, whose blocks have the same names.
 */
record ServerAddress(InetSocketAddress socket, UUID identity) {
    private static final byte PROTOCOL_VERSION = 1;

    /** Reads what {@link #toText} wrote. */
    static ServerAddress parse(String text) {
        String[] parts = text.split(" ", 3);
        return new ServerAddress(
                new InetSocketAddress(InetAddress.ofLiteral(parts[0]), Integer.parseInt(parts[1])),
                UUID.fromString(parts[2]));
    }

    String toText() {
        // An IPv6 address's scope names an interface of this host, and means nothing on another.
        return socket.getAddress().getHostAddress().replaceFirst("%.*", "") + " " + socket.getPort() + " " + identity;
    }

    /** Returns the private data of a connect. */
    byte[] greeting() {
        return ByteBuffer.allocate(1 + 2 * Long.BYTES)
                .put(PROTOCOL_VERSION)
                .putLong(identity.getMostSignificantBits())
                .putLong(identity.getLeastSignificantBits())
                .array();
    }

    boolean isGreeting(byte[] privateData) {
        byte[] expected = greeting();
        // InfiniBand pads private data.
        return MessageDigest.isEqual(expected, Arrays.copyOf(privateData, expected.length));
    }
}
