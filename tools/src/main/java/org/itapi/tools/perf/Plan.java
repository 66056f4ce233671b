package org.itapi.tools.perf;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.itapi.RemoteBuffer;
import org.itapi.tools.support.CommandFailure;

/**
 * What both sides do in one session. The client chooses it, and sends it as private data.
 *
 * @param batch how many posts of a bandwidth test share one completion
 * @param idle how many more endpoints are connected to the same dispatcher, and then left alone
 * @param exclusive whether each side owns its dispatcher and posts in bulk
 */
record Plan(
        Workload workload,
        int size,
        int batch,
        Waiting waiting,
        boolean registered,
        int idle,
        Placement placement,
        boolean exclusive) {
    static final int MOST_SIZE = 1 << 30;
    static final int MOST_BATCH = 256;
    static final int MOST_IDLE = 100_000;

    /** "prf", and the version of the protocol. */
    private static final int MAGIC = 0x70726601;

    /** The same layout, for an exclusive plan. A server that lacks the mode refuses it, and would ignore a flag. */
    private static final int EXCLUSIVE_MAGIC = 0x70726602;

    private static final int BYTES = 20;

    /** How a side waits for completions. The order is part of the protocol. */
    enum Waiting {
        POLL,
        BLOCK,
        VIRTUAL
    }

    /** Where the two sides run. The order is part of the protocol. */
    enum Placement {
        /** Wherever the scheduler puts them. */
        FREE,
        /** Each on a CPU that the user chose for it. */
        PINNED,
        /** On one CPU, where spinning is useless. */
        SHARED;

        /** Returns the placement of two processes of this host that nobody pins. */
        static Placement unpinned() {
            return Runtime.getRuntime().availableProcessors() == 1 ? SHARED : FREE;
        }
    }

    /** A client's request: its plan, and the memory that the server may write. */
    record Offer(Plan plan, RemoteBuffer memory) {}

    /** Returns 64 for small messages, and for large ones as many as make 4 MiB. */
    static int defaultBatch(int size) {
        return Math.clamp((4 << 20) / size, 1, 64);
    }

    /** Returns how many batches may be unfinished: two, or four default batches' worth of posts if that is more. */
    int batchesInFlight() {
        return Math.max(2, 4 * defaultBatch(size) / batch);
    }

    /** Returns why this plan cannot run, if it cannot. */
    Optional<String> fault() {
        if (size < 1 || size > MOST_SIZE) {
            return Optional.of("--size must be from 1 to %d, but is %d.".formatted(MOST_SIZE, size));
        } else if (batch < 1 || batch > MOST_BATCH) {
            return Optional.of("--batch must be from 1 to %d, but is %d.".formatted(MOST_BATCH, batch));
        } else if (idle < 0 || idle > MOST_IDLE) {
            return Optional.of("--idle must be from 0 to %d, but is %d.".formatted(MOST_IDLE, idle));
        } else if (workload == Workload.ATOMIC_LAT && size != Long.BYTES) {
            return Optional.of("An atomic operation has 8 bytes, but --size is %d.".formatted(size));
        } else if (workload == Workload.WRITE_LAT && waiting != Waiting.POLL) {
            return Optional.of("write-lat watches memory, so it cannot block. Leave --wait out, or use send-lat.");
        }
        return Optional.empty();
    }

    byte[] offer(RemoteBuffer memory) {
        return ByteBuffer.allocate(BYTES + RemoteBuffer.BYTES)
                .putInt(exclusive ? EXCLUSIVE_MAGIC : MAGIC)
                .put(code(workload))
                .put(code(waiting))
                .put((byte) (registered ? 1 : 0))
                .put(code(placement))
                .putInt(size)
                .putInt(batch)
                .putInt(idle)
                .put(memory.toBytes())
                .array();
    }

    /** Reads what {@link #offer} wrote, trusting none of it. */
    static Offer parse(byte[] privateData) {
        ByteBuffer in = ByteBuffer.wrap(privateData);
        if (privateData.length < BYTES + RemoteBuffer.BYTES
                || (in.getInt(0) != MAGIC && in.getInt(0) != EXCLUSIVE_MAGIC)) {
            throw new CommandFailure("The client is not itapi perf of this version.");
        }
        var plan = new Plan(
                constant(Workload.values(), in.get(4)),
                in.getInt(8),
                in.getInt(12),
                constant(Waiting.values(), in.get(5)),
                in.get(6) != 0,
                in.getInt(16),
                constant(Placement.values(), in.get(7)),
                in.getInt(0) == EXCLUSIVE_MAGIC);
        plan.fault().ifPresent(fault -> {
            throw new CommandFailure("The client's plan is wrong: " + fault);
        });
        return new Offer(plan, RemoteBuffer.fromBytes(Arrays.copyOfRange(privateData, BYTES, privateData.length)));
    }

    /** Does one side's work on the kind of thread that the plan names. */
    <T> T onThread(Supplier<T> work) {
        if (waiting != Waiting.VIRTUAL) {
            return work.get();
        }
        try {
            return CompletableFuture.supplyAsync(work, Thread::startVirtualThread)
                    .join();
        } catch (java.util.concurrent.CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    @SuppressWarnings("EnumOrdinal") // Both sides have the same version.
    private static byte code(Enum<?> constant) {
        return (byte) constant.ordinal();
    }

    private static <E> E constant(E[] constants, int code) {
        if (code < 0 || code >= constants.length) {
            throw new CommandFailure("The client's plan has the unknown code %d.".formatted(code));
        }
        return constants[code];
    }
}
