package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.Endpoint;
import org.itapi.Handle;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Node;

/** One end of a model-based run: a real endpoint and its memory, beside what the reference model says they hold. */
final class ModelSide extends Node {
    /** Memory is the peer's target, then constant sources, then sinks that a round uses once each. */
    static final int TARGET = 128 << 10;

    static final int SINKS = 2 * TARGET;
    static final int SIZE = 1 << 20;

    /** Where a side's memory comes from. */
    enum Memory {
        ALLOCATED,
        REGISTERED,
        MAPPED,
        /** A sparse file of 5 GiB, in which the peer's target lies across the 4 GiB mark. */
        HUGE
    }

    /** What the model expects of a completion. */
    record Outcome(Operation operation, long cookie, Status status, long length, int immediate, int unlinkedKey) {
        static Outcome of(Completion real) {
            return new Outcome(
                    real.operation(),
                    real.cookie(),
                    real.status(),
                    real.length(),
                    real.immediate(),
                    real.unlinkedKey());
        }
    }

    /** A key that the peer holds, on a part of the target. If it is loose, it grants more than the peer uses. */
    record HeldKey(Handle handle, RemoteBuffer remote, int offset, Set<Access> rights, boolean loose) {
        int length() {
            return (int) remote.length();
        }
    }

    final Endpoint endpoint = endpoint(patient().withOutboundReadDepth(3));
    final LocalMemoryRegion memory;

    /** Where the modelled bytes start in that region. */
    final long base;

    final byte[] model = new byte[SIZE];
    final List<HeldKey> live = new ArrayList<>();
    final List<HeldKey> dead = new ArrayList<>();
    final Queue<Outcome> sends = new ArrayDeque<>();
    final Queue<Outcome> receives = new ArrayDeque<>();
    final Set<LocalMemoryRegion> linkable = new HashSet<>();
    long cookies;
    private final Arena arena = Arena.ofShared();
    private int nextSink = SINKS;

    ModelSide(String adapter, Memory kind, Path file, SplittableRandom random) {
        super(adapter);
        base = kind == Memory.HUGE ? (4L << 30) - TARGET / 2 : 0;
        memory = switch (kind) {
            case ALLOCATED -> zone.allocate(SIZE);
            case REGISTERED -> zone.register(arena.allocate(SIZE, 4096));
            case MAPPED -> zone.map(file, 0, SIZE, MapMode.READ_WRITE);
            case HUGE -> zone.map(file, 0, 5L << 30, MapMode.READ_WRITE);
        };
        random.nextBytes(model);
        slice(0, SIZE).segment().copyFrom(MemorySegment.ofArray(model));
    }

    LocalBuffer slice(int offset, int length) {
        return memory.slice(base + offset, length);
    }

    /** Returns the offset of a sink that nothing else uses in this round. */
    int sink(int length) {
        nextSink += length + 8;
        return nextSink - length;
    }

    boolean hasSinkRoom() {
        return nextSink < SIZE - 2 * TARGET;
    }

    /** Takes every expected completion, and compares it with the model's. */
    void settle() {
        while (!sends.isEmpty() || !receives.isEmpty()) {
            Completion real = completions.take(WAIT);
            Queue<Outcome> queue = real.operation() == Operation.RECEIVE ? receives : sends;
            assertEquals(queue.poll(), Outcome.of(real), () -> "connection event: " + connections.tryTake());
        }
        nextSink = SINKS;
    }

    void compare() {
        assertEquals(0, completions.pending(), "completions that the model does not have");
        assertEquals(
                -1,
                slice(0, SIZE).segment().mismatch(MemorySegment.ofArray(model)),
                "memory differs from the model at");
    }

    @Override
    public void close() {
        super.close();
        arena.close();
    }
}
