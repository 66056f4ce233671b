package org.itapi.storage.engine;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.itapi.util.MemoryAllocator;
import org.jspecify.annotations.Nullable;

/**
 * One initiator's connection, with a zone, buffers and a polling thread of its own.
 *
 * <p>Its monitor is "the connection's lock", which guards its commands and its session. No thread holds two of them, so
 * what one connection does to another, {@link #end} and {@link #abort}, takes no lock on the caller's thread.
 */
public final class Connection {
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int BATCH = 64;
    private static final Executor ELSEWHERE =
            task -> Thread.ofVirtual().name("itapi-disk-abort").start(task);

    final Pipeline pipeline;
    private final ConnectionInfo info;
    private final CompletionDispatcher completions;
    private final EventDispatcher<ConnectionEvent> events;
    private final Endpoint endpoint;
    private final Wire wire;

    private Service.Session session = Command::drop;
    private volatile boolean ended;
    private boolean receiving = true;
    private int jobs;

    /** The deadline, in ticks. A tick counts once however late it is, so a pause of this JVM expires nothing. */
    private long ticksLeft = Limits.LOGIN_SECONDS;

    private @Nullable String lateness = "it did not log in within %d s".formatted(Limits.LOGIN_SECONDS);

    Connection(
            ProtectionZone zone,
            CompletionDispatcher completions,
            EventDispatcher<ConnectionEvent> events,
            ConnectionInfo info,
            Service service,
            Workers workers,
            @Nullable Cache cache) {
        this.info = info;
        this.completions = completions;
        this.events = events;
        endpoint = zone.createEndpoint(
                completions,
                events,
                EndpointOptions.defaults().withSendDepth(Wire.SEND_DEPTH).withReceiveDepth(Wire.SLOTS));
        wire = new Wire(endpoint, service);
        Access[] rights = endpoint.capabilities().contains(Capability.READ_SINK_NEEDS_REMOTE_WRITE)
                ? new Access[] {Access.REMOTE_WRITE}
                : new Access[0];
        pipeline = new Pipeline(
                wire,
                MemoryAllocator.create(zone, Limits.BUFFER_BYTES, rights),
                workers,
                cache == null ? null : new Pipeline.Cached(cache, zone.register(cache.memory())));
    }

    /** Returns the address that the initiator connected to. */
    public InetSocketAddress localAddress() {
        return info.localAddress();
    }

    public boolean isEnded() {
        return ended;
    }

    /** Ends the connection, from any thread. None of its commands reaches the disk after this. */
    public void end(@Nullable String complaint) {
        if (!ended) {
            ended = true;
            complain(complaint);
            endpoint.close();
        }
    }

    /** Ends the connection unless this is called again in time. Zero sets no deadline. */
    public synchronized void expireIn(Duration time, String complaint) {
        if (receiving) {
            ticksLeft = time.isZero() ? Long.MAX_VALUE : Math.ceilDiv(time.toMillis(), TICK.toMillis());
            lateness = complaint;
        }
    }

    /** Lifts the deadline for logging in. */
    public void loggedIn() {
        expireIn(Duration.ZERO, "");
    }

    /**
     * Aborts commands of some connections. Once none of them uses the disk or the initiator's memory, {@code then} is
     * told under this connection's lock whether there were any.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void abort(Collection<Connection> connections, LongPredicate tags, Consumer<Boolean> then) {
        var all = CompletableFuture.completedFuture(false);
        for (Connection connection : connections) {
            // At once here, so that the abort spares the commands that follow it.
            Executor where = connection.equals(this) ? Runnable::run : ELSEWHERE;
            all = all.thenCombine(
                    CompletableFuture.supplyAsync(() -> connection.abortOwn(tags), where)
                            .thenCompose(ends -> CompletableFuture.allOf(ends.toArray(CompletableFuture<?>[]::new))
                                    .thenApply(_ -> !ends.isEmpty())),
                    Boolean::logicalOr);
        }
        all.thenAcceptAsync(found -> locked(() -> then.accept(found)), ELSEWHERE);
    }

    private List<CompletableFuture<Boolean>> abortOwn(LongPredicate tags) {
        var ends = new ArrayList<CompletableFuture<Boolean>>();
        locked(() -> ends.addAll(pipeline.abort(tags)));
        return ends;
    }

    synchronized void accept(ConnectionRequest request, Service.Accept answer) {
        session = answer.session().apply(this);
        try {
            request.accept(endpoint, answer.privateData());
        } catch (ItException e) {
            fail(e);
        }
    }

    /** Polls until the connection has ended, and returns when nothing uses its memory. */
    void serve() throws InterruptedException {
        Consumer<CompletionView> handler = this::completed;
        wire.poller = Thread.currentThread();
        try {
            for (long lastTick = System.nanoTime(); !ended; ) {
                if (completions.poll(handler, BATCH) == 0) {
                    completions.await(TICK);
                }
                if (System.nanoTime() - lastTick >= TICK.toNanos()) {
                    lastTick = System.nanoTime();
                    locked(this::tick);
                }
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
        synchronized (this) {
            session.ended();
            pipeline.abandon();
            while (jobs > 0) {
                wait();
            }
        }
    }

    private synchronized void completed(CompletionView completion) {
        if (ended) {
            return;
        }
        if (!completion.isSuccess()) {
            // The terminal event follows the flushes, and has the cause.
            while (!ended && events.await(TICK)) {
                takeEvents();
            }
            end("an operation ended with " + completion.status());
            return;
        }
        int slot = (int) completion.cookie();
        if (slot != Wire.NO_SLOT) {
            switch (completion.operation()) {
                case RECEIVE -> {
                    if (receiving) {
                        // A Write with immediate data leaves the buffer as it was.
                        int length = completion.hasImmediate() ? 0 : (int) completion.length();
                        session.receive(pipeline.received(this, slot, length));
                    }
                }
                case READ -> pipeline.run(pipeline.inSlot(slot));
                default -> replied(pipeline.inSlot(slot));
            }
        }
        if (!ended) {
            wire.resume();
        }
    }

    private void replied(Command command) {
        if (command.lastOfConnection) {
            end(null);
        } else {
            pipeline.release(command);
        }
    }

    private void tick() {
        takeEvents();
        if (ticksLeft-- <= 0) {
            end(lateness);
        }
    }

    private void takeEvents() {
        events.drain(
                event -> {
                    if (event.isTerminal()) {
                        end(event.failure().map(failure -> failure.message()).orElse(null));
                    }
                },
                BATCH);
    }

    void stopReceiving(@Nullable String complaint) {
        complain(complaint);
        receiving = false;
        ticksLeft = Limits.CLOSE_SECONDS;
        lateness = null;
    }

    /** Runs a step under the lock, unless the connection has ended. One that throws ends it. */
    synchronized void locked(Runnable step) {
        try {
            if (!ended) {
                step.run();
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    void fail(Throwable failure) {
        if (failure instanceof ItException e) {
            end(e.status() == Status.CLOSED ? null : e.getMessage());
        } else {
            if (!ended && endpoint.isOpen()) {
                Server.LOG.log(Level.ERROR, "The connection from " + info.remoteAddress() + " failed", failure);
            }
            end(null);
        }
    }

    synchronized void jobBegan() {
        jobs++;
    }

    synchronized void jobEnded() {
        if (--jobs == 0 && ended) {
            notifyAll();
        }
    }

    private void complain(@Nullable String complaint) {
        if (complaint != null) {
            Server.LOG.log(Level.INFO, "The connection from %s ends: %s".formatted(info.remoteAddress(), complaint));
        }
    }
}
