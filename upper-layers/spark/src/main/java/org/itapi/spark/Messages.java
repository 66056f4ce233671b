package org.itapi.spark;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.itapi.ItException;
import org.itapi.RemoteBuffer;

/**
 * The two messages between a reducer and the owner of map output. Each is a slot (4 bytes) and then entries of 20 bytes,
 * big-endian.
 *
 * <p>A request names blocks. Its reply says where each is, and the owner keeps those mapped until the slot's next
 * request. A request for no blocks only frees the slot, and has no reply. So no more than two messages for each slot are
 * ever on their way, and that many receives are always posted.
 */
final class Messages {
    static final int SLOTS = 4;
    static final int MOST_BLOCKS = 128;

    private static final int HEADER = Integer.BYTES;
    private static final int ENTRY = RemoteBuffer.BYTES;

    static final int LARGEST = HEADER + MOST_BLOCKS * ENTRY;

    record Request(int slot, List<BlockRange> blocks) {
        static Request parse(byte[] message) throws ProtocolException {
            var in = ByteBuffer.wrap(message);
            int slot = slotOf(in);
            var blocks = new ArrayList<BlockRange>();
            while (in.hasRemaining()) {
                var block = new BlockRange(in.getInt(), in.getLong(), in.getInt(), in.getInt());
                if (!block.isValid()) {
                    throw new ProtocolException("The peer asked for " + block + ", which cannot exist.");
                }
                blocks.add(block);
            }
            return new Request(slot, blocks);
        }

        byte[] toBytes() {
            var out = ByteBuffer.allocate(HEADER + blocks.size() * ENTRY);
            out.putInt(slot);
            blocks.forEach(b ->
                    out.putInt(b.shuffle()).putLong(b.map()).putInt(b.start()).putInt(b.end()));
            return out.array();
        }
    }

    /** An empty place means that the block must be fetched by Spark's transport. */
    record Reply(int slot, List<RemoteBuffer> places) {
        static Reply parse(byte[] message) throws ProtocolException {
            int slot = slotOf(ByteBuffer.wrap(message));
            var in = MemorySegment.ofArray(message);
            var places = new ArrayList<RemoteBuffer>();
            try {
                for (int at = HEADER; at < message.length; at += ENTRY) {
                    places.add(RemoteBuffer.readFrom(in, at));
                }
            } catch (ItException e) {
                throw new ProtocolException("The peer named an impossible place: " + e.getMessage());
            }
            return new Reply(slot, places);
        }

        byte[] toBytes() {
            var out = ByteBuffer.allocate(HEADER + places.size() * ENTRY);
            out.putInt(slot);
            places.forEach(place -> out.put(place.toBytes()));
            return out.array();
        }
    }

    private Messages() {}

    private static int slotOf(ByteBuffer message) throws ProtocolException {
        int length = message.remaining();
        if (length < HEADER || length > LARGEST || (length - HEADER) % ENTRY != 0) {
            throw new ProtocolException("The peer sent %d bytes, which is no message's length.".formatted(length));
        }
        int slot = message.getInt();
        if (slot < 0 || slot >= SLOTS) {
            throw new ProtocolException("The peer named slot %d of %d.".formatted(slot, SLOTS));
        }
        return slot;
    }
}
