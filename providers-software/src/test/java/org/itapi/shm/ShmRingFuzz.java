package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.itapi.Endpoint;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Choices;
import org.itapi.testing.Fuzzer;
import org.itapi.testing.Node;
import org.itapi.testing.Victim;
import org.junit.jupiter.params.provider.MethodSource;

/** All that a peer can write in shared memory: cells, counters, its state and cause, its key table, and the victim's half. */
class ShmRingFuzz extends Fuzzer {
    private static final int KEY = 7;
    private static final long ALLOCATION = 1;

    private int answers;

    ShmRingFuzz() {
        super("shm");
    }

    @MethodSource("seeds")
    @FuzzTest
    void rings(byte[] input) throws IOException {
        fuzz(input);
    }

    @Override
    protected void play(Choices choices) {
        Endpoint endpoint = victim.begin(Node.patient());
        answers = 0;
        try (BarePeer peer = BarePeer.dial(victim.address)) {
            Channel channel = peer.establish(victim, endpoint);
            if (choices.oneIn(3)) {
                offerMemory(peer, choices);
            }
            victim.ask(RemoteBuffer.of(KEY, 0, Victim.SINK));
            var out = new Outbox(channel);
            while (choices.hasMore()) {
                cell(out, choices);
                if (choices.oneIn(8)) {
                    scribble(choices.oneIn(4) ? channel.theirs : channel.mine, choices);
                }
                if (choices.oneIn(2)) {
                    victim.poll();
                } else {
                    peer.socket().ring();
                }
            }
            if (channel.mine.get(JAVA_LONG, Channel.CELLS_DONE) == 0) {
                channel.leave();
            }
            peer.socket().close();
            victim.finish();
            Victim.assertNoSecret(channel.theirs.asSlice(0, Channel.CELL_RING + 64L * Cell.SIZE));
            Victim.assertNoSecret(channel.theirs.asSlice(Channel.BULK_RING, 4 * SharedFile.PAGE));
        }
    }

    /** Gives the victim a page to access directly, under a table entry that may be nonsense. */
    private static void offerMemory(BarePeer peer, Choices choices) {
        int keys = peer.file(KeyPage.SIZE);
        MemorySegment entry = peer.map(keys).asSlice(KeyPage.entry(KEY));
        entry.set(JAVA_INT, KeyPage.KEY, KEY);
        entry.set(JAVA_INT, KeyPage.RIGHTS, (int) choices.mostly(-1));
        entry.set(JAVA_LONG, KeyPage.ALLOCATION, choices.mostly(ALLOCATION));
        entry.set(JAVA_LONG, KeyPage.OFFSET, choices.mostly(0));
        entry.set(JAVA_LONG, KeyPage.LENGTH, choices.mostly(SharedFile.PAGE));
        entry.set(JAVA_LONG, KeyPage.BASE, choices.mostly(0));
        peer.send(ControlMessages.encode(new ControlMessages.Keys(0, 0, -1)), keys);
        peer.send(ControlMessages.encode(new ControlMessages.Offer(ALLOCATION)), peer.file(SharedFile.PAGE));
        peer.await(ControlMessages.Mapped.class);
    }

    private void cell(Outbox out, Choices choices) {
        Victim.Aim aim = victim.aim(choices);
        int kind = (int) choices.mostly(1 + choices.below(Cell.BATCH + 2)) & 0xff;
        kind = kind == Cell.BATCH + 1 || kind == Cell.BATCH + 2 ? Cell.ANSWER : kind;
        int flags = choices.oneIn(6) ? choices.next() : 0;
        int length = switch (kind) {
            case Cell.SHORT_SEND -> choices.below(Cell.SHORT_ROOM + 2);
            case Cell.SEND -> choices.below(Victim.SINK + 16);
            case Cell.WRITE -> aim.length();
            case Cell.BATCH -> Cell.batched(8) * choices.below(5);
            case Cell.VERIFY_CHECK -> 4;
            case Cell.ANSWER -> new int[] {Victim.SINK, 0, 4}[answers++ % 3];
            default -> 0;
        };
        boolean carries = kind == Cell.SEND || kind == Cell.ANSWER || kind == Cell.BATCH;
        boolean pulls = kind == Cell.PULL;
        if (out.claim(length) != length) {
            return;
        }
        Raw.ALL.asSlice(out.payload(length), length).fill((byte) 0x11);
        for (int at = 0; kind == Cell.BATCH && at < length; at += Cell.batched(8)) {
            long header = Cell.header(0, Cell.SHORT_SEND, flags, (int) choices.mostly(8) & 0xffff);
            Raw.ALL.set(JAVA_LONG, out.payload(length) + at, header);
        }
        out.fields(
                (flags & Cell.UNLINK) != 0 && !choices.oneIn(3) ? victim.windowKey() : aim.key(),
                choices.mostly(0),
                pulls ? choices.mostly(0) : aim.address(),
                choices.mostly(carries ? length : aim.length()),
                choices.mostly(pulls ? KEY : 4));
        out.publish(kind, flags, (int) choices.mostly(length) & 0xffff);
    }

    /** Overwrites a control word, the text of the cause, or a cell that may have been published. */
    private static void scribble(MemorySegment half, Choices choices) {
        byte[] bytes = choices.oneIn(2) ? new byte[] {(byte) choices.below(4)} : choices.bytes(choices.below(24));
        long offset = choices.oneIn(2)
                ? 128L * choices.below(5) + 4L * choices.below(3)
                : Channel.CELL_RING + choices.below(16 * Cell.SIZE);
        MemorySegment.copy(bytes, 0, half, JAVA_BYTE, offset, bytes.length);
    }
}
