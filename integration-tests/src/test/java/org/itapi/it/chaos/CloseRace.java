package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.Access;
import org.itapi.AdapterInfo;
import org.itapi.AddressHandle;
import org.itapi.AggregateDispatcher;
import org.itapi.Capability;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionFields;
import org.itapi.DatagramEndpoint;
import org.itapi.Endpoint;
import org.itapi.Handle;
import org.itapi.ItException;
import org.itapi.Listener;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.SharedReceiveQueue;
import org.itapi.SoftwareDispatcher;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.LoggedErrors;
import org.itapi.testing.Node;

/** Closes each kind of handle, from two threads at once, while three others post, poll and wait. Only documented errors may follow. */
final class CloseRace extends Node {
    /** A handle is closed, a queue is full, a window lost its link with its region, or a wait found nothing. */
    private static final Set<Status> DOCUMENTED =
            EnumSet.of(Status.CLOSED, Status.QUEUE_FULL, Status.INVALID_STATE, Status.TIMED_OUT);

    private static final Duration MOMENT = Duration.ofNanos(200_000);
    private static final int STEPS_AFTER = 20;

    private final Map<String, Runnable> closers = new LinkedHashMap<>();
    private final List<Runnable> sending = new ArrayList<>();
    private final List<Runnable> receiving = new ArrayList<>();
    private final List<Runnable> polling = new ArrayList<>();
    private final Arena arena = Arena.ofShared();
    private final AtomicLong cookies = new AtomicLong();
    private final Set<Long> accepted = ConcurrentHashMap.newKeySet();
    private final Set<Long> completed = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    private CloseRace(String name, InetAddress host) {
        super(name);
        AdapterInfo info = adapter.info();
        Access[] rights = {Access.REMOTE_READ, Access.REMOTE_WRITE};
        LocalMemoryRegion own = named("allocated region", zone.allocate(1 << 16, rights));
        LocalMemoryRegion lent = named("registered region", zone.register(arena.allocate(1 << 16, 4096), rights));
        SharedReceiveQueue shared = named("shared queue", zone.createSharedReceiveQueue(64));
        CompletionDispatcher second = named("receive dispatcher", adapter.createCompletionDispatcher(256));
        Endpoint near = named("sending endpoint", endpoint(patient()));
        Endpoint far = named(
                "receiving endpoint",
                endpoint(patient().withSharedReceiveQueue(shared).withReceiveDispatcher(second)));
        Listener listener = named("listener", adapter.listen(new InetSocketAddress(host, 0), requests));
        connect(near, this, listener.address(), far);
        AggregateDispatcher aggregate = named("aggregate", adapter.createAggregateDispatcher(second, connections));
        SoftwareDispatcher software = named("software dispatcher", adapter.createSoftwareDispatcher(4));
        named("completion dispatcher", completions);
        named("connection dispatcher", connections);
        named("request dispatcher", requests);
        named("zone", zone);
        named("adapter", adapter);
        if (info.has(Capability.DETECTS_CLOSED_MEMORY)) {
            closers.put("arena", this::closeArena);
        }

        RemoteBuffer ownKey = own.remoteBuffer();
        RemoteBuffer lentKey = lent.remoteBuffer();
        LocalBuffer small = lent.slice(0, 64);
        LocalBuffer large = own.slice(0, 40_000);
        LocalBuffer sink = lent.buffer();
        post(sending, cookie -> near.postWrite(small, ownKey, cookie));
        post(sending, cookie -> near.postRead(large, lentKey, cookie));
        post(sending, cookie -> near.postSend(cookie % 4 == 0 ? large : small, cookie));
        post(receiving, cookie -> shared.postReceive(sink, cookie));
        post(receiving, cookie -> far.postWrite(large, lentKey, cookie));
        receiving.add(() -> software.post("event"));
        polling.add(() -> completions.poll(this::completed, 16));
        polling.add(() -> second.poll(this::completed, 16));
        polling.add(() -> completed(completions.take(MOMENT)));
        polling.add(() -> aggregate.await(MOMENT));
        polling.add(() -> software.drain(_ -> {}, 4));
        polling.add(() -> requests.await(Duration.ZERO));
        polling.add(adapter::statistics);
        addLinks(info, near, large);
        if (info.has(Capability.DATAGRAMS)) {
            DatagramEndpoint datagrams = named("datagram endpoint", zone.createDatagramEndpoint(host, completions));
            AddressHandle self = named("address handle", zone.createAddressHandle(datagrams.address()));
            post(receiving, cookie -> datagrams.postReceive(sink, cookie));
            post(sending, cookie -> datagrams.postSend(small, self, cookie));
        }
    }

    /** Takes the adapter, its address, and how often to close each kind of handle. */
    public static void main(String[] arguments) throws Exception {
        LoggedErrors.watch();
        String handlers = signalHandlers();
        var random = new SplittableRandom(Long.getLong("chaos.seed", 1));
        InetAddress host = InetAddress.getByName(arguments[1]);
        List<String> kinds;
        try (var probe = new CloseRace(arguments[0], host)) {
            kinds = List.copyOf(probe.closers.keySet());
        }
        int rounds = Integer.parseInt(arguments[2]);
        try (ExecutorService threads =
                Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory())) {
            for (int round = 0; round < rounds; round++) {
                for (String kind : kinds) {
                    try {
                        new CloseRace(arguments[0], host).race(kind, 1 + random.nextInt(100), threads);
                        LoggedErrors.assertNone();
                    } catch (Exception | AssertionError e) {
                        // A thread that hangs would keep an orderly exit waiting.
                        new AssertionError("Closing the " + kind + " in round " + round, e).printStackTrace(System.out);
                        Thread.getAllStackTraces()
                                .forEach((thread, stack) -> System.out.println(thread + " " + List.of(stack)));
                        Runtime.getRuntime().halt(1);
                    }
                }
            }
        }
        assertEquals(handlers, signalHandlers(), "the process's signal handlers changed");
        Child.reply("%s: %d closes of each of %d kinds %s".formatted(arguments[0], rounds, kinds.size(), kinds));
    }

    private void race(String kind, int stepsBefore, ExecutorService threads) throws Exception {
        var moment = new CountDownLatch(stepsBefore);
        var workers = Stream.of(sending, receiving, polling)
                .map(steps -> threads.submit(() -> work(steps, moment)))
                .toList();
        var closing = Stream.generate(() -> threads.submit(() -> {
                    moment.await();
                    closers.get(kind).run();
                    return null;
                }))
                .limit(2)
                .toList();
        for (Future<?> closer : closing) {
            closer.get(WAIT.toSeconds(), TimeUnit.SECONDS);
        }
        closed = true;
        for (Future<?> worker : workers) {
            worker.get(WAIT.toSeconds(), TimeUnit.SECONDS);
        }
        threads.submit(this::close).get(WAIT.toSeconds(), TimeUnit.SECONDS);
        assertEquals(List.of(), adapter.handles());
        assertTrue(accepted.containsAll(completed), "a refused post completed");
    }

    private void work(List<Runnable> steps, CountDownLatch moment) {
        for (int i = 0, left = STEPS_AFTER; left > 0; i++, left -= closed ? 1 : 0) {
            moment.countDown();
            try {
                steps.get(i % steps.size()).run();
            } catch (ItException e) {
                // The JVM may interrupt a thread that is copying while the caller closes its arena.
                boolean byTheJvm = !arena.scope().isAlive() && Thread.interrupted();
                if (!DOCUMENTED.contains(e.status()) && !(byTheJvm && e.status() == Status.INTERRUPTED)) {
                    throw e;
                }
                // Leaves a small machine's cores to the threads that can go on.
                LockSupport.parkNanos(MOMENT.toNanos());
            }
        }
    }

    private void addLinks(AdapterInfo info, Endpoint endpoint, LocalBuffer memory) {
        MemoryOptions readable = MemoryOptions.of(Access.REMOTE_READ);
        if (info.has(Capability.NARROW_WINDOWS) || info.has(Capability.WIDE_WINDOWS)) {
            RemoteMemoryRegion window = named("window", zone.createRemoteRegion());
            post(sending, cookie -> endpoint.postLink(window, memory, readable, cookie, PostFlags.NONE));
            post(sending, cookie -> endpoint.postUnlink(window, cookie));
        }
        if (info.has(Capability.LINKABLE_REGIONS)) {
            LocalMemoryRegion region = named("linkable region", zone.createUnlinkedRegion());
            MemorySegment page = arena.allocate(4096);
            post(sending, cookie -> endpoint.postLink(region, page, readable, cookie, PostFlags.NONE));
            post(sending, cookie -> endpoint.postUnlink(region, cookie, PostFlags.UNLINK_FENCE));
        }
    }

    private void post(List<Runnable> steps, java.util.function.LongConsumer post) {
        steps.add(() -> {
            long cookie = cookies.incrementAndGet();
            post.accept(cookie);
            accepted.add(cookie);
        });
    }

    private void completed(CompletionFields completion) {
        assertTrue(completed.add(completion.cookie()), () -> "completed twice: " + completion);
        assertFalse(completion.status() == Status.PROVIDER_ERROR, completion::toString);
    }

    private <T extends Handle> T named(String kind, T handle) {
        closers.put(kind, handle::close);
        return handle;
    }

    /** The JDK refuses to close an arena while a system call uses it. */
    private void closeArena() {
        Deadline.await("the arena to close", () -> {
            try {
                arena.close();
                return true;
            } catch (IllegalStateException closedOrInUse) {
                return !arena.scope().isAlive();
            }
        });
    }

    @Override
    public void close() {
        super.close();
        closeArena();
    }

    /** Returns the caught and ignored signals below 32. The C library and the JDK's channels take higher ones as needed. */
    private static String signalHandlers() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("SigCgt") || line.startsWith("SigIgn"))
                .map(line -> line.substring(line.length() - 8))
                .collect(Collectors.joining(" "));
    }
}
