package org.itapi;

import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Where a datagram endpoint is, in its provider's own form. Immutable. Send its bytes to a peer on the same provider.
 *
 * <p>Manual: {@code it_address_handle_create(3)}.
 */
public final class DatagramAddress {
    private final byte[] bytes;

    private DatagramAddress(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Wraps what {@link #toBytes()} gave. The provider checks it when an address handle is made. */
    public static DatagramAddress fromBytes(byte[] bytes) {
        Arguments.between("The length of a datagram address", bytes.length, 1, 255);
        return new DatagramAddress(bytes.clone());
    }

    /** Returns the bytes to send to a peer. */
    public byte[] toBytes() {
        return bytes.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DatagramAddress that && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return "DatagramAddress[" + HexFormat.of().formatHex(bytes) + "]";
    }
}
