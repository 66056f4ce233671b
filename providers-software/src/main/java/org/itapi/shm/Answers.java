package org.itapi.shm;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.OptionalInt;
import org.itapi.kit.Fault;
import org.itapi.kit.Responder;

/**
 * The answers that the peer is owed, in order. They wait here for room, so that input never waits for output, which
 * could deadlock two sides that read from each other.
 */
final class Answers {
    static final int MOST_PULLS = 64;
    static final int MOST_READS = 128;

    private static final byte[] NO_BYTES = {};

    private static final class Answer {
        int id;
        int key;
        long address;
        /** What a Read has left. */
        long remaining;

        long value;
        byte[] hash = NO_BYTES;
    }

    private final Outbox out;
    private final Responder responder;
    private final ArrayDeque<Answer> owed = new ArrayDeque<>(1);
    private final ArrayDeque<Answer> spare = new ArrayDeque<>(1);

    /** How many are owed. Each step asks, and this is nearer than the queue. */
    private int count;

    private OptionalInt failedId = OptionalInt.empty();

    Answers(Outbox out, Responder responder) {
        this.out = out;
        this.responder = responder;
    }

    void value(long value) {
        add().value = value;
        run();
    }

    void hash(byte[] hash) {
        add().hash = hash;
        run();
    }

    void read(int id, int key, long address, long length) {
        Answer answer = add();
        answer.id = id;
        answer.key = key;
        answer.address = address;
        answer.remaining = length;
        run();
    }

    boolean isEmpty() {
        return count == 0;
    }

    /** Returns the Read whose answer failed, if one did. */
    OptionalInt failedId() {
        return failedId;
    }

    /** Transmits until nothing is owed or there is no room. */
    void run() {
        for (Answer answer = owed.peek(); answer != null; answer = owed.peek()) {
            long remaining = answer.remaining + answer.hash.length;
            int length = out.claim(remaining);
            if (length < 0) {
                return;
            }
            if (answer.remaining > 0) {
                copy(answer, length);
            } else {
                MemorySegment.copy(answer.hash, 0, Raw.ALL, ValueLayout.JAVA_BYTE, out.payload(length), length);
            }
            out.fields(0, 0, 0, remaining, answer.value);
            out.publish(Cell.ANSWER, 0, length);
            if (answer.remaining == 0) {
                answer.value = 0;
                answer.hash = NO_BYTES;
                spare.push(owed.removeFirst());
                count--;
            }
        }
    }

    private void copy(Answer answer, int length) {
        try {
            responder.read(answer.key, answer.address, Raw.ALL, out.payload(length), length);
        } catch (Fault fault) {
            failedId = OptionalInt.of(answer.id);
            throw fault;
        }
        answer.address += length;
        answer.remaining -= length;
    }

    private Answer add() {
        if (owed.size() == MOST_READS + MOST_PULLS) {
            throw ControlMessages.violation("more than " + owed.size() + " requests without taking their answers");
        }
        Answer answer = spare.isEmpty() ? new Answer() : spare.pop();
        owed.add(answer);
        count++;
        return answer;
    }
}
