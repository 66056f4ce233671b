package org.itapi.storage.engine;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.itapi.Capability;
import org.itapi.Endpoint;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A connection's posts. Each slot has a buffer for a request and one for its reply, and is the cookie of both. What does
 * not fit the send queue waits its turn. Guarded by the connection's lock.
 */
final class Wire {
    /**
     * A slot is posted again when its reply completes, and on a device the initiator may have spent that credit by then.
     * So each credit has two, and some are left for messages that need none.
     */
    static final int SLOTS = 2 * Limits.CREDITS + 16;

    static final int SEND_DEPTH = 256;

    /** The cookie of an operation whose completion matters only for its room. */
    static final long NO_SLOT = -1;

    private final Endpoint endpoint;
    private final LocalMemoryRegion messages;
    private final long requestBytes;
    private final long responseBytes;
    private final Queue<BooleanSupplier> backlog = new ArrayDeque<>();

    volatile @Nullable Thread poller;

    Wire(Endpoint endpoint, Service service) {
        this.endpoint = endpoint;
        requestBytes = service.longestRequest();
        responseBytes = service.longestResponse();
        messages = endpoint.zone().allocate(SLOTS * (requestBytes + responseBytes));
        for (int slot = 0; slot < SLOTS; slot++) {
            receive(slot);
        }
    }

    boolean canUnlink() {
        return endpoint.capabilities().contains(Capability.REMOTE_UNLINK);
    }

    void receive(int slot) {
        endpoint.postReceive(messages.slice(slot * requestBytes, requestBytes), slot, flags());
    }

    ByteBuffer request(int slot, int length) {
        var copy = new byte[length];
        MemorySegment.copy(messages.segment(), slot * requestBytes, MemorySegment.ofArray(copy), 0, length);
        return ByteBuffer.wrap(copy);
    }

    /** Sends all of a buffer's array. */
    @SuppressWarnings("ByteBufferBackingArray")
    void send(int slot, ByteBuffer response, OptionalInt key) {
        long offset = SLOTS * requestBytes + slot * responseBytes;
        int length = response.capacity();
        messages.segment().asSlice(offset, responseBytes).copyFrom(MemorySegment.ofArray(response.array()));
        post(
                key.isPresent() && canUnlink()
                        ? () -> endpoint.tryPostSendAndUnlink(messages, offset, length, key.getAsInt(), slot, flags())
                        : () -> endpoint.tryPostSend(messages, offset, length, slot, flags()));
    }

    /** Moves a command's data from or to the initiator's pieces. The last Read has the slot as its cookie. */
    void move(Work.Direction direction, LocalMemoryRegion region, long start, Command command) {
        long end = start + command.work.length();
        long next = start;
        for (RemoteBuffer piece : command.remote) {
            long offset = next;
            long length = Math.min(piece.length(), end - offset);
            if (length == 0) {
                continue;
            }
            next += length;
            long cookie = next == end ? command.slot : NO_SLOT;
            post(
                    direction == Work.Direction.IN
                            ? () -> endpoint.tryPostWrite(region, offset, length, piece, 0, NO_SLOT, PostFlags.MORE)
                            : () -> endpoint.tryPostRead(region, offset, length, piece, 0, cookie, flags()));
        }
    }

    /** Posts what waited for room. */
    void resume() {
        for (BooleanSupplier first; (first = backlog.peek()) != null && first.getAsBoolean(); ) {
            backlog.remove();
        }
    }

    /** The poller's posts leave together, with its next poll. */
    private PostFlags flags() {
        return Thread.currentThread().equals(poller) ? PostFlags.MORE : PostFlags.NONE;
    }

    private void post(BooleanSupplier attempt) {
        if (!backlog.isEmpty() || !attempt.getAsBoolean()) {
            backlog.add(attempt);
        }
    }
}
