package org.itapi.storage.engine;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

/**
 * The threads that call the disk, for all of a target's connections. They are never interrupted, which would close a file.
 *
 * <p>An initiator that reconnects sends its unanswered writes again, and then newer ones. So nothing starts while a
 * write of an ended connection is still inside the disk, where it could land on top of those.
 */
final class Workers {
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            Limits.WORKERS,
            Limits.WORKERS,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().daemon().name("itapi-disk-worker-", 0).factory());

    private final List<Command> changing = new ArrayList<>();

    Workers() {
        threads.allowCoreThreadTimeOut(true);
    }

    /** Runs a command's action unless it is cancelled first. Its connection keeps its memory until then. */
    void submit(Command command, MemorySegment data, IntConsumer then) {
        threads.execute(() -> {
            try {
                then.accept(run(command, data));
            } catch (InterruptedException | RuntimeException | Error e) {
                command.connection.fail(e);
            } finally {
                command.connection.jobEnded();
            }
        });
        command.connection.jobBegan();
    }

    private int run(Command command, MemorySegment data) throws InterruptedException {
        boolean changes = command.work.effect() == Work.Effect.CHANGES_BLOCKS;
        synchronized (this) {
            while (hasStaleWrite()) {
                wait();
            }
            if (command.isCancelled()) {
                return Work.ABORTED;
            }
            if (changes) {
                changing.add(command);
            }
        }
        try {
            return command.work.action().applyAsInt(data);
        } finally {
            if (changes) {
                synchronized (this) {
                    changing.remove(command);
                    notifyAll();
                }
            }
        }
    }

    synchronized boolean hasStaleWrite() {
        for (Command command : changing) {
            if (command.connection.isEnded()) {
                return true;
            }
        }
        return false;
    }

    void shutDown() {
        threads.shutdown();
    }
}
