package org.itapi.roce.wire;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** An IP address as InfiniBand names it: 128 bits, with IPv4 mapped into IPv6. */
public record Gid(long high, long low) {
    public static final Gid NONE = new Gid(0, 0);

    public static Gid of(InetAddress address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
        return bytes.capacity() == Integer.BYTES ? ofIpv4(bytes.getInt()) : at(bytes, 0);
    }

    public static Gid ofIpv4(int address) {
        return new Gid(0, 0xffffL << 32 | Integer.toUnsignedLong(address));
    }

    public static Gid at(ByteBuffer bytes, int offset) {
        return new Gid(bytes.getLong(offset), bytes.getLong(offset + Long.BYTES));
    }

    public void put(ByteBuffer bytes, int offset) {
        bytes.putLong(offset, high).putLong(offset + Long.BYTES, low);
    }

    public boolean isIpv4() {
        return high == 0 && low >>> 32 == 0xffff;
    }

    public InetAddress toAddress() {
        try {
            return InetAddress.getByAddress(
                    ByteBuffer.allocate(16).putLong(high).putLong(low).array());
        } catch (UnknownHostException e) {
            throw new AssertionError("16 bytes are an address", e);
        }
    }

    @Override
    public String toString() {
        return (isIpv4() ? "::ffff:" : "") + toAddress().getHostAddress();
    }
}
