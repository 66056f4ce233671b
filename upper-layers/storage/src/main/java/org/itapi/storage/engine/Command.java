package org.itapi.storage.engine;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.itapi.RemoteBuffer;
import org.itapi.util.MemoryAllocator.Lease;
import org.jspecify.annotations.Nullable;

/**
 * One message from an initiator, until its reply has left. It holds one of the connection's receives for that long,
 * which bounds what an initiator can pile up. Use it under the connection's lock.
 */
public final class Command {
    private static final Work NO_WORK = Work.result(Work.OK);

    final Connection connection;
    final int slot;
    private final ByteBuffer request;

    long tag;
    Work work = NO_WORK;
    List<RemoteBuffer> remote = List.of();
    IntConsumer finish = _ -> {};

    /** Whether the work has been started, and has not finished. */
    boolean abortable;

    boolean lastOfConnection;

    @Nullable
    Lease buffer;

    /** Set by an abort, and completed when the command no longer uses the disk or the initiator's memory. */
    volatile @Nullable CompletableFuture<Boolean> aborted;

    Command(Connection connection, int slot, ByteBuffer request) {
        this.connection = connection;
        this.slot = slot;
        this.request = request;
    }

    /** Returns a copy of the message, which the initiator can no longer change. */
    public ByteBuffer request() {
        return request;
    }

    /**
     * Moves the data and runs the action. Then {@code finish} gets its result or {@link Work#ABORTED}, under the
     * connection's lock, and must reply or drop.
     *
     * @param tag what an abort calls this command
     * @param remote the initiator's buffer. It must hold all data that goes out; data that goes in is cut to it
     */
    public void start(long tag, Work work, List<RemoteBuffer> remote, IntConsumer finish) {
        this.tag = tag;
        this.work = work;
        this.remote = remote;
        this.finish = finish;
        connection.pipeline.start(this);
    }

    public void reply(ByteBuffer response) {
        reply(response, OptionalInt.empty());
    }

    /** Replies, and unlinks a key of the initiator's if there is one and the adapter can. */
    public void reply(ByteBuffer response, OptionalInt key) {
        connection.pipeline.reply(this, response, key);
    }

    /** Replies, takes no more requests, and ends the connection once the reply has left. */
    public void replyAndEnd(ByteBuffer response, @Nullable String complaint) {
        lastOfConnection = true;
        connection.stopReceiving(complaint);
        reply(response);
    }

    /** Ends the command without a reply. */
    public void drop() {
        connection.pipeline.release(this);
    }

    boolean isCancelled() {
        return aborted != null || connection.isEnded();
    }
}
