package org.itapi.shm;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.itapi.Status;
import org.itapi.kit.Fault;

/** The messages on the socket: a type byte and then big-endian fields. Parsing trusts nothing. */
final class ControlMessages {
    /** The version of these messages, of the {@link Channel} and of the {@link KeyPage}. Peers must have the same. */
    static final int VERSION = 1;

    static final int LONGEST = 512;
    static final int PRIVATE_DATA = 256;
    static final byte BELL = 0;

    private static final byte HELLO = 1;
    private static final byte ACCEPT = 2;
    private static final byte REJECT = 3;
    private static final byte CONFIRM = 4;
    private static final byte KEYS = 5;
    private static final byte OFFER = 6;
    private static final byte MAPPED = 7;
    private static final byte DROP = 8;
    private static final byte REFUSE = 9;

    sealed interface Message {}

    /** A connection request. The channel's descriptor comes with it. */
    record Hello(
            boolean threeWay,
            boolean negotiate,
            int inbound,
            int outbound,
            int accessKey,
            InetSocketAddress source,
            InetAddress destination,
            ByteBuffer data)
            implements Message {}

    record Accept(int inbound, int outbound, ByteBuffer data) implements Message {}

    record Reject(ByteBuffer data) implements Message {}

    /** The listener is on another address, or speaks this other version. This message is the same in every version. */
    record Refuse(int version) implements Message {}

    record Confirm() implements Message {}

    /** The key table's descriptor, with what entries must match and the {@link DirectAccess} operations that are allowed. */
    record Keys(long zone, long pair, int operations) implements Message {}

    /** An allocation's descriptor. */
    record Offer(long allocation) implements Message {}

    record Mapped(long allocation) implements Message {}

    record Drop(long allocation) implements Message {}

    /** A hello of another version, of which nothing more can be read. */
    record Foreign(int version) implements Message {}

    private ControlMessages() {}

    static byte[] encode(Message message) {
        ByteBuffer out = ByteBuffer.allocate(LONGEST);
        switch (message) {
            case Hello hello -> {
                out.put(HELLO).putInt(VERSION).put((byte) ((hello.threeWay ? 1 : 0) | (hello.negotiate ? 2 : 0)));
                out.putShort((short) hello.inbound)
                        .putShort((short) hello.outbound)
                        .putInt(hello.accessKey);
                put(out, hello.source.getAddress()).putShort((short) hello.source.getPort());
                put(out, hello.destination).put(hello.data.duplicate());
            }
            case Accept accept ->
                out.put(ACCEPT)
                        .putShort((short) accept.inbound)
                        .putShort((short) accept.outbound)
                        .put(accept.data.duplicate());
            case Reject reject -> out.put(REJECT).put(reject.data.duplicate());
            case Refuse refuse -> out.put(REFUSE).putInt(refuse.version);
            case Confirm _ -> out.put(CONFIRM);
            case Keys keys ->
                out.put(KEYS).putLong(keys.zone).putLong(keys.pair).putInt(keys.operations);
            case Offer offer -> out.put(OFFER).putLong(offer.allocation);
            case Mapped mapped -> out.put(MAPPED).putLong(mapped.allocation);
            case Drop drop -> out.put(DROP).putLong(drop.allocation);
            case Foreign foreign -> out.put(HELLO).putInt(foreign.version);
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Parses a message, or throws a {@link Fault}. */
    static Message decode(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            byte type = in.get();
            return switch (type) {
                case HELLO -> hello(in);
                case ACCEPT -> new Accept(in.getChar(), in.getChar(), data(in));
                case REJECT -> new Reject(data(in));
                case REFUSE -> new Refuse(in.getInt());
                case CONFIRM -> new Confirm();
                case KEYS -> new Keys(in.getLong(), in.getLong(), in.getInt());
                case OFFER -> new Offer(in.getLong());
                case MAPPED -> new Mapped(in.getLong());
                case DROP -> new Drop(in.getLong());
                default -> throw violation("a message of unknown type " + type);
            };
        } catch (BufferUnderflowException | UnknownHostException e) {
            throw violation("a malformed message of " + bytes.length + " bytes");
        }
    }

    static byte[] bytes(ByteBuffer data) {
        byte[] bytes = new byte[data.remaining()];
        data.duplicate().get(bytes);
        return bytes;
    }

    static Fault violation(String what) {
        return new Fault(
                Status.PROTOCOL_ERROR,
                "The peer sent " + what
                        + ". Check that it is an itapi shm adapter, and that nothing else writes its memory.");
    }

    private static Message hello(ByteBuffer in) throws UnknownHostException {
        int version = in.getInt();
        if (version != VERSION) {
            return new Foreign(version);
        }
        byte flags = in.get();
        return new Hello(
                (flags & 1) != 0,
                (flags & 2) != 0,
                in.getChar(),
                in.getChar(),
                in.getInt(),
                new InetSocketAddress(address(in), in.getChar()),
                address(in),
                data(in));
    }

    private static ByteBuffer put(ByteBuffer out, InetAddress address) {
        byte[] bytes = address.getAddress();
        return out.put((byte) bytes.length).put(bytes);
    }

    private static InetAddress address(ByteBuffer in) throws UnknownHostException {
        byte[] bytes = new byte[Byte.toUnsignedInt(in.get())];
        in.get(bytes);
        return InetAddress.getByAddress(bytes);
    }

    private static ByteBuffer data(ByteBuffer in) {
        if (in.remaining() > PRIVATE_DATA) {
            throw violation(in.remaining() + " bytes of private data");
        }
        return in.slice();
    }
}
