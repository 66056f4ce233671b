package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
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

    /** A key that the peer holds, on a part of the target. */
    record HeldKey(Handle handle, RemoteBuffer remote, int offset, Set<Access> rights) {
        int length() {
            return (int) remote.length();
        }
    }

    final Endpoint endpoint = endpoint(patient().withOutboundReadDepth(3));
    final LocalMemoryRegion memory;
    final byte[] model = new byte[SIZE];
    final List<HeldKey> live = new ArrayList<>();
    final List<HeldKey> dead = new ArrayList<>();
    final Queue<Outcome> sends = new ArrayDeque<>();
    final Queue<Outcome> receives = new ArrayDeque<>();
    final Set<LocalMemoryRegion> linkable = new HashSet<>();
    long cookies;
    private final Arena arena = Arena.ofShared();
    private int nextSink = SINKS;

    ModelSide(String adapter, boolean allocated, SplittableRandom random) {
        super(adapter);
        memory = allocated ? zone.allocate(SIZE) : zone.register(arena.allocate(SIZE, 4096));
        random.nextBytes(model);
        memory.segment().copyFrom(MemorySegment.ofArray(model));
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
        assertEquals(-1, memory.segment().mismatch(MemorySegment.ofArray(model)), "memory differs from the model at");
    }

    @Override
    public void close() {
        super.close();
        arena.close();
    }
}
