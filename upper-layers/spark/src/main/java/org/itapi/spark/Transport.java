package org.itapi.spark;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.Listener;
import org.itapi.Port;
import org.itapi.ProtectionZone;
import org.itapi.Status;

/** An executor's adapter, with the server of its blocks and its connections to peers. It knows nothing of tasks. */
final class Transport implements AutoCloseable {
    /** Regions that files may not take, because sinks and messages need some. */
    private static final int SPARE_REGIONS = 256;

    private static final int WAITING_CONNECTS = 1024;
    private static final int DISK_THREADS_PER_POLLER = 2;

    final InterfaceAdapter adapter;
    final ServerAddress address;
    final MappedFiles files;
    final Sinks sinks;
    final Peers peers;

    /** For calls that wait for the network. */
    final ExecutorService blocking = pool("fetch", 0, Integer.MAX_VALUE, new SynchronousQueue<>());

    private final ExecutorService disk;
    private final ExecutorService unmapping = pool("unmap", 1, 1, new LinkedBlockingQueue<>());
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(threads("timer"));

    /** Opens the adapter, and listens on the executor's address. */
    static Transport open(Settings settings, InetAddress host, BlockServer.Index index, Peers.Directory directory) {
        String name = settings.adapter().orElseGet(Transport::defaultAdapter);
        // No peer maps a sink, and on shm making them shareable would cost more than the copies that fill them.
        var adapter = name.equals("shm")
                ? InterfaceAdapter.open(name, AdapterOptions.defaults().withSetting("allocations", "private"))
                : InterfaceAdapter.open(name);
        try {
            return new Transport(adapter, settings, host, index, directory);
        } catch (RuntimeException e) {
            adapter.close();
            throw e;
        }
    }

    private Transport(
            InterfaceAdapter adapter,
            Settings settings,
            InetAddress host,
            BlockServer.Index index,
            Peers.Directory directory) {
        this.adapter = adapter;
        int diskThreads = DISK_THREADS_PER_POLLER * settings.threads();
        disk = pool("disk", diskThreads, diskThreads, new LinkedBlockingQueue<>());
        var channels = new Channels(adapter, settings.threads());

        // Two zones, so that whoever connects to this executor can reach no sink.
        ProtectionZone serving = adapter.createProtectionZone();
        ProtectionZone fetching = adapter.createProtectionZone();
        long regions = adapter.info().limit(Limit.REGIONS);
        long mostFiles = Math.min(settings.mappedFiles(), Math.max(regions - SPARE_REGIONS, regions / 2));
        files = new MappedFiles(serving, mostFiles, settings.mappedBytes(), unmapping);
        sinks = new Sinks(fetching, settings.sinkMemory());
        peers = new Peers(channels.in(fetching), directory, sinks, settings.timeoutSeconds(), blocking);

        var server = new BlockServer(channels.in(serving), index, files, disk);
        var requests = adapter.createRequestDispatcher(WAITING_CONNECTS);
        var self = new ServerAddress(listen(adapter, settings, host, requests).address(), UUID.randomUUID());
        address = self;
        requests.attachCallback(request -> server.answer(request, self));
        var _ = timer.scheduleWithFixedDelay(this::tick, 1, 1, TimeUnit.SECONDS);
    }

    void removeShuffle(int shuffle) {
        files.removeShuffle(shuffle);
        unmapping.execute(sinks::trim);
    }

    @Override
    public void close() {
        timer.shutdown();
        disk.shutdown();
        try {
            // A file must not be unmapped while one of these threads loads it.
            disk.awaitTermination(10, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        adapter.close();
        peers.closed();
        unmapping.shutdown();
        blocking.shutdown();
    }

    void tick() {
        files.tick();
        peers.tick();
    }

    private static String defaultAdapter() {
        try (var best = InterfaceAdapter.open()) {
            return best.name();
        }
    }

    private static Listener listen(
            InterfaceAdapter adapter,
            Settings settings,
            InetAddress host,
            EventDispatcher<ConnectionRequest> requests) {
        InetAddress local = adapter.name().startsWith("verbs") ? deviceAddress(adapter.info(), host) : host;
        for (int port = settings.port(); ; port++) {
            try {
                return adapter.listen(new InetSocketAddress(local, port), requests);
            } catch (ItException e) {
                if (e.status() != Status.ADDRESS_IN_USE || port == 0 || port >= settings.lastPort()) {
                    throw e;
                }
            }
        }
    }

    /** A card is often on a network of its own, beside the one by which Spark knows the host. */
    private static InetAddress deviceAddress(AdapterInfo device, InetAddress host) {
        List<InetAddress> own = device.ports().stream()
                .filter(Port::isUp)
                .flatMap(port -> port.addresses().stream())
                .sorted(Comparator.comparing(InetAddress::isLinkLocalAddress))
                .toList();
        return own.isEmpty() || own.contains(host) ? host : own.getFirst();
    }

    /** After its shutdown, it drops what it is given. */
    private static ExecutorService pool(String name, int least, int most, BlockingQueue<Runnable> queue) {
        return new ThreadPoolExecutor(
                least, most, 1, TimeUnit.MINUTES, queue, threads(name), new ThreadPoolExecutor.DiscardPolicy());
    }

    private static ThreadFactory threads(String name) {
        return Thread.ofPlatform()
                .daemon()
                .inheritInheritableThreadLocals(false)
                .name("itapi-shuffle-" + name + "-", 0)
                .factory();
    }
}
