package org.itapi.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.itapi.InterfaceAdapter;
import org.itapi.RemoteBuffer;

/** Offsets here count from the start of the message, where the iSCSI header is at 28. */
@SuppressWarnings("ByteBufferBackingArray")
final class IserInitiator implements Initiator {
    static final int IMMEDIATE = 0x40;
    static final int MANAGEMENT_TAG = 1 << 30;
    static final String NORMAL = "TargetName=" + TARGET + " RDMAExtensions=Yes";

    private final Link link;

    /** It starts just below the wrap. */
    int commandNumber = -3;

    IserInitiator(InterfaceAdapter adapter, InetSocketAddress target) {
        this(adapter, target, 0xc0);
    }

    IserInitiator(InterfaceAdapter adapter, InetSocketAddress target, int flags) {
        link = new Link(adapter, target, new byte[] {(byte) flags, 0, 0, 0});
        link.outcome.orThrow();
    }

    IserInitiator logIn(int host) {
        assertEquals(0, logIn(0x87, "InitiatorName=host" + host + " " + NORMAL).getShort(28 + 36));
        return this;
    }

    /** Sends one login request, whose keys are separated by spaces. */
    ByteBuffer logIn(int flags, String keys) {
        return link.exchange(pdu(IMMEDIATE | 3, flags, 0, keys).array());
    }

    ByteBuffer pdu(int opcode, int flags, int tag, String keys) {
        byte[] data = keys.replace(' ', '\0').getBytes(UTF_8);
        return ByteBuffer.allocate(76 + data.length)
                .put(0, (byte) 0x10)
                .put(28, (byte) opcode)
                .put(29, (byte) flags)
                .putInt(32, data.length)
                .putInt(44, tag)
                .putInt(52, (opcode & IMMEDIATE) != 0 ? commandNumber : commandNumber++)
                .put(76, data);
    }

    static List<String> keys(ByteBuffer response) {
        return List.of(
                UTF_8.decode(response.slice(76, response.getInt(32))).toString().split("\0"));
    }

    /** Returns how many more commands a response allows. */
    static int window(ByteBuffer response) {
        return response.getInt(60) - response.getInt(56) + 1;
    }

    @Override
    public Link link() {
        return link;
    }

    @Override
    public byte[] command(int tag, Kind kind, long block, int blocks, RemoteBuffer buffer) {
        return command(tag, Scsi.cdb(link, kind, block, blocks), Scsi.goesOut(kind), buffer);
    }

    byte[] command(int tag, byte[] cdb, boolean out, RemoteBuffer buffer) {
        return pdu(1, out ? 0xa1 : 0xc1, tag, "")
                .put(0, (byte) (out ? 0x18 : 0x14))
                .putInt(out ? 4 : 16, buffer.key())
                .putLong(out ? 8 : 20, buffer.address())
                .putInt(48, (int) buffer.length())
                .put(60, cdb)
                .array();
    }

    byte[] management(int function, int victim) {
        return pdu(IMMEDIATE | 2, 0x80 | function, MANAGEMENT_TAG, "")
                .putInt(48, victim)
                .array();
    }

    /** The error of a management function is its response code. */
    @Override
    public Reply next() {
        ByteBuffer response = link.receive();
        return new Reply(
                response.getInt(44),
                response.get(28) == 0x21 ? Scsi.error(response.get(31), response, 78) : response.get(30));
    }

    @Override
    public void ping() {
        echo();
    }

    ByteBuffer echo() {
        ByteBuffer response = link.exchange(pdu(IMMEDIATE, 0x80, 998, "hello").array());
        assertEquals(0x20, response.get(28));
        assertEquals(998, response.getInt(44));
        assertEquals(List.of("hello"), keys(response));
        return response;
    }

    @Override
    public void abort(int tag) {
        link.send(management(1, tag));
        ping();
    }

    @Override
    public void awaitAborted(int tag) {
        assertEquals(new Reply(MANAGEMENT_TAG, 0), next());
    }
}
