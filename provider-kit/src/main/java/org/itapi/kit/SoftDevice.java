package org.itapi.kit;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.itapi.AdapterOptions;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.kit.poll.PollGroup;
import org.itapi.kit.poll.ReadySet;
import org.itapi.runtime.jvm.Daemons;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;

/** The transport-independent part of a software adapter: its keys, its threads and its completion queues. */
public abstract class SoftDevice implements Device {
    private final KeyTable keys;
    private final ProgressThread progress;
    private final ExecutorService workers;
    private final int polledLimit;

    /**
     * Starts the progress thread.
     *
     * @param polledLimit how many active pairs one poll visits at most; the progress thread serves the rest
     * @param mirror {@link KeyMirror#NONE}, unless peers check keys themselves
     */
    @SuppressWarnings("this-escape") // The thread calls back only after a shortage.
    protected SoftDevice(
            String name,
            AdapterOptions options,
            DeviceOwner owner,
            Reactor reactor,
            int polledLimit,
            KeyMirror mirror) {
        this.polledLimit = polledLimit;
        keys = new KeyTable(mirror, options.stallTimeout());
        // A thread for each slow operation, so that a stalled disk holds up no other endpoint.
        workers = Executors.newCachedThreadPool(Daemons.numbered("itapi-" + name + "-worker-"));
        progress = new ProgressThread("itapi-" + name + "-progress", reactor, () -> owner.endConnections(starvation()));
    }

    private Failure starvation() {
        return Failure.of(
                Status.NO_RESOURCES,
                "The JVM ran out of memory (%s) while this connection was being served. Raise that limit, which for the heap is -Xmx, and connect again."
                        .formatted(progress.shortage()));
    }

    /** Returns the background thread. */
    public final ProgressThread progress() {
        return progress;
    }

    @Override
    public final CompletionQueue createCompletionQueue(int size) {
        return new PollGroup(progress.ticker, polledLimit, this instanceof ReadySet.Source source ? source : null);
    }

    @Override
    public void close() {
        workers.shutdown();
        progress.stop();
    }

    final KeyTable keys() {
        return keys;
    }

    final ExecutorService workers() {
        return workers;
    }
}
