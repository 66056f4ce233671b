package org.itapi.roce.wire;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * A reusable buffer that holds one UDP payload, and views its headers in place. To build one, call {@link #start} and then
 * set the headers that its opcode has. To read one, fill {@link #forReceiving()} and call {@link #parse()}. One thread at a
 * time uses it.
 */
public final class Packet {
    public static final int UDP_PORT = 4791;
    public static final int SMALLEST_MTU = 256;
    public static final int LARGEST_MTU = 4096;
    public static final int MANAGEMENT_QP = 1;
    public static final int MULTICAST_QP = 0xff_ffff;

    // The bits of a flush header.
    public static final int FLUSH_VISIBLE = 0x01;
    public static final int FLUSH_DURABLE = 0x02;
    public static final int FLUSH_WHOLE_REGION = 0x10;

    /** What Linux sets aside for headers when it derives a path's MTU from a link's. */
    private static final int LINK_OVERHEAD = 96;

    /** Where the packet starts. The room before it takes the IP and UDP headers that the ICRC covers. */
    static final int START = 64;

    static final int ICRC = 4;
    static final int LONGEST = LARGEST_MTU + 64;

    private static final int FLAGS = START + 1;
    private static final int PARTITION = START + 2;
    static final int VARIANT = START + 4;
    private static final int SEQUENCE = START + 8;
    private static final int BODY = START + 12;
    private static final int SOLICITED = 0x80;
    private static final int MIGRATED = 0x40;
    private static final int VERSION = 0x0f;
    private static final int BACKWARD_CONGESTION = 0x40;

    // One byte to spare shows a packet that is too long.
    final ByteBuffer bytes = ByteBuffer.allocateDirect(START + LONGEST + 1);
    final ByteBuffer window = bytes.duplicate();
    final CRC32 crc = new CRC32();
    /** Without the ICRC. */
    int length;

    boolean hasRxeIcrc;

    private final MemorySegment memory = MemorySegment.ofBuffer(bytes);
    private Opcode opcode = Opcode.ACKNOWLEDGE;
    private int payloadLength;

    /** Returns the largest path MTU that fits a link, or 0 if none does. */
    public static int mtuFor(int linkMtu) {
        int room = Math.min(linkMtu - LINK_OVERHEAD, LARGEST_MTU);
        return room < SMALLEST_MTU ? 0 : Integer.highestOneBit(room);
    }

    public ByteBuffer forReceiving() {
        return window.clear().position(START);
    }

    /** Returns the whole packet, once it is sealed or received. */
    public ByteBuffer forSending() {
        return window.limit(START + length + ICRC).position(START);
    }

    /** Reads what was received, and tells whether it has a known opcode and version, and room for its headers. */
    public boolean parse() {
        length = window.position() - START - ICRC;
        Opcode known = Opcode.of(bytes.get(START));
        if (known == null || length + ICRC > LONGEST || length % 4 != 0 || (bytes.get(FLAGS) & VERSION) != 0) {
            return false;
        }
        opcode = known;
        payloadLength = length - known.headers - (bytes.get(FLAGS) >> 4 & 3);
        return payloadLength >= 0;
    }

    /** Writes the base header of a packet with no payload yet. {@code migrated} is false only while an alternate path is armed. */
    public Packet start(Opcode newOpcode, int partition, int queuePair, long psn, boolean migrated) {
        opcode = newOpcode;
        length = newOpcode.headers;
        payloadLength = 0;
        hasRxeIcrc = false;
        bytes.putInt(START, newOpcode.code << 24 | (migrated ? MIGRATED << 16 : 0) | partition)
                .putInt(VARIANT, queuePair)
                .putInt(SEQUENCE, (int) psn & Psn.MASK);
        return this;
    }

    /** Sets the payload's length, once, and pads it. Copy the payload to {@link #payloadOffset()}. */
    public Packet withPayload(int count) {
        int pad = -count & 3;
        payloadLength = count;
        length = opcode.headers + count + pad;
        bytes.putInt(payloadOffset() + count, 0).put(FLAGS, (byte) (bytes.get(FLAGS) | pad << 4));
        return this;
    }

    public Packet withPayload(byte[] payload) {
        bytes.put(payloadOffset(), payload);
        return withPayload(payload.length);
    }

    /** Has a flush sealed as Linux 6.12's rxe wants it; see {@link Icrc}. */
    public Packet withRxeIcrc() {
        hasRxeIcrc = true;
        return this;
    }

    public Opcode opcode() {
        return opcode;
    }

    public MemorySegment memory() {
        return memory;
    }

    public int payloadOffset() {
        return START + opcode.headers;
    }

    public int payloadLength() {
        return payloadLength;
    }

    public byte[] payload() {
        byte[] copy = new byte[payloadLength];
        bytes.get(payloadOffset(), copy);
        return copy;
    }

    /** Returns four bytes of the payload, big-endian. */
    public int payloadInt(int offset) {
        return bytes.getInt(payloadOffset() + offset);
    }

    // The base transport header.

    public int partition() {
        return bytes.getChar(PARTITION);
    }

    public int queuePair() {
        return bytes.getInt(VARIANT) & Psn.MASK;
    }

    public int psn() {
        return bytes.getInt(SEQUENCE) & Psn.MASK;
    }

    public boolean isSolicited() {
        return (bytes.get(FLAGS) & SOLICITED) != 0;
    }

    public void solicit() {
        bytes.put(FLAGS, (byte) (bytes.get(FLAGS) | SOLICITED));
    }

    public boolean isMigrated() {
        return (bytes.get(FLAGS) & MIGRATED) != 0;
    }

    public boolean asksForAck() {
        return bytes.get(SEQUENCE) < 0;
    }

    public Packet askForAck() {
        bytes.put(SEQUENCE, (byte) 0x80);
        return this;
    }

    /** Tells whether the sender says that this side's packets met congestion. */
    public boolean reportsCongestion() {
        return opcode == Opcode.CONGESTION || (bytes.get(VARIANT) & BACKWARD_CONGESTION) != 0;
    }

    // The RDMA, atomic and verify headers all start with an address and a key. A flush has its own header before them.

    private int target() {
        return opcode == Opcode.FLUSH ? BODY + 4 : BODY;
    }

    public long address() {
        return bytes.getLong(target());
    }

    public int key() {
        return bytes.getInt(target() + 8);
    }

    /** Returns the length of a whole Write, or of the range of a Read, a flush or an atomic write. */
    public long rangeLength() {
        return Integer.toUnsignedLong(bytes.getInt(target() + 12));
    }

    public Packet withRange(long address, int key, long rangeLength) {
        bytes.putLong(target(), address).putInt(target() + 8, key).putInt(target() + 12, (int) rangeLength);
        return this;
    }

    /** Returns the addend, or the value to swap in. */
    public long operand() {
        return bytes.getLong(BODY + 12);
    }

    public long compared() {
        return bytes.getLong(BODY + 20);
    }

    public Packet withAtomic(long address, int key, long operand, long compared) {
        bytes.putLong(BODY, address)
                .putInt(BODY + 8, key)
                .putLong(BODY + 12, operand)
                .putLong(BODY + 20, compared);
        return this;
    }

    public int flushBits() {
        return bytes.getInt(BODY);
    }

    public Packet withFlushBits(int bits) {
        bytes.putInt(BODY, bits);
        return this;
    }

    public long verifyLength() {
        return bytes.getLong(BODY + 12);
    }

    public int hashLength() {
        return bytes.getInt(BODY + 20);
    }

    public Packet withVerify(long address, int key, long verifyLength, int hashLength) {
        bytes.putLong(BODY, address)
                .putInt(BODY + 8, key)
                .putLong(BODY + 12, verifyLength)
                .putInt(BODY + 20, hashLength);
        return this;
    }

    /** Returns the immediate data, or the key to invalidate. */
    public int extra() {
        return bytes.getInt(payloadOffset() - 4);
    }

    public Packet withExtra(int value) {
        bytes.putInt(payloadOffset() - 4, value);
        return this;
    }

    // The acknowledge headers.

    public int syndrome() {
        return bytes.get(BODY) & 0x7f;
    }

    public Packet withSyndrome(int syndrome, int messages) {
        bytes.putInt(BODY, syndrome << 24 | (messages & Psn.MASK));
        return this;
    }

    public long oldValue() {
        return bytes.getLong(BODY + 4);
    }

    public Packet withOldValue(long value) {
        bytes.putLong(BODY + 4, value);
        return this;
    }

    // The datagram header.

    public int queueKey() {
        return bytes.getInt(BODY);
    }

    public int sourceQueuePair() {
        return bytes.getInt(BODY + 4) & Psn.MASK;
    }

    public Packet withDatagram(int queueKey, int sourceQueuePair) {
        bytes.putInt(BODY, queueKey).putInt(BODY + 4, sourceQueuePair);
        return this;
    }
}
