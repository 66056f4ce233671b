package org.itapi.storage.engine;

import java.lang.foreign.MemorySegment;
import java.util.function.ToIntFunction;

/**
 * What a parsed command needs done.
 *
 * @param length the bytes that the action is given to fill or to use, {@link Limits#TRANSFER} at most
 * @param action returns {@link #OK}, or the protocol's own positive code for an error
 * @param source where on the disk a plain read begins, so that a {@link Cache} can stand in for the action
 */
public record Work(Direction direction, int length, Effect effect, ToIntFunction<MemorySegment> action, long source) {
    static final long NO_SOURCE = -1;

    public static final int OK = 0;

    /** In place of an action's result, for a command that was aborted. */
    public static final int ABORTED = -1;

    /** Where data goes, as the initiator sees it. */
    public enum Direction {
        IN,
        OUT
    }

    /** What the action does to the disk. */
    public enum Effect {
        /** Nothing, so it runs at once under the connection's lock, and is answered even while the disk hangs. */
        NONE,
        KEEPS_BLOCKS,
        CHANGES_BLOCKS
    }

    public Work(Direction direction, int length, Effect effect, ToIntFunction<MemorySegment> action) {
        this(direction, length, effect, action, NO_SOURCE);
    }

    /** Ends a command with no data. */
    public static Work result(int code) {
        return new Work(Direction.IN, 0, Effect.NONE, _ -> code);
    }

    /** Sends the first {@code length} bytes of an answer, and zeros where that is shorter. */
    public static Work answer(byte[] answer, int length) {
        return new Work(Direction.IN, length, Effect.NONE, data -> {
            MemorySegment.copy(
                    MemorySegment.ofArray(answer), 0, data.fill((byte) 0), 0, Math.min(answer.length, length));
            return OK;
        });
    }

    public static Work flush(Disk disk, int failure) {
        return new Work(Direction.IN, 0, Effect.KEEPS_BLOCKS, _ -> disk.flush() ? OK : failure);
    }

    /** Reads checked blocks. With {@code forced}, the FUA bit, they are made durable first. */
    public static Work read(Disk disk, long block, int length, boolean forced, int failure) {
        return new Work(
                Direction.IN,
                length,
                Effect.KEEPS_BLOCKS,
                data -> (!forced || disk.flush()) && disk.read(block, data) ? OK : failure,
                forced ? NO_SOURCE : block * Disk.BLOCK);
    }

    /** Writes checked blocks. With {@code forced}, the FUA bit, they are durable before the command ends. */
    public static Work write(Disk disk, long block, int length, boolean forced, int failure) {
        return new Work(
                Direction.OUT,
                length,
                Effect.CHANGES_BLOCKS,
                data -> disk.write(block, data) && (!forced || disk.flush()) ? OK : failure);
    }
}
