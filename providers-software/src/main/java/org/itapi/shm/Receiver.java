package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.util.OptionalInt;
import org.itapi.Access;
import org.itapi.Operation;
import org.itapi.kit.Fault;
import org.itapi.kit.ReceiveQueue;
import org.itapi.kit.Responder;
import org.itapi.kit.SendQueue;
import org.itapi.kit.Slices;
import org.itapi.kit.SoftInfo;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;

/**
 * Executes the peer's cells, under the endpoint's lock. The peer can change them at any moment, so each field is read
 * once, and checked before it is used. Those checks alone keep an access within the channel.
 */
final class Receiver {
    /** About one turn of the bulk ring, or of the cells, before the lock is let go. */
    private static final int BUDGET = Channel.BULK_BYTES;

    private static final int CELL_COST = BUDGET / Channel.CELLS;

    private final Channel channel;
    private final long theirs;
    private final ReceiveQueue receives;
    private final WorkRing ring;
    private final Responder responder;
    private final SendQueue sends;
    private final Transmitter transmitter;
    private final Answers answers;
    private final DirectAccess direct;
    private final PeerExports exported;
    private long cells;
    private long bulk;
    private long published;
    private long cellsAtDoorbell;
    private long bulkAtDoorbell;
    private long received;
    private long answered;

    /** How much has been copied for the current cell, if that is a pull. */
    private long pulled;

    private int inBatch;
    private int budget;

    /** Whether the last short Send was allowed and found a receive, so that the kit need not see the next. */
    private boolean takesPlainSends;

    private boolean stopped;
    private boolean slow;
    private OptionalInt failedId = OptionalInt.empty();

    Receiver(
            Channel channel,
            Traffic.Queues queues,
            Transmitter transmitter,
            Answers answers,
            DirectAccess direct,
            PeerExports exported) {
        this.channel = channel;
        theirs = channel.theirsAt;
        receives = queues.receives();
        ring = queues.receiveRing();
        responder = queues.responder();
        sends = queues.sends();
        this.transmitter = transmitter;
        this.answers = answers;
        this.direct = direct;
        this.exported = exported;
    }

    /** Tells whether a cell is waiting. Safe without the lock, as a hint. */
    boolean hasInput() {
        long index = cells;
        return Cell.isStamped(channel.header(index), index) && !stopped;
    }

    /** Tells whether the next cell waits for a receive or a worker, either of which causes a step. */
    boolean isHeld() {
        return slow || receives.isWaiting();
    }

    void stop() {
        stopped = true;
    }

    OptionalInt failedId() {
        return failedId;
    }

    void run() {
        for (budget = BUDGET; budget > 0 && !stopped; budget -= CELL_COST) {
            long cell = theirs + Cell.offset(cells);
            long header = Raw.getLongVolatile(cell);
            if (!Cell.isStamped(header, cells)
                    || !(Cell.kind(header) == Cell.SHORT_SEND
                            ? shortSend(header, cell + Cell.SHORT_PAYLOAD)
                            : execute(header, cell))) {
                break;
            }
            cells++;
        }
    }

    /** Tells the peer what has been executed, and returns whether that is news. */
    boolean publish() {
        if (published == cells) {
            return false;
        }
        published = cells;
        Raw.putLongRelease(channel.mineAt + Channel.CELLS_DONE, cells);
        return true;
    }

    /** Tells whether enough has been freed since the last call for a blocked peer to go on. Such a peer has filled a ring. */
    boolean takeFreedRoom() {
        if (published - cellsAtDoorbell < Channel.CELLS / 8 && bulk == bulkAtDoorbell) {
            return false;
        }
        cellsAtDoorbell = published;
        bulkAtDoorbell = bulk;
        return true;
    }

    private boolean shortSend(long header, long payload) {
        int length = Cell.length(header);
        if (length > Cell.SHORT_ROOM || received != 0) {
            throw ControlMessages.violation("a short Send of " + length + " bytes, too long or inside another");
        }
        if (takesPlainSends && ring.done < ring.offered && deliver(ring.get(ring.done), header, payload)) {
            ring.done++;
            return true;
        }
        responder.allow(Operation.SEND);
        WorkRequest sink = receives.current();
        takesPlainSends = sink != null;
        if (sink == null) {
            return false;
        }
        Payloads.scatter(sink, 0, payload, length);
        receives.complete(length, solicited(header), 0);
        return true;
    }

    private boolean batch(long payload, int length) {
        while (deliverPlain(payload, length) < length) {
            long header = Raw.getLong(payload + inBatch);
            int size = Cell.batched(Cell.length(header));
            if (size > length - inBatch) {
                throw ControlMessages.violation("a Send that runs past the end of its batch");
            }
            if (stopped || !shortSend(header, payload + inBatch + Long.BYTES)) {
                return false;
            }
            inBatch += size;
        }
        inBatch = 0;
        budget -= length / 16 * CELL_COST;
        return true;
    }

    /**
     * Does what {@link #shortSend} does for the next Sends of a batch, as long as they are sound and each has a receive in
     * allocated memory. Returns how far into the batch that got.
     */
    private int deliverPlain(long payload, int length) {
        if (stopped || received != 0 || !takesPlainSends) {
            return inBatch;
        }
        int at = inBatch;
        long position = ring.done;
        for (long end = ring.offered; at < length && position < end; position++) {
            long header = Raw.getLong(payload + at);
            int size = Cell.length(header);
            if (size > Cell.SHORT_ROOM
                    || Cell.batched(size) > length - at
                    || !deliver(ring.get(position), header, payload + at + Long.BYTES)) {
                break;
            }
            at += Cell.batched(size);
        }
        ring.done = position;
        inBatch = at;
        return at;
    }

    /** Fills a receive in allocated memory with a short Send, or returns false if it is another kind or too short. */
    private static boolean deliver(WorkRecord sink, long header, long payload) {
        int length = Cell.length(header);
        long target = sink.plainAddress();
        if (target == 0 || length > sink.length()) {
            return false;
        }
        Raw.copy(payload, target, length);
        sink.received(length, solicited(header), 0);
        return true;
    }

    private boolean execute(long header, long cell) {
        int length = Cell.length(header);
        long remaining = Raw.getLong(cell + Cell.REMAINING);
        int used = Cell.bulk(length);
        if (remaining < 0 || Cell.bulkOffset(bulk) + used > Channel.BULK_BYTES) {
            throw ControlMessages.violation("a cell of " + length + " bytes, with " + remaining + " to go");
        }
        long payload = used == 0 ? cell + Cell.PAYLOAD : theirs + Channel.BULK_RING + Cell.bulkOffset(bulk);
        try {
            if (!dispatch(header, cell, payload, remaining)) {
                return false;
            }
        } catch (Fault fault) {
            if (Cell.kind(header) != Cell.ANSWER && Cell.kind(header) != Cell.BATCH) {
                failedId = OptionalInt.of(Raw.getInt(cell + Cell.ID));
            }
            throw fault;
        }
        if (used > 0) {
            // At once, so that the peer refills the ring while this side empties it.
            bulk += used;
            budget -= used;
            Raw.putLongRelease(channel.mineAt + Channel.BULK_DONE, bulk);
        }
        return true;
    }

    private boolean dispatch(long header, long cell, long payload, long remaining) {
        int kind = Cell.kind(header);
        int length = Cell.length(header);
        int key = Raw.getInt(cell + Cell.KEY);
        long address = Raw.getLong(cell + Cell.ADDRESS);
        long operand = Raw.getLong(cell + Cell.OPERAND);
        if (length > (kind == Cell.VERIFY_CHECK ? Cell.SIZE : remaining)) {
            throw ControlMessages.violation(
                    "a payload of " + length + " bytes in an operation with " + remaining + " to go");
        }
        switch (kind) {
            case Cell.SEND, Cell.PULL -> {
                return send(header, key, kind == Cell.PULL ? address : payload, remaining, (int) operand);
            }
            case Cell.BATCH -> {
                return batch(payload, length);
            }
            case Cell.IMMEDIATE -> {
                return immediate(header, remaining, (int) operand);
            }
            case Cell.FLUSH, Cell.VERIFY_COMPUTE, Cell.VERIFY_CHECK -> {
                if (!slow) {
                    startSlow(header, key, address, remaining, payload, (int) operand);
                }
                return finishSlow(kind);
            }
            case Cell.WRITE -> {
                // The whole rest is checked, so that a Write that runs out of its range places nothing.
                check(Operation.WRITE, Access.REMOTE_WRITE, key, address, remaining);
                responder.write(key, address, Raw.ALL, payload, length);
            }
            case Cell.READ -> {
                check(Operation.READ, Access.REMOTE_READ, key, address, remaining);
                answers.read(Raw.getInt(cell + Cell.ID), key, address, remaining);
            }
            case Cell.FETCH_ADD -> atomic(key, responder.fetchAdd(key, address, operand));
            case Cell.COMPARE_SWAP ->
                atomic(key, responder.compareSwap(key, address, Raw.getLong(cell + Cell.EXPECTED), operand));
            case Cell.ATOMIC_WRITE -> {
                responder.atomicWrite(key, address, operand);
                answers.value(0);
            }
            case Cell.ANSWER -> answer(payload, length, remaining, operand);
            default -> throw ControlMessages.violation("a cell of unknown kind " + kind);
        }
        return true;
    }

    private boolean send(long header, int key, long source, long remaining, int sourceKey) {
        responder.allow(Operation.SEND);
        boolean unlinks = (Cell.flags(header) & Cell.UNLINK) != 0;
        if (unlinks) {
            responder.checkUnlink(key);
        }
        WorkRequest sink = receives.current();
        if (sink == null) {
            return false;
        }
        if (remaining > sink.length() - received) {
            throw Slices.tooLong(sink, received + remaining);
        }
        long length = remaining;
        if (Cell.kind(header) == Cell.PULL) {
            if (!pull(sourceKey, source, sink, length)) {
                return false;
            }
            answers.value(0);
        } else {
            length = Cell.length(header);
            Payloads.scatter(sink, received, source, length);
        }
        received += length;
        if (length == remaining) {
            if (unlinks) {
                responder.unlink(key);
            }
            long total = received;
            received = 0;
            receives.complete(total, solicited(header) | (unlinks ? WorkOwner.UNLINKED : 0), unlinks ? key : 0);
        }
        return true;
    }

    /** Copies the next piece of a Send, and tells whether that was the last. */
    private boolean pull(int key, long source, WorkRequest sink, long length) {
        long piece = Math.min(length - pulled, BUDGET);
        if (piece < 0) {
            throw ControlMessages.violation("a Send that shrank while it was copied");
        }
        if (!direct.pull(key, source + pulled, sink, received + pulled, piece)) {
            stop();
            return false;
        }
        budget -= (int) piece;
        pulled = pulled + piece < length ? pulled + piece : 0;
        return pulled == 0;
    }

    boolean isMidPull() {
        return pulled != 0;
    }

    private boolean immediate(long header, long length, int data) {
        if (received != 0 || length > SoftInfo.MESSAGE_SIZE) {
            throw ControlMessages.violation("immediate data inside a Send, or after a Write of " + length + " bytes");
        }
        responder.allow(Operation.WRITE);
        if (receives.current() == null) {
            return false;
        }
        receives.complete(length, solicited(header) | WorkOwner.IMMEDIATE, data);
        return true;
    }

    private void check(Operation operation, Access right, int key, long address, long length) {
        if (length == 0) {
            responder.allow(operation);
        } else {
            responder.check(operation, right, key, address, length);
            exported.offer(key);
        }
    }

    private void atomic(int key, long old) {
        exported.offer(key);
        answers.value(old);
    }

    private void startSlow(long header, int key, long address, long length, long payload, int hashLength) {
        if (Cell.kind(header) == Cell.FLUSH) {
            responder.startFlush(key, address, length, (Cell.flags(header) & Cell.DURABLE) != 0);
        } else if (Cell.kind(header) == Cell.VERIFY_COMPUTE) {
            responder.startVerify(key, address, length, hashLength, null);
        } else {
            byte[] expected = Raw.ALL.asSlice(payload, Cell.length(header)).toArray(JAVA_BYTE);
            responder.startVerify(key, address, length, expected.length, expected);
        }
        slow = true;
    }

    private boolean finishSlow(int kind) {
        byte[] result = responder.result();
        if (result == null) {
            return false;
        }
        slow = false;
        if (kind == Cell.VERIFY_COMPUTE) {
            answers.hash(result);
        } else {
            answers.value(0);
        }
        return true;
    }

    private void answer(long payload, int length, long remaining, long value) {
        WorkRequest request = sends.awaited();
        if (request == null) {
            throw ControlMessages.violation("an answer that nothing asked for");
        }
        Operation operation = request.operation();
        long expected =
                operation == Operation.READ || operation == Operation.VERIFY_COMPUTE ? request.length() - answered : 0;
        if (remaining != expected) {
            throw ControlMessages.violation(
                    "an answer of " + remaining + " bytes to a " + operation + " that awaits " + expected);
        }
        if (length > 0) {
            Payloads.scatter(request, answered, payload, length);
        } else if (operation == Operation.FETCH_ADD || operation == Operation.COMPARE_SWAP) {
            Slices.putResult(request, value);
        } else if (operation == Operation.SEND) {
            transmitter.pullAnswered();
        }
        answered += length;
        if (length == remaining) {
            answered = 0;
            sends.answered();
        }
    }

    private static int solicited(long header) {
        return (Cell.flags(header) & Cell.SOLICITED) != 0 ? WorkOwner.SOLICITED : 0;
    }
}
