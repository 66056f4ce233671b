package org.itapi.roce.rc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.FlushMode;
import org.itapi.HashAlgorithm;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random programs in both directions at once, under 10% each of loss, duplication and reordering. The reference model
 * carries each operation out on a copy of the peer's memory as it is posted, so an atomic that ran twice, or not at all,
 * shows in every later result.
 */
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("chaos.programs", 12);
    private static final int OPERATIONS = 400;
    private static final int SLOT = 6000;
    private static final int TARGET = 1 << 14;
    /** Atomics crowd into these first bytes. */
    private static final int WORDS = 4;

    static LongStream seeds() {
        long first = Long.getLong("chaos.seed", 1);
        return LongStream.range(first, first + SEEDS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void matchesTheReferenceModel(long seed) {
        try (var simulation = new Simulation(seed, 256 << (seed % 3), seed % 2 == 0, Terms.UNTIL_TIMEOUT)) {
            simulation.trouble = 0.1;
            var random = new SplittableRandom(seed);
            var there = new Program(simulation, simulation.first, simulation.second, random);
            var back = new Program(simulation, simulation.second, simulation.first, random);
            simulation.runUntil(() -> {
                there.advance();
                back.advance();
                check(simulation.first, there.sent, back.received);
                check(simulation.second, back.sent, there.received);
                return there.isDone() && back.isDone();
            });
            for (Program program : List.of(there, back)) {
                assertEquals(
                        -1, program.model.mismatch(program.target.segment()), "the memory differs from the model at");
                assertTrue(program.from.counted(Counter.RESENT_PACKETS) > 0
                        && program.to.counted(Counter.DROPPED_PACKETS) > 0);
                assertTrue(program.to.counted(Counter.RECEIVER_WAITS) > 0, "no Send met a receiver that was not ready");
            }
        }
    }

    private static void check(
            Simulation.End end, ArrayDeque<Consumer<Completion>> sent, ArrayDeque<Consumer<Completion>> received) {
        end.completions.drain(
                completion -> (completion.orThrow().operation() == Operation.RECEIVE ? received : sent)
                        .remove()
                        .accept(completion),
                64);
    }

    /** One direction's operations, each with the check of its completion. */
    private static final class Program {
        final Simulation.End from;
        final Simulation.End to;
        final LocalMemoryRegion target;
        final MemorySegment model = MemorySegment.ofArray(new long[TARGET / Long.BYTES]);
        final ArrayDeque<Consumer<Completion>> sent = new ArrayDeque<>();
        final ArrayDeque<Consumer<Completion>> received = new ArrayDeque<>();

        private final Simulation simulation;
        private final SplittableRandom random;
        private final LocalMemoryRegion local;
        private final LocalMemoryRegion inbox;
        private int posted;
        private int messages;
        private int receives;
        private boolean readSinceFence;

        Program(Simulation simulation, Simulation.End from, Simulation.End to, SplittableRandom random) {
            this.simulation = simulation;
            this.from = from;
            this.to = to;
            this.random = random;
            ProtectionZone zone = simulation.node.zone;
            target = zone.allocate(
                    TARGET,
                    Access.REMOTE_READ,
                    Access.REMOTE_WRITE,
                    Access.REMOTE_ATOMIC,
                    Access.REMOTE_FLUSH,
                    Access.REMOTE_ATOMIC_WRITE,
                    Access.REMOTE_VERIFY);
            local = zone.allocate((long) OPERATIONS * SLOT);
            inbox = zone.allocate((long) OPERATIONS * SLOT);
        }

        boolean isDone() {
            return posted == OPERATIONS && sent.isEmpty() && received.isEmpty();
        }

        void advance() {
            assertEquals(
                    0,
                    simulation.node.connections.pending(),
                    () -> simulation.node.connections.tryTake().toString());
            // Receives come late now and then.
            if (receives < messages && random.nextInt(receives % 8 == 0 ? 400 : 2) == 0) {
                to.endpoint.postReceive(inbox.slice((long) receives * SLOT, SLOT), receives++);
            }
            if (posted < OPERATIONS && sent.size() < 24 && random.nextInt(4) == 0) {
                post(posted++);
            }
        }

        private void post(int cookie) {
            int length =
                    random.nextInt(3) == 0 ? 256 * random.nextInt(9) : random.nextInt(random.nextBoolean() ? 64 : SLOT);
            int offset = random.nextInt(8 * WORDS, TARGET - length);
            int word = 8 * random.nextInt(WORDS);
            LocalBuffer buffer = local.slice((long) cookie * SLOT, length);
            LocalBuffer result = local.slice((long) cookie * SLOT, 8);
            RemoteBuffer range = target.remoteBuffer().slice(offset, length);
            RemoteBuffer counter = target.remoteBuffer().slice(word, 8);
            long old = model.get(JAVA_LONG, word);
            long value = random.nextLong();
            Endpoint endpoint = from.endpoint;
            switch (random.nextInt(from.terms.itapiPeer() ? 11 : 9)) {
                case 0 -> {
                    byte[] data = fill(cookie, length);
                    endpoint.postSend(buffer, cookie);
                    expectReceive(length, (completion, slot) -> assertArrayEquals(data, slot.toArray(JAVA_BYTE)));
                }
                case 1, 2 -> {
                    MemorySegment.copy(fill(cookie, length), 0, model, JAVA_BYTE, offset, length);
                    // Without the fence, a Read that is asked again may see this Write.
                    PostFlags flags = readSinceFence ? PostFlags.READ_FENCE : PostFlags.NONE;
                    readSinceFence = false;
                    if (random.nextBoolean()) {
                        endpoint.postWrite(buffer, range, cookie, flags);
                    } else {
                        endpoint.postWriteWithImmediate(buffer, range, cookie, cookie, flags);
                        expectReceive(length, (completion, _) -> assertEquals(cookie, completion.immediate()));
                    }
                }
                case 3 -> {
                    readSinceFence = true;
                    int start = random.nextBoolean() ? 0 : offset;
                    endpoint.postRead(buffer, target.remoteBuffer().slice(start, length), cookie);
                    expect(cookie, model.asSlice(start, length));
                    return;
                }
                case 4, 5 -> {
                    endpoint.postFetchAdd(result, counter, value, cookie);
                    expect(cookie, model.asSlice(word, 8));
                    model.set(JAVA_LONG, word, old + value);
                    return;
                }
                case 6 -> {
                    boolean matches = random.nextBoolean();
                    endpoint.postCompareSwap(result, counter, matches ? old : ~old, value, cookie);
                    expect(cookie, model.asSlice(word, 8));
                    model.set(JAVA_LONG, word, matches ? value : old);
                    return;
                }
                case 7 -> {
                    endpoint.postAtomicWrite(counter, value, cookie);
                    model.set(JAVA_LONG, word, value);
                }
                case 8 -> endpoint.postFlush(range, FlushMode.VISIBLE, cookie);
                case 9 -> {
                    endpoint.postVerifyCompute(result.slice(0, 4), range, cookie);
                    expect(cookie, MemorySegment.ofArray(hash(offset, length)));
                    return;
                }
                default -> {
                    MemorySegment.copy(hash(offset, length), 0, local.segment(), JAVA_BYTE, (long) cookie * SLOT, 4);
                    endpoint.postVerifyCheck(result.slice(0, 4), range, cookie);
                }
            }
            expect(cookie, MemorySegment.NULL);
        }

        private byte[] hash(int offset, int length) {
            return HashAlgorithm.CRC32C.hash(
                    MemorySegment.ofArray(model.asSlice(offset, length).toArray(JAVA_BYTE)));
        }

        private byte[] fill(int cookie, int length) {
            byte[] data = new byte[length];
            random.nextBytes(data);
            MemorySegment.copy(data, 0, local.segment(), JAVA_BYTE, (long) cookie * SLOT, length);
            return data;
        }

        /** Expects an operation to complete in its turn, with these bytes in its buffer. */
        private void expect(int cookie, MemorySegment result) {
            byte[] bytes = result.toArray(JAVA_BYTE);
            sent.add(completion -> {
                assertEquals(cookie, completion.cookie());
                assertArrayEquals(
                        bytes,
                        local.segment()
                                .asSlice((long) cookie * SLOT, bytes.length)
                                .toArray(JAVA_BYTE),
                        completion::toString);
            });
        }

        private void expectReceive(int length, BiConsumer<Completion, MemorySegment> check) {
            long message = messages++;
            received.add(completion -> {
                assertEquals(List.of(message, (long) length), List.of(completion.cookie(), completion.length()));
                check.accept(completion, inbox.segment().asSlice(message * SLOT, length));
            });
        }
    }
}
