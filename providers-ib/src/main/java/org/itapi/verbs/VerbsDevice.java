package org.itapi.verbs;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.itapi.AdapterInfo;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.PathInfo;
import org.itapi.ServiceReply;
import org.itapi.Status;
import org.itapi.runtime.jvm.Daemons;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Zone;
import org.jspecify.annotations.Nullable;

/**
 * An open verbs adapter. It has a device context of its own rather than librdmacm's, which the whole process shares,
 * and so moves its queue pairs through their states itself.
 */
final class VerbsDevice implements Device {
    static final String REOPEN = "Close the adapter, check the device ('rdma link', 'dmesg'), and open it again.";

    private static final Duration PATH_TIMEOUT = Duration.ofSeconds(5);

    final Card card;
    final Native c;
    final DeviceOwner owner;
    final EventLoop events;
    final PairTable pairs = new PairTable();

    private final ScheduledThreadPoolExecutor control;
    private final ExecutorService blocking;
    private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();
    private final AtomicInteger queuesMade = new AtomicInteger();

    VerbsDevice(Native c, String name, Settings settings, DeviceOwner owner) {
        this.c = c;
        this.owner = owner;
        card = new Card(c, name, settings);
        try (var undo = new Undo()) {
            undo.add(card.context);
            events = new EventLoop(this, card);
            undo.keep();
        }
        control = new ScheduledThreadPoolExecutor(1, threads(name + "-control"));
        control.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        blocking = Executors.newCachedThreadPool(threads(name + "-connect"));
        events.start();
    }

    private static ThreadFactory threads(String name) {
        return Daemons.named("itapi-verbs-" + name);
    }

    @Override
    public AdapterInfo info() {
        return Survey.describe(card, events.cmChannel);
    }

    @Override
    public PathInfo path(InetAddress destination) {
        return Resolver.path(this, destination, PATH_TIMEOUT);
    }

    @Override
    public Zone createZone() {
        return new VerbsZone(this);
    }

    @Override
    public CompletionQueue createCompletionQueue(int size) {
        return new VerbsCompletionQueue(this, size);
    }

    @Override
    public Acceptor listen(InetSocketAddress address, ListenOptions options, AcceptorOwner acceptorOwner) {
        return VerbsAcceptor.listen(this, C.RDMA_PS_TCP, address, options.handshakeLimit(), acceptorOwner);
    }

    @Override
    public Acceptor listenForLookups(InetSocketAddress address, AcceptorOwner acceptorOwner) {
        return VerbsAcceptor.listen(
                this, C.RDMA_PS_UDP, address, ListenOptions.defaults().handshakeLimit(), acceptorOwner);
    }

    @Override
    public CompletableFuture<ServiceReply> lookup(InetSocketAddress service, byte[] privateData, Duration timeout) {
        return Lookup.start(this, service, privateData, timeout);
    }

    /** Returns the completion vector for a new queue. They are used in turn, which spreads the interrupts over cores. */
    int nextVector() {
        List<Integer> chosen = card.settings.vectors();
        int turn = queuesMade.getAndIncrement();
        return chosen.isEmpty()
                ? Math.floorMod(turn, card.vectorCount)
                : chosen.get(Math.floorMod(turn, chosen.size()));
    }

    CmId createId(int portSpace) {
        checkWorking();
        return CmId.create(c, events.cmChannel, portSpace);
    }

    /** Binds an identifier to the wildcard or to one of this device's addresses, or throws which addresses there are. */
    void bind(CmId id, InetSocketAddress address) {
        int errno = id.bind(address);
        String purpose = "use " + Sockets.text(address) + " on " + card.name;
        String function = Call.RDMA_BIND_ADDR.symbol();
        if (errno == C.ENODEV || errno == C.EADDRNOTAVAIL) {
            throw new ItException(c.failure(
                    Status.ADDRESS_UNAVAILABLE,
                    purpose,
                    function,
                    errno,
                    "That address is on no RDMA device. " + addresses()));
        }
        if (errno != 0) {
            throw new ItException(c.failure(purpose, function, errno));
        }
        String device = id.device();
        if (!address.getAddress().isAnyLocalAddress() && !device.equals(card.name)) {
            throw new ItException(
                    Status.ADDRESS_UNAVAILABLE,
                    "Cannot %s: that address is on %s. %s"
                            .formatted(purpose, device.isEmpty() ? "no RDMA device" : device, addresses()));
        }
    }

    /** Returns a sentence that lists the addresses of all RDMA devices. */
    String addresses() {
        return Survey.list(bindings());
    }

    List<Survey.Binding> bindings() {
        return Survey.bindings(c, events.cmChannel);
    }

    void checkWorking() {
        Failure cause = failure.get();
        if (cause != null) {
            throw new ItException(cause);
        }
    }

    /**
     * Runs a short task, holding no lock, after a delay on the {@link RunClock}. Tasks without one run in order. After the
     * adapter's close there is nothing left for one to do.
     */
    void schedule(Runnable task, long delayMillis) {
        long delayNs = TimeUnit.MILLISECONDS.toNanos(delayMillis);
        runWhenDue(task, RunClock.nanos() + delayNs, delayNs);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs what it throws.
    private void runWhenDue(Runnable task, long dueNs, long waitNs) {
        try {
            control.schedule(
                    () -> {
                        try {
                            long left = waitNs == 0 ? 0 : dueNs - RunClock.nanos();
                            if (left > 0) {
                                runWhenDue(task, dueNs, left);
                            } else {
                                task.run();
                            }
                        } catch (RuntimeException | Error e) {
                            Native.LOG.log(System.Logger.Level.ERROR, "A task of " + card.name + " failed", e);
                        }
                    },
                    waitNs,
                    TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException e) {
            Native.LOG.log(System.Logger.Level.TRACE, "A task came after the close of " + card.name);
        }
    }

    /** Runs a call that waits for an iWARP peer in the kernel, on a thread that delays nobody else. */
    void runBlocking(Runnable task) {
        try {
            blocking.execute(task);
        } catch (RejectedExecutionException e) {
            task.run();
        }
    }

    /** Handles an asynchronous event of the device or of a port. */
    void handleAsync(int type, int port) {
        switch (type) {
            case C.IBV_EVENT_PORT_ACTIVE -> owner.portChanged(port, true);
            case C.IBV_EVENT_PORT_ERR -> owner.portChanged(port, false);
            case C.IBV_EVENT_DEVICE_FATAL -> fail(asyncFailure(Status.DEVICE_FAILED, type, REOPEN));
            default -> notice(type);
        }
    }

    Failure asyncFailure(Status status, int type, String remedy) {
        return Failure.of(
                        status,
                        "%s reported the event '%s' (%d). %s"
                                .formatted(card.name, c.text(Call.IBV_EVENT_TYPE_STR, type), type, remedy))
                .withVendorCode(type);
    }

    void notice(int type) {
        owner.notice(asyncFailure(Status.PROVIDER_ERROR, type, "It needs no action."));
    }

    void notice(CmEvent event) {
        String remedy = event.type() == C.RDMA_CM_EVENT_ADDR_CHANGE
                ? "The address has moved to another port, as when a bond fails over. Make the endpoint again."
                : "It needs no action.";
        owner.notice(Failure.of(
                        Status.PROVIDER_ERROR,
                        "The connection manager reported %s on %s. %s".formatted(event.describe(c), card.name, remedy))
                .withVendorCode(event.type()));
    }

    /** Reports, once, that the whole device has failed, and ends all its queue pairs. */
    void fail(Failure cause) {
        if (failure.compareAndSet(null, cause)) {
            failPairs(cause, pair -> true);
        }
    }

    /** Reports that a queue has failed, and ends the pairs that use it. The caller holds no endpoint's lock. */
    void failPairs(Failure cause, Predicate<Queues> affected) {
        owner.failed(cause);
        for (Queues pair : pairs.all()) {
            if (affected.test(pair)) {
                pair.fail(cause);
            }
        }
    }

    @Override
    public void close() {
        control.shutdown();
        blocking.shutdown();
        events.stop();
        card.close();
        Daemons.awaitEnd(control, Duration.ofSeconds(1));
        // A thread that the kernel holds for a silent iWARP peer outlasts this, and frees its objects afterwards.
        Daemons.awaitEnd(blocking, Duration.ofMillis(200));
    }
}
