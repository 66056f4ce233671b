package org.itapi.storage.engine;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;
import org.itapi.LocalMemoryRegion;
import org.itapi.storage.engine.Work.Direction;
import org.itapi.storage.engine.Work.Effect;
import org.itapi.util.MemoryAllocator;
import org.itapi.util.MemoryAllocator.Lease;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection's commands through their steps: wait for a buffer, fetch data by Read, run the action, deliver data
 * by Write, reply. Guarded by the connection's lock.
 */
final class Pipeline {
    /** The disk's cache, as this connection has registered it. */
    record Cached(Cache cache, LocalMemoryRegion region) {}

    private final Wire wire;
    private final MemoryAllocator buffers;
    private final Workers workers;
    private final @Nullable Cached cached;
    private final @Nullable Command[] commands = new Command[Wire.SLOTS];

    /** In order of arrival, so that small commands cannot starve a large one. */
    private final Queue<Command> waitingForBuffer = new ArrayDeque<>();

    Pipeline(Wire wire, MemoryAllocator buffers, Workers workers, @Nullable Cached cached) {
        this.wire = wire;
        this.buffers = buffers;
        this.workers = workers;
        this.cached = cached;
    }

    Command received(Connection connection, int slot, int length) {
        var command = new Command(connection, slot, wire.request(slot, length));
        commands[slot] = command;
        return command;
    }

    Command inSlot(int slot) {
        return Objects.requireNonNull(commands[slot]);
    }

    void start(Command command) {
        command.abortable = true;
        Work work = command.work;
        if (work.length() == 0) {
            run(command);
        } else if (cached != null
                && work.source() != Work.NO_SOURCE
                && !workers.hasStaleWrite()
                && cached.cache.holds(work.source(), work.length())) {
            wire.move(Direction.IN, cached.region, work.source(), command);
            finish(command, Work.OK);
        } else {
            waitingForBuffer.add(command);
            handOutBuffers();
        }
    }

    private void handOutBuffers() {
        for (Command command; (command = waitingForBuffer.peek()) != null; ) {
            Lease buffer = buffers.tryAllocate(command.work.length()).orElse(null);
            if (buffer == null) {
                return;
            }
            waitingForBuffer.remove();
            command.buffer = buffer;
            if (command.work.direction() == Direction.OUT) {
                wire.move(Direction.OUT, buffer.region(), buffer.offset(), command);
            } else {
                run(command);
            }
        }
    }

    /** Runs the action of a command that has its buffer, and any data that goes out. */
    void run(Command command) {
        MemorySegment data = command.buffer == null ? MemorySegment.NULL : command.buffer.segment();
        if (command.isCancelled()) {
            finish(command, Work.ABORTED);
        } else if (command.work.effect() == Effect.NONE) {
            finish(command, command.work.action().applyAsInt(data));
        } else {
            workers.submit(command, data, result -> command.connection.locked(() -> finish(command, result)));
        }
    }

    private void finish(Command command, int result) {
        command.abortable = false;
        CompletableFuture<Boolean> aborted = command.aborted;
        if (aborted != null) {
            command.finish.accept(Work.ABORTED);
            aborted.complete(true);
            return;
        }
        if (result == Work.OK && command.buffer != null && command.work.direction() == Direction.IN) {
            wire.move(Direction.IN, command.buffer.region(), command.buffer.offset(), command);
        }
        command.finish.accept(result);
    }

    void reply(Command command, ByteBuffer response, OptionalInt key) {
        wire.send(command.slot, response, key);
    }

    /** Frees what a command holds, when its reply has completed or it has none. */
    void release(Command command) {
        commands[command.slot] = null;
        wire.receive(command.slot);
        if (command.buffer != null) {
            command.buffer.close();
            handOutBuffers();
        }
    }

    /** Returns a future for each command that is now being aborted. */
    List<CompletableFuture<Boolean>> abort(LongPredicate tags) {
        var ends = new ArrayList<CompletableFuture<Boolean>>();
        var idle = new ArrayList<Command>();
        for (Command command : commands) {
            if (command != null && command.abortable && tags.test(command.tag)) {
                CompletableFuture<Boolean> end = Objects.requireNonNullElseGet(command.aborted, CompletableFuture::new);
                command.aborted = end;
                ends.add(end);
                if (waitingForBuffer.remove(command)) {
                    idle.add(command);
                }
            }
        }
        idle.forEach(command -> finish(command, Work.ABORTED));
        handOutBuffers();
        return ends;
    }

    /** Lets aborts go on that waited for commands of a connection that has ended. */
    void abandon() {
        for (Command command : commands) {
            CompletableFuture<Boolean> aborted = command == null ? null : command.aborted;
            if (aborted != null) {
                aborted.complete(true);
            }
        }
    }
}
