package org.itapi.it.chaos;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.itapi.testing.Choices;
import org.itapi.testing.Victim;

/** Writes the FPDUs of a misbehaving iWARP peer: right in most fields, so that a wrong one is met deep in the stack. */
final class FpduScript {
    private static final int UNTAGGED = 0x4140;
    private static final int TAGGED = 0xC140;
    private static final int LAST = 0x4000;

    private final Choices choices;
    private final boolean markers;
    private final ByteArrayOutputStream stream = new ByteArrayOutputStream();
    private final int[] sequences = {1, 1, 1, 1};
    private int position;
    private int sinkKey;
    private long sinkOffset;
    private int atomicId;
    private int verifyId;
    private int answers;

    FpduScript(Choices choices, boolean markers) {
        this.choices = choices;
        this.markers = markers;
    }

    /** Returns the bytes written since the last call. */
    byte[] take() {
        byte[] bytes = stream.toByteArray();
        stream.reset();
        return bytes;
    }

    /** Accounts for bytes that the stream has carried already, which move the markers. */
    void skip(int bytes) {
        position += bytes;
    }

    void emptyWrite() {
        frame(ByteBuffer.allocate(14).putShort((short) TAGGED).putInt(1).array());
    }

    /** Adds the ready-to-receive message of RFC 6581: 0 for a Write, 1 for a Send, 2 for a Read. */
    void ready(int kind) {
        switch (kind) {
            case 0 -> emptyWrite();
            case 1 -> add(untagged(3, 0, 0, 0, 0, true));
            default -> read(new Victim.Aim(1, 0, 0));
        }
    }

    /** Learns what to answer from the victim's Read, atomic and verify requests, whose FPDUs take 52, 76 and 56 bytes. */
    void heard(ByteBuffer requests) {
        sinkKey = requests.getInt(20);
        sinkOffset = requests.getLong(24);
        atomicId = requests.getInt(52 + 24);
        verifyId = requests.getInt(52 + 76 + 24);
    }

    void read(Victim.Aim aim) {
        add(untagged(1, 1, 0, 0, 28, true)
                .putInt(1)
                .putLong(choices.mostly(0))
                .putInt((int) choices.mostly(aim.length()))
                .putInt(aim.key())
                .putLong(aim.address()));
    }

    /** Adds one message of any kind. */
    void message(Victim victim) {
        Victim.Aim aim = victim.aim(choices);
        switch (choices.below(16)) {
            case 0, 1, 2 -> add(tagged(0, aim.key(), aim.address(), aim.length(), !choices.oneIn(4)));
            case 3, 4 -> send(choices.oneIn(2) ? 5 : 3, 0);
            case 5 -> send(choices.oneIn(2) ? 6 : 4, choices.oneIn(3) ? aim.key() : victim.windowKey());
            case 6 -> add(untagged(8 + choices.below(2), 0, 0, 0, 8, true));
            case 7, 8 -> read(aim);
            case 9 -> add(request(10, 2 * choices.below(2), aim, 32).put(choices.bytes(32)));
            case 10 -> placement(aim);
            case 11, 12, 13 -> answer();
            case 14 -> {
                int length = choices.oneIn(2) ? 4 : choices.below(64);
                add(untagged(choices.oneIn(4) ? choices.below(16) : 7, 2, 0, 0, length, true)
                        .put(choices.bytes(length)));
            }
            default -> frame(choices.bytes(choices.below(80)));
        }
    }

    /** Sends a message in two segments, in either order. */
    private void send(int opcode, int key) {
        int length = choices.below(Victim.SINK + 16);
        int cut = choices.below(length + 1);
        ByteBuffer head = untagged(opcode, 0, key, 0, cut, false);
        ByteBuffer tail = untagged(opcode, 0, key, cut, length - cut, true);
        (choices.oneIn(8) ? List.of(tail, head) : List.of(head, tail)).forEach(this::add);
    }

    private void placement(Victim.Aim aim) {
        int kind = 1 + choices.below(5);
        int data = kind == 3 ? 8 : kind < 3 ? 0 : 4;
        add(request(12, kind, aim, 8 + data).putLong(choices.mostly(kind == 3 ? 8 : aim.length())));
    }

    private void answer() {
        switch ((int) choices.mostly(answers++)) {
            case 0 -> {
                int cut = choices.below(Victim.SINK);
                add(tagged(2, (int) choices.mostly(sinkKey), choices.mostly(sinkOffset), cut, false));
                add(tagged(2, sinkKey, choices.mostly(sinkOffset + cut), Victim.SINK - cut, true));
            }
            case 1 -> add(untagged(11, 3, 0, 0, 12, true).putInt((int) choices.mostly(atomicId)));
            default -> add(untagged(13, 3, 0, 0, 8, true).putInt((int) choices.mostly(verifyId)));
        }
    }

    private ByteBuffer request(int opcode, int kind, Victim.Aim aim, int rest) {
        return untagged(opcode, 1, 0, 0, 20 + rest, true)
                .putInt((int) choices.mostly(kind))
                .putInt(choices.next())
                .putInt(aim.key())
                .putLong(aim.address());
    }

    private ByteBuffer tagged(int opcode, int key, long offset, int payload, boolean last) {
        return start(14 + payload, TAGGED | opcode, last).putInt(key).putLong(offset);
    }

    private ByteBuffer untagged(int opcode, int queue, int key, int offset, int payload, boolean last) {
        return start(18 + payload, UNTAGGED | opcode, last)
                .putInt(key)
                .putInt(queue)
                .putInt((int) choices.mostly(last ? sequences[queue]++ : sequences[queue]))
                .putInt((int) choices.mostly(offset));
    }

    private static ByteBuffer start(int length, int control, boolean last) {
        byte[] ulpdu = new byte[length];
        Arrays.fill(ulpdu, (byte) 0x11);
        return ByteBuffer.wrap(ulpdu).putShort((short) (last ? control : control & ~LAST));
    }

    private void add(ByteBuffer ulpdu) {
        byte[] bytes = new byte[ulpdu.capacity()];
        ulpdu.get(0, bytes);
        frame(choices.oneIn(16) ? choices.damage(bytes) : bytes);
    }

    /** Frames a ULPDU as RFC 5044 says, without the provider's own writer. */
    private void frame(byte[] ulpdu) {
        ByteBuffer body = ByteBuffer.allocate((ulpdu.length + 5) & -4)
                .putShort((short) ulpdu.length)
                .put(ulpdu)
                .clear();
        ByteBuffer fpdu = ByteBuffer.allocate(body.capacity() + 64);
        int lead = markers && position % 512 == 0 ? 4 : 0;
        while (true) {
            if (markers && (position + fpdu.position()) % 512 == 0) {
                fpdu.putInt((int) choices.mostly(Math.max(0, fpdu.position() - lead)));
            }
            if (!body.hasRemaining()) {
                break;
            }
            fpdu.putInt(body.getInt());
        }
        var crc = new CRC32C();
        crc.update(fpdu.array(), 0, fpdu.position());
        fpdu.putInt(Integer.reverseBytes((int) crc.getValue()));
        position += fpdu.position();
        byte[] bytes = Arrays.copyOf(fpdu.array(), fpdu.position());
        stream.writeBytes(choices.oneIn(32) ? choices.damage(bytes) : bytes);
    }
}
