package org.itapi.roce.wire;

import java.nio.ByteBuffer;

/**
 * The invariant CRC that ends each packet. It covers the IP and UDP headers, which a socket does not show, so they are
 * rebuilt. Their one unknown is IPv4's identification. Linux sends 0 from an unconnected socket that forbids fragments.
 * For a peer that sends another, the check solves for it, which leaves 16 bits of the 32 to detect damage.
 *
 * <p>Linux 6.12's rxe runs the CRC over a flush's transport headers twice. Both forms are taken.
 */
public final class Icrc {
    /** What {@link #check} returns for a packet that fails. */
    public static final int WRONG = -1;

    private static final int POLYNOMIAL = 0xedb88320;
    private static final int ONE = 0x80000000;
    /** The bytes from the identification to the end of the UDP header. */
    private static final int AFTER_ID = 24;

    /** By multiplying with entry n, the CRC register runs backwards over n zero bytes. */
    private static final int[] REWIND = new int[AFTER_ID + Packet.LONGEST];

    static {
        int factor = ONE;
        for (int count = 0; count < REWIND.length; count++) {
            REWIND[count] = factor;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                factor = factor < 0 ? (factor ^ POLYNOMIAL) << 1 | 1 : factor << 1;
            }
        }
    }

    private Icrc() {}

    /** Appends the CRC to a packet that will leave with identification 0. */
    public static void seal(Packet packet, Gid source, int sourcePort, Gid destination) {
        compute(packet, source, sourcePort, destination);
        int value = packet.hasRxeIcrc ? repeatHeaders(packet) : (int) packet.crc.getValue();
        packet.bytes.putInt(Packet.START + packet.length, Integer.reverseBytes(value));
    }

    /** Checks a parsed packet, and returns the IPv4 identification that it was sent with, or {@link #WRONG}. */
    public static int check(Packet packet, Gid source, int sourcePort, Gid destination) {
        int received = Integer.reverseBytes(packet.bytes.getInt(Packet.START + packet.length));
        compute(packet, source, sourcePort, destination);
        int id = identification(received ^ (int) packet.crc.getValue(), packet.length, source);
        return id == WRONG && packet.opcode() == Opcode.FLUSH && packet.payloadLength() == 0
                ? identification(received ^ repeatHeaders(packet), 2 * packet.length, source)
                : id;
    }

    private static int identification(int difference, int length, Gid source) {
        if (difference == 0) {
            return 0;
        }
        // Low byte first: the identification, and then how the flags and the fragment offset differ from ours.
        int fields = multiply(difference, REWIND[AFTER_ID + length]);
        return source.isIpv4() && fields >>> 16 == 0 ? Integer.reverseBytes(fields) >>> 16 : WRONG;
    }

    /** The fields that a router may change count as all ones. */
    private static void compute(Packet packet, Gid source, int sourcePort, Gid destination) {
        ByteBuffer bytes = packet.bytes;
        int udpLength = 8 + packet.length + Packet.ICRC;
        int udp = Packet.START - 8;
        int ip = udp - (source.isIpv4() ? 20 : 40);
        if (source.isIpv4()) {
            bytes.putInt(ip, 0x45ff_0000 | (20 + udpLength))
                    .putLong(ip + 4, 0x0000_4000_ff11_ffffL)
                    .putInt(ip + 12, (int) source.low())
                    .putInt(ip + 16, (int) destination.low());
        } else {
            bytes.putInt(ip, 0x6fff_ffff).putInt(ip + 4, udpLength << 16 | 0x11ff);
            source.put(bytes, ip + 8);
            destination.put(bytes, ip + 24);
        }
        byte variant = bytes.get(Packet.VARIANT);
        bytes.putLong(ip - 8, -1)
                .putInt(udp, sourcePort << 16 | Packet.UDP_PORT)
                .putInt(udp + 4, udpLength << 16 | 0xffff)
                .put(Packet.VARIANT, (byte) -1);
        packet.crc.reset();
        packet.crc.update(packet.window.limit(Packet.START + packet.length).position(ip - 8));
        bytes.put(Packet.VARIANT, variant);
    }

    private static int repeatHeaders(Packet packet) {
        packet.crc.update(packet.window.position(Packet.START));
        return (int) packet.crc.getValue();
    }

    /** Multiplies two polynomials modulo the CRC's, in its reflected form. */
    private static int multiply(int left, int right) {
        int product = 0;
        int shifted = right;
        for (int rest = left; rest != 0; rest <<= 1) {
            product ^= shifted & (rest >> 31);
            shifted = shifted >>> 1 ^ (POLYNOMIAL & -(shifted & 1));
        }
        return product;
    }
}
