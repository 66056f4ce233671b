package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.EnumSet;
import java.util.OptionalInt;
import java.util.Set;
import org.itapi.Failure;
import org.itapi.Status;

/**
 * One side's view of a connection's shared memory, version {@link ControlMessages#VERSION}: a half that it writes and a half that
 * the peer writes. A half has a control page, a ring of {@link Cell}s, and a ring of bulk bytes for longer payloads.
 *
 * <p>Control words are 128 bytes apart, so that none shares a cache line, or a prefetched pair of them, with another.
 */
final class Channel {
    static final int CELLS = 512;
    static final int BULK_BYTES = 256 << 10;
    static final long CELL_RING = SharedFile.PAGE;
    static final long BULK_RING = CELL_RING + (long) CELLS * Cell.SIZE;
    static final long HALF = BULK_RING + BULK_BYTES;
    static final long SIZE = 2 * HALF;

    /** What a side that nobody polls wants the doorbell for. */
    static final int WANT_INPUT = 1;

    static final int WANT_ROOM = 2;

    static final int OPEN = 0;
    /** The side has written its last cell, and ends in order. */
    static final int LEFT = 1;

    static final int FAILED = 2;

    static final VarHandle INT = JAVA_INT.varHandle();
    static final VarHandle LONG = JAVA_LONG.varHandle();

    /** How many of the other half's cells, and then bulk bytes, this side has executed. */
    static final long CELLS_DONE = 0;

    static final long BULK_DONE = 8;
    private static final long WANTS = 128;
    private static final long KEY_IN_USE = 256;
    private static final long STATE = 384;
    private static final long BLAMED = 388;
    private static final long CAUSE = 512;
    private static final int CAUSE_BYTES = 384;

    /** The causes that mean the same to the peer. It hears of any other as a remote error. */
    private static final Set<Status> SHARED_CAUSES = EnumSet.of(
            Status.INVALID_KEY,
            Status.BOUNDS_VIOLATION,
            Status.ACCESS_VIOLATION,
            Status.RECEIVER_NOT_READY,
            Status.MESSAGE_TOO_LONG,
            Status.VERIFY_MISMATCH,
            Status.STORAGE_ERROR,
            Status.HIGH_WATERMARK,
            Status.PEER_STALLED,
            Status.PROTOCOL_ERROR,
            Status.ADDRESS_DENIED,
            Status.USER_DENIED,
            Status.ACCESS_KEY_MISMATCH,
            Status.OPERATION_NOT_ALLOWED);

    final MemorySegment mine;
    final MemorySegment theirs;
    /** The peer's half, for reading without the endpoint's lock. It holds zeros once the connection is gone. */
    private final MemorySegment peek;

    /** The addresses of the halves. They stay mapped while this object is reachable, through {@link #peek}. */
    final long mineAt;

    final long theirsAt;

    Channel(MemorySegment memory, MemorySegment view, boolean connector) {
        peek = view.asSlice(connector ? HALF : 0, HALF);
        mine = memory.asSlice(connector ? 0 : HALF, HALF);
        theirs = memory.asSlice(connector ? HALF : 0, HALF);
        mineAt = mine.address();
        theirsAt = theirs.address();
    }

    /** Asks for the doorbell, with a full fence unless it was asked for already. */
    void want(int wants) {
        if (Raw.getIntVolatile(mineAt + WANTS) != wants) {
            Raw.putIntVolatile(mineAt + WANTS, wants);
        }
    }

    /** Tells whether to ring for what was just published. The peer is rung once for each time that it asks. */
    boolean takeDoorbellRequest(int published) {
        VarHandle.fullFence();
        return (Raw.getIntVolatile(theirsAt + WANTS) & published) != 0 && Raw.exchangeInt(theirsAt + WANTS, 0) != 0;
    }

    /** Tells the peer which key is about to be used, with a full fence. */
    void announce(int key) {
        Raw.putIntVolatile(mineAt + KEY_IN_USE, key);
    }

    void retract() {
        Raw.putIntRelease(mineAt + KEY_IN_USE, 0);
    }

    /** Returns the first word of one of the peer's cells. It needs no lock. */
    long header(long index) {
        try {
            return Raw.getLongVolatile(theirsAt + Cell.offset(index));
        } finally {
            Reference.reachabilityFence(peek);
        }
    }

    int keyInUseByPeer() {
        return (int) INT.getVolatile(peek, KEY_IN_USE);
    }

    int peerState() {
        return Raw.getIntVolatile(theirsAt + STATE);
    }

    void leave() {
        INT.setVolatile(mine, STATE, LEFT);
    }

    /** Leaves the cause for the peer, with the ID of its request that is to blame, if any. */
    void fail(Failure cause, OptionalInt blamed) {
        byte[] text = (cause.status() + ": " + cause.message()).getBytes(StandardCharsets.US_ASCII);
        MemorySegment.copy(text, 0, mine, JAVA_BYTE, CAUSE, Math.min(text.length, CAUSE_BYTES));
        mine.set(JAVA_INT, BLAMED, blamed.isPresent() ? 1 : 0);
        mine.set(JAVA_INT, BLAMED + 4, blamed.orElse(0));
        INT.setVolatile(mine, STATE, FAILED);
    }

    OptionalInt blamedByPeer() {
        return theirs.get(JAVA_INT, BLAMED) == 0
                ? OptionalInt.empty()
                : OptionalInt.of(theirs.get(JAVA_INT, BLAMED + 4));
    }

    /** Reads the peer's cause, keeping only printable characters of its text. */
    Failure peerFailure() {
        var text = new StringBuilder();
        for (byte each : theirs.asSlice(CAUSE, CAUSE_BYTES).toArray(JAVA_BYTE)) {
            if (each == 0) {
                break;
            }
            text.append(each >= ' ' && each <= '~' && each != '"' ? (char) each : '?');
        }
        Status status = SHARED_CAUSES.stream()
                .filter(each -> text.indexOf(each + ":") == 0)
                .findAny()
                .orElse(Status.REMOTE_ERROR);
        return Failure.of(status, "The peer broke the connection, saying \"" + text + "\"");
    }
}
