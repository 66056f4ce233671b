package org.itapi.sockets.core;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.core.Blocks.Block;
import org.jspecify.annotations.Nullable;

/**
 * Carries out a connection's one-sided operations in order, in pieces that pass through memory of its own. So the caller's
 * memory may be of any kind and size, and is free at once when the caller gives up. Used under the connection's lock.
 */
final class Transfers implements SendQueue.Borrower {
    private static final int PIECE = 128 << 10;
    private static final int LARGEST_STAGING = 512 << 10;

    /** Leaves room in the send queue for the stream. */
    private static final int MOST_PIECES = 8;

    private record Piece(Transfer transfer, long offset, int length, int stagedAt) {}

    private final Endpoint endpoint;
    private final SendQueue queue;
    private final Blocks blocks;
    private final Consumer<Transfer> finished;
    private final Access[] stagingAccess;
    private final boolean canRead;
    private final ArrayDeque<Transfer> waiting = new ArrayDeque<>();
    private final ArrayDeque<Piece> inFlight = new ArrayDeque<>();
    private @Nullable Staging staging;
    private int readsInFlight;

    /** @param finished gets each transfer whose outcome nobody waits to publish */
    Transfers(Endpoint endpoint, SendQueue queue, Blocks blocks, Consumer<Transfer> finished) {
        this.endpoint = endpoint;
        this.queue = queue;
        this.blocks = blocks;
        this.finished = finished;
        stagingAccess = endpoint.capabilities().contains(Capability.READ_SINK_NEEDS_REMOTE_WRITE)
                ? new Access[] {Access.REMOTE_WRITE}
                : new Access[0];
        canRead =
                endpoint.connection().map(info -> info.outboundReadDepth() > 0).orElse(true);
    }

    void add(Transfer transfer) {
        if (transfer.isAtomic() && !endpoint.capabilities().contains(Capability.ATOMICS)) {
            fail(transfer, new IOException("This connection has no atomic operations. Use an adapter that has."));
        } else if (transfer.operation != Operation.WRITE && !canRead) {
            fail(transfer, new IOException("The peer serves no Reads or atomic operations: its read depth is 0."));
        } else if (transfer.length() == 0) {
            succeed(transfer, 0);
        } else {
            waiting.add(transfer);
        }
    }

    boolean isBusy() {
        return !waiting.isEmpty() || !inFlight.isEmpty();
    }

    /** Posts as many pieces as there is room for. */
    void advance() {
        for (Transfer next; (next = waiting.peek()) != null; ) {
            if (next.isOver() || next.posted == next.length()) {
                waiting.remove();
            } else if (inFlight.size() == MOST_PIECES || !queue.hasRoomForData() || !postPiece(next)) {
                return;
            }
        }
    }

    @Override
    public void completed(int bytes) {
        Piece piece = inFlight.remove();
        Transfer transfer = piece.transfer;
        Staging ring = Objects.requireNonNull(staging);
        if (transfer.operation == Operation.READ) {
            readsInFlight--;
            copy(transfer, ring.block.chunk().memory(), piece.stagedAt, transfer.local, piece.offset, piece.length);
        }
        if (piece.offset + piece.length == transfer.length()) {
            succeed(transfer, transfer.isAtomic() ? ring.block.bytes().getLong(piece.stagedAt) : transfer.length());
        }
        ring.completed(bytes);
    }

    /** Fails all that is unfinished. Pieces in flight may still complete, and then touch nothing of the caller's. */
    void failAll(Supplier<IOException> cause) {
        for (Piece piece : List.copyOf(inFlight)) {
            fail(piece.transfer, cause.get());
        }
        while (!waiting.isEmpty()) {
            fail(waiting.remove(), cause.get());
        }
    }

    boolean holdsExtra() {
        return staging != null;
    }

    void trim() {
        if (staging != null && staging.isEmpty()) {
            blocks.give(staging.block);
            staging = null;
        }
    }

    void fail(Transfer transfer, Throwable cause) {
        if (transfer.finish(0, cause)) {
            finished.accept(transfer);
        }
    }

    private void succeed(Transfer transfer, long value) {
        if (transfer.finish(value, null)) {
            finished.accept(transfer);
        }
    }

    /** Returns false if the piece must wait for room. */
    private boolean postPiece(Transfer transfer) {
        long left = transfer.length() - transfer.posted;
        Staging ring;
        try {
            ring = stagingFor(left);
        } catch (ItException e) {
            fail(transfer, new IOException(e.getMessage(), e));
            return true;
        }
        int length = (int) Math.min(left, Math.min(PIECE, ring.room()));
        if (length == 0) {
            return false;
        }
        var piece = new Piece(transfer, transfer.posted, length, ring.head());
        if (transfer.operation == Operation.WRITE) {
            copy(transfer, transfer.local, piece.offset, ring.block.chunk().memory(), piece.stagedAt, length);
        }
        if (!transfer.isOver()) {
            // Keeps the results of atomic operations aligned.
            int borrowed = (length + 7) & -8;
            ring.borrow(borrowed);
            inFlight.add(piece);
            transfer.posted += length;
            post(piece, ring.block.region(), borrowed);
        }
        return true;
    }

    private void post(Piece piece, LocalMemoryRegion region, int borrowed) {
        Transfer transfer = piece.transfer;
        RemoteBuffer remote = transfer.remote;
        int at = piece.stagedAt;
        // A Write's completion says nothing of the peer. An empty Read behind it does.
        boolean confirms = transfer.operation == Operation.WRITE && transfer.posted == transfer.length() && canRead;
        long cookie = queue.begin(confirms ? 2 : 1, this, borrowed);
        // A change must not overtake a Read that was asked for before it.
        PostFlags fence = readsInFlight > 0 ? PostFlags.READ_FENCE : PostFlags.NONE;
        SendQueue.require(
                switch (transfer.operation) {
                    case READ -> {
                        readsInFlight++;
                        yield endpoint.tryPostRead(
                                region, at, piece.length, remote, piece.offset, cookie, PostFlags.NONE);
                    }
                    case FETCH_ADD -> endpoint.tryPostFetchAdd(region, at, remote, 0, transfer.operand, cookie, fence);
                    case COMPARE_SWAP ->
                        endpoint.tryPostCompareSwap(
                                region, at, remote, 0, transfer.expected, transfer.operand, cookie, fence);
                    default ->
                        endpoint.tryPostWrite(
                                region,
                                at,
                                piece.length,
                                remote,
                                piece.offset,
                                confirms ? SendQueue.SILENT : cookie,
                                confirms ? fence.with(SendQueue.FIRST_OF_TWO) : fence);
                });
        if (confirms) {
            SendQueue.require(endpoint.tryPostRead(region, at, 0, remote, 0, cookie, PostFlags.NONE));
        }
    }

    private Staging stagingFor(long length) {
        int size = Staging.sizeFor(length, LARGEST_STAGING);
        if (size > Blocks.LEAST_EXTRA && (staging == null || (staging.block.size() < size && staging.isEmpty()))) {
            Block block = blocks.tryTake(size, stagingAccess);
            if (block != null) {
                trim();
                staging = new Staging(block, 0);
            }
        }
        if (staging == null) {
            staging = new Staging(blocks.take(Blocks.LEAST_EXTRA, stagingAccess), 0);
        }
        return staging;
    }

    /** A closed arena or a file that was cut short fails that transfer alone. */
    private void copy(Transfer transfer, MemorySegment from, long fromAt, MemorySegment to, long toAt, int length) {
        if (transfer.isOver()) {
            return;
        }
        try {
            MemorySegment.copy(from, JAVA_BYTE, fromAt, to, JAVA_BYTE, toAt, length);
            if (transfer.local.isNative()) {
                Blocks.throwIfFaulted();
            }
        } catch (IllegalStateException | InternalError e) {
            fail(transfer, new IOException("The local memory is gone. Keep it until the future is done.", e));
        }
    }
}
