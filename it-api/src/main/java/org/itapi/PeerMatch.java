package org.itapi;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Which peers an entry of a {@link PeerTable} is for. Immutable.
 *
 * <p>Manual: {@code it_peer_table(3)}.
 */
public final class PeerMatch {
    private static final PeerMatch ANY = new PeerMatch(null, 0, OptionalInt.empty(), null);

    private final @Nullable InetAddress network;
    private final int prefixLength;
    private final OptionalInt user;
    private final @Nullable String name;

    private PeerMatch(@Nullable InetAddress network, int prefixLength, OptionalInt user, @Nullable String name) {
        this.name = name;
        this.network = network;
        this.prefixLength = prefixLength;
        this.user = user;
    }

    /** Matches every peer that no other entry does. */
    public static PeerMatch any() {
        return ANY;
    }

    /** Matches one address. */
    public static PeerMatch address(InetAddress address) {
        return prefix(address, address.getAddress().length * 8);
    }

    /** Matches addresses of the same family that share the first {@code bits} bits. */
    public static PeerMatch prefix(InetAddress address, int bits) {
        Arguments.between("The prefix length", bits, 0, address.getAddress().length * 8);
        return new PeerMatch(mask(address, bits), bits, OptionalInt.empty(), null);
    }

    /** Matches a numeric user ID. Needs {@link Capability#PEER_USERS}. */
    public static PeerMatch user(int id) {
        return new PeerMatch(null, 0, OptionalInt.of(id), null);
    }

    /**
     * Matches a subject alternative name in a verified certificate: {@code DNS:host}, {@code IP:address} or {@code
     * URI:uri}. The type may be left out. A {@code *} stands only for itself. Needs {@link Capability#TLS}.
     */
    public static PeerMatch name(String name) {
        return new PeerMatch(null, 0, OptionalInt.empty(), PeerNames.normalize(name));
    }

    /** Returns the name of a name entry, spelled as in {@link PeerIdentity#names}. */
    public Optional<String> certifiedName() {
        return Optional.ofNullable(name);
    }

    /** Returns the network of a prefix entry. */
    public Optional<InetAddress> network() {
        return Optional.ofNullable(network);
    }

    /** Returns the length of the prefix in bits, or 0. */
    public int prefixLength() {
        return prefixLength;
    }

    /** Returns the user of a user entry. */
    public OptionalInt userId() {
        return user;
    }

    /** Tells whether this is a prefix entry that covers an address. */
    public boolean covers(InetAddress address) {
        return network != null && network.equals(mask(address, prefixLength));
    }

    private static InetAddress mask(InetAddress address, int bits) {
        byte[] bytes = address.getAddress();
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] &= (byte) (0xff00 >> Math.clamp(bits - 8L * i, 0, 8));
        }
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new AssertionError(e); // The length came from an address.
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PeerMatch that
                && Objects.equals(network, that.network)
                && prefixLength == that.prefixLength
                && user.equals(that.user)
                && Objects.equals(name, that.name);
    }

    @Override
    public int hashCode() {
        return Objects.hash(network, prefixLength, user, name);
    }

    @Override
    public String toString() {
        if (name != null) {
            return name;
        }
        if (network != null) {
            return network.getHostAddress() + "/" + prefixLength;
        }
        return user.isPresent() ? "user " + Integer.toUnsignedString(user.getAsInt()) : "any peer";
    }
}
