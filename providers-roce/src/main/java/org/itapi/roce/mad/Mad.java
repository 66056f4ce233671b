package org.itapi.roce.mad;

import java.nio.ByteBuffer;
import org.itapi.roce.mad.Message.Disconnect;
import org.itapi.roce.mad.Message.Disconnected;
import org.itapi.roce.mad.Message.End;
import org.itapi.roce.mad.Message.Inquiry;
import org.itapi.roce.mad.Message.LoadPath;
import org.itapi.roce.mad.Message.Lookup;
import org.itapi.roce.mad.Message.LookupAnswer;
import org.itapi.roce.mad.Message.PathRecord;
import org.itapi.roce.mad.Message.PathRefused;
import org.itapi.roce.mad.Message.Ready;
import org.itapi.roce.mad.Message.Receipt;
import org.itapi.roce.mad.Message.Rejection;
import org.itapi.roce.mad.Message.Reply;
import org.itapi.roce.mad.Message.Request;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Partition;
import org.jspecify.annotations.Nullable;

/** A management datagram of the connection manager: 256 bytes, from queue pair 1 to queue pair 1. An answer repeats the transaction. */
public record Mad(long transaction, Message message) {
    public static final int REQUEST_DATA = 92;
    public static final int REPLY_DATA = 196;
    public static final int REJECTION_DATA = 148;
    public static final int LOOKUP_ANSWER_DATA = 136;

    private static final int LENGTH = 256;
    private static final int HEADER = 24;
    private static final int BODY = LENGTH - HEADER;
    private static final int QUEUE_KEY = 0x8001_0000;
    /** Base version 1, the class of communication management, class version 2, and the method. */
    private static final int SEND = 0x0107_0203;

    private static final int GET = 0x0107_0201;
    private static final int GET_RESPONSE = 0x0107_0281;

    private static final int PORT_INFO = 0x01;
    private static final int REQ = 0x10;
    private static final int MRA = 0x11;
    private static final int REJ = 0x12;
    private static final int REP = 0x13;
    private static final int RTU = 0x14;
    private static final int DREQ = 0x15;
    private static final int DREP = 0x16;
    private static final int SIDR_REQ = 0x17;
    private static final int SIDR_REP = 0x18;
    private static final int LAP = 0x19;
    private static final int APR = 0x1a;

    // What the peer is told about repeats: 4.3 s for an answer and 15 tries, as Linux asks; and 69 s more after a
    // receipt.
    private static final int ANSWER_TIMEOUT = 20;
    private static final int REPEATS = 15;
    private static final int RECEIPT_TIMEOUT = 24;
    /** An ACK may wait for the poller's next turn: up to 8 ms. */
    private static final int ACK_DELAY = 11;
    /** The peer repeats a message that found no receive for ever. This side ends the wait. */
    private static final int NOT_READY_RETRIES = 7;

    /** Returns the ID at this side that a packet for queue pair 1 names, or 0 if it names none. It allocates nothing. */
    public static int receiverOf(Packet packet) {
        if (packet.payloadLength() != LENGTH) {
            return 0;
        }
        return switch (packet.payloadInt(16) >>> 16) {
            case MRA, REJ, REP, RTU, DREQ, DREP, LAP, APR -> packet.payloadInt(HEADER + 4);
            case SIDR_REP -> packet.payloadInt(HEADER);
            default -> 0;
        };
    }

    /** Returns the message in a packet, or null if it holds none. */
    public static @Nullable Mad parse(Packet packet) {
        if (packet.opcode() != Opcode.DATAGRAM
                || packet.queuePair() != Packet.MANAGEMENT_QP
                || packet.queueKey() != QUEUE_KEY
                || !Partition.isValid(packet.partition())
                || packet.payloadLength() != LENGTH) {
            return null;
        }
        ByteBuffer bytes = ByteBuffer.wrap(packet.payload());
        int attribute = bytes.getChar(16);
        Message message = switch (bytes.getInt(0)) {
            case SEND -> read(attribute, bytes.slice(HEADER, BODY));
            case GET, GET_RESPONSE -> attribute == PORT_INFO ? new Inquiry() : null;
            default -> null;
        };
        return message == null ? null : new Mad(bytes.getLong(8), message);
    }

    /** Builds the packet. It is in the default partition, which every port has. */
    public Packet writeTo(Packet packet) {
        ByteBuffer bytes = ByteBuffer.allocate(LENGTH);
        int attribute = write(bytes.slice(HEADER, BODY));
        bytes.putInt(0, attribute == PORT_INFO ? GET : SEND)
                .putLong(8, transaction)
                .putShort(16, (short) attribute);
        return packet.start(Opcode.DATAGRAM, Partition.DEFAULT, Packet.MANAGEMENT_QP, 0, true)
                .withDatagram(QUEUE_KEY, Packet.MANAGEMENT_QP)
                .withPayload(bytes.array());
    }

    private static @Nullable Message read(int attribute, ByteBuffer body) {
        int sender = body.getInt(0);
        int receiver = body.getInt(4);
        return switch (attribute) {
            case REQ -> readRequest(body);
            case MRA -> new Receipt(sender, receiver, octet(body, 8) >> 6 == 1);
            case REJ ->
                new Rejection(
                        sender, receiver, octet(body, 8) >> 6 == 1, body.getChar(10), body.getLong(12), rest(body, 84));
            case REP ->
                new Reply(
                        sender,
                        receiver,
                        new End(
                                body.getLong(28),
                                body.getInt(12) >>> 8,
                                body.getInt(20) >>> 8,
                                octet(body, 24),
                                octet(body, 25),
                                (octet(body, 27) & 0x10) != 0),
                        (octet(body, 26) & 0x06) == 0,
                        rest(body, 36));
            case RTU -> new Ready(sender, receiver);
            case DREQ -> new Disconnect(sender, receiver, body.getInt(8) >>> 8, rest(body, 12));
            case DREP -> new Disconnected(sender, receiver);
            case LAP -> new LoadPath(sender, receiver);
            case APR -> new PathRefused(sender, receiver);
            case SIDR_REQ -> new Lookup(sender, body.getChar(4), body.getLong(8), rest(body, 16));
            case SIDR_REP ->
                new LookupAnswer(
                        sender,
                        octet(body, 4),
                        body.getInt(8) >>> 8,
                        body.getLong(12),
                        body.getInt(20),
                        Gid.at(body, 32),
                        rest(body, 96));
            default -> null;
        };
    }

    private static Request readRequest(ByteBuffer body) {
        PathRecord alternate = readPath(body, 96);
        return new Request(
                body.getInt(0),
                body.getLong(8),
                new End(
                        body.getLong(16),
                        body.getInt(32) >>> 8,
                        body.getInt(44) >>> 8,
                        octet(body, 35),
                        octet(body, 39),
                        (octet(body, 51) & 0x08) != 0),
                (octet(body, 43) & 0x06) == 0,
                body.getInt(28),
                body.getChar(48),
                128 << (octet(body, 50) >> 4),
                octet(body, 47) & 7,
                readPath(body, 52),
                alternate.passive().equals(Gid.NONE) ? null : alternate,
                rest(body, 140));
    }

    private static PathRecord readPath(ByteBuffer body, int at) {
        return new PathRecord(
                Gid.at(body, at + 4),
                Gid.at(body, at + 20),
                octet(body, at + 40),
                octet(body, at + 42) >> 4,
                octet(body, at + 43) >> 3);
    }

    /** Fills a zeroed body, and returns its attribute. */
    private int write(ByteBuffer body) {
        if (message instanceof Message.Addressed addressed) {
            body.putInt(0, addressed.sender()).putInt(4, addressed.receiver());
        }
        return switch (message) {
            case Request request -> {
                writeRequest(body, request);
                yield REQ;
            }
            case Receipt receipt -> {
                body.put(8, (byte) (receipt.ofReply() ? 0x40 : 0)).put(9, (byte) (RECEIPT_TIMEOUT << 3));
                yield MRA;
            }
            case Rejection rejection -> {
                boolean timeout = rejection.reason() == Rejection.TIMEOUT;
                body.put(8, (byte) (rejection.ofReply() ? 0x40 : timeout ? 0x80 : 0))
                        .put(9, (byte) (timeout ? Long.BYTES << 1 : 0))
                        .putShort(10, (short) rejection.reason())
                        .putLong(12, timeout ? rejection.guid() : 0)
                        .put(84, rejection.privateData());
                yield REJ;
            }
            case Reply reply -> {
                End end = reply.end();
                body.putInt(12, end.queuePair() << 8)
                        .putInt(20, end.psn() << 8)
                        .put(24, (byte) end.inboundDepth())
                        .put(25, (byte) end.outboundDepth())
                        .put(26, (byte) (ACK_DELAY << 3 | (reply.takesAlternate() ? 0 : 0x02)))
                        .put(27, (byte) (NOT_READY_RETRIES << 5 | (end.sharedQueue() ? 0x10 : 0)))
                        .putLong(28, end.guid())
                        .put(36, reply.privateData());
                yield REP;
            }
            case Ready _ -> RTU;
            case Disconnect disconnect -> {
                body.putInt(8, disconnect.queuePair() << 8).put(12, disconnect.privateData());
                yield DREQ;
            }
            case Disconnected _ -> DREP;
            case LoadPath _ -> LAP;
            case PathRefused _ -> {
                body.put(9, (byte) 2);
                yield APR;
            }
            case Lookup lookup -> {
                body.putInt(0, lookup.id())
                        .putShort(4, (short) lookup.partition())
                        .putLong(8, lookup.service())
                        .put(16, lookup.privateData());
                yield SIDR_REQ;
            }
            case LookupAnswer answer -> {
                body.putInt(0, answer.id())
                        .put(4, (byte) answer.status())
                        .putInt(8, answer.queuePair() << 8)
                        .putLong(12, answer.service())
                        .putInt(20, answer.queueKey())
                        .put(96, answer.privateData());
                answer.gid().put(body, 32);
                yield SIDR_REP;
            }
            case Inquiry _ -> PORT_INFO;
        };
    }

    private static void writeRequest(ByteBuffer body, Request request) {
        End end = request.end();
        body.putInt(0, request.sender())
                .putLong(8, request.service())
                .putLong(16, end.guid())
                .putInt(28, request.queueKey())
                .putInt(32, end.queuePair() << 8 | end.inboundDepth())
                .putInt(36, end.outboundDepth())
                .putInt(40, ANSWER_TIMEOUT << 3 | (request.reliable() ? 0 : 0x02))
                .putInt(44, end.psn() << 8 | ANSWER_TIMEOUT << 3 | request.retries())
                .putShort(48, (short) request.partition())
                .put(50, (byte) (Integer.numberOfTrailingZeros(request.mtu() / 128) << 4 | NOT_READY_RETRIES))
                .put(51, (byte) (REPEATS << 4 | (end.sharedQueue() ? 0x08 : 0)))
                // The permissive LIDs. Those of the alternate path stay 0, so that Linux passes over it.
                .putInt(52, -1)
                .put(140, request.privateData());
        writePath(body, 52, request.primary());
        if (request.alternate() != null) {
            writePath(body, 96, request.alternate());
        }
    }

    private static void writePath(ByteBuffer body, int at, PathRecord path) {
        path.active().put(body, at + 4);
        path.passive().put(body, at + 20);
        int hopLimit = 64;
        body.putInt(
                at + 40,
                path.trafficClass() << 24 | hopLimit << 16 | path.serviceLevel() << 12 | path.ackTimeout() << 3);
    }

    private static int octet(ByteBuffer body, int at) {
        return Byte.toUnsignedInt(body.get(at));
    }

    private static byte[] rest(ByteBuffer body, int from) {
        byte[] data = new byte[BODY - from];
        body.get(from, data);
        return data;
    }
}
