package org.itapi.storage;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.itapi.InterfaceAdapter;
import org.itapi.RemoteBuffer;

@SuppressWarnings("ByteBufferBackingArray")
final class SrpInitiator implements Initiator {
    static final int MANAGEMENT_TAG = 1 << 30;

    private final Link link;

    /** What the target has granted, less one for each of its responses. */
    int spareCredits;

    SrpInitiator(InterfaceAdapter adapter, InetSocketAddress target, int host, boolean addsChannel) {
        link = new Link(adapter, target, login(host, addsChannel).array());
        var response = ByteBuffer.wrap(link.outcome.orThrow().privateData());
        assertEquals((byte) 0xc0, response.get(0));
        assertEquals(77, response.getLong(8));
        assertEquals(128, response.getInt(4));
    }

    static ByteBuffer login(int host, boolean addsChannel) {
        return ByteBuffer.allocate(56)
                .putLong(77)
                .putShort((short) 6)
                .put((byte) (addsChannel ? 1 : 0))
                .putInt(12, 260)
                .putInt(16, host);
    }

    @Override
    public Link link() {
        return link;
    }

    @Override
    public byte[] command(int tag, Kind kind, long block, int blocks, RemoteBuffer buffer) {
        return command(tag, Scsi.cdb(link, kind, block, blocks), Scsi.goesOut(kind), List.of(buffer));
    }

    /** With several pieces, the descriptor is indirect. */
    static byte[] command(int tag, byte[] cdb, boolean out, List<RemoteBuffer> pieces) {
        int format = Math.min(pieces.size(), 2);
        var message = ByteBuffer.allocate(48 + (format == 2 ? 20 : 0) + 16 * pieces.size())
                .put(0, (byte) 2)
                .put(5, (byte) (out ? format << 4 : format))
                .put(out ? 6 : 7, (byte) pieces.size())
                .putLong(8, tag)
                .put(32, cdb)
                .position(48);
        if (format == 2) {
            long total = pieces.stream().mapToLong(RemoteBuffer::length).sum();
            message.position(60).putInt(16 * pieces.size()).putInt((int) total);
        }
        pieces.forEach(
                piece -> message.putLong(piece.address()).putInt(piece.key()).putInt((int) piece.length()));
        return message.array();
    }

    static byte[] management(int function, int victim) {
        return ByteBuffer.allocate(48)
                .put(0, (byte) 1)
                .putLong(8, MANAGEMENT_TAG)
                .put(30, (byte) function)
                .putLong(32, victim)
                .array();
    }

    /** The error of a management function is its response code. */
    @Override
    public Reply next() {
        ByteBuffer response = link.receive();
        assertEquals((byte) 0xc1, response.get(0));
        spareCredits += response.getInt(4) - 1;
        return new Reply(
                (int) response.getLong(8),
                (response.get(18) & 1) != 0 ? response.get(39) : Scsi.error(response.get(19), response, 36));
    }

    @Override
    public void ping() {
        link.send(command(998, Scsi.cdb("12 00 00 0000"), false, List.of()));
        assertEquals(new Reply(998, 0), next());
    }

    @Override
    public void abort(int tag) {
        link.send(management(1, tag));
        ping();
    }

    @Override
    public void awaitAborted(int tag) {
        int before = spareCredits;
        assertEquals(new Reply(MANAGEMENT_TAG, 0), next());
        assertEquals(before + 1, spareCredits, "the aborted command's credit");
    }
}
