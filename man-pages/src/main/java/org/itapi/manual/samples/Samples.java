package org.itapi.manual.samples;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.itapi.PostFlags.MORE;
import static org.itapi.PostFlags.READ_FENCE;
import static org.itapi.PostFlags.UNLINK_FENCE;
import static org.itapi.PostFlags.UNSIGNALLED;

import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.itapi.Access;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.FlushMode;
import org.itapi.HashAlgorithm;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.Limit;
import org.itapi.Listener;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.SendList;
import org.itapi.SharedReceiveQueue;
import org.itapi.SoftwareEvent;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.metrics.AdapterMetrics;
import org.itapi.util.BufferPool;
import org.itapi.util.CompletionRouter;
import org.itapi.util.MemoryAllocator;
import org.jspecify.annotations.Nullable;

/** Pages include these by tag. Keep the lines short enough for a terminal. The components are what a sample assumes. */
record Samples(
        InterfaceAdapter adapter,
        ProtectionZone zone,
        EventDispatcher<ConnectionEvent> connections,
        CompletionDispatcher completions,
        Endpoint endpoint,
        LocalMemoryRegion memory,
        RemoteBuffer remote,
        Duration timeout) {
    void open() {
        // tag::open[]
        for (AdapterInfo each : InterfaceAdapter.list()) {
            System.out.println(each.name() + " " + each.problems());
        }
        try (var iwarp = InterfaceAdapter.open("iwarp")) {
            System.out.println(iwarp.info().transport());
        }
        // end::open[]
    }

    int query() {
        // tag::query[]
        AdapterInfo info = adapter.info();
        int depth = (int) Math.min(1024, info.limit(Limit.QUEUE_DEPTH));
        if (!info.has(Capability.ATOMICS)) {
            System.out.println(info.name() + " has no atomics");
        }
        // end::query[]
        return depth;
    }

    InetAddress path(InetAddress peer) {
        // tag::path[]
        InetAddress local = adapter.path(peer).source();
        // end::path[]
        return local;
    }

    @Nullable
    Object attach() {
        // tag::attach[]
        endpoint.attach("client 17");
        endpoint.postSend(LocalBuffer.EMPTY, 1);
        Object who = completions.take(timeout).endpoint().attachment();
        // end::attach[]
        return who;
    }

    LocalMemoryRegion makeZone() {
        // tag::zone[]
        LocalMemoryRegion page;
        try (var tenant = adapter.createProtectionZone()) {
            page = tenant.allocate(4096);
        } // closes the region too
        // end::zone[]
        return page;
    }

    byte[] region() {
        // tag::region[]
        var inbox = zone.allocate(1 << 20, Access.REMOTE_WRITE);
        byte[] forPeer = inbox.remoteBuffer().toBytes();
        // end::region[]
        return forPeer;
    }

    void watch() {
        // tag::watch[]
        // The peer writes the data, and then a flag at offset 0.
        while (memory.segment().get(JAVA_BYTE, 0) == 0) {
            Thread.onSpinWait();
            memory.refreshFromMemory();
        }
        memory.refreshFromMemory();
        // end::watch[]
    }

    void linkRegion(MemorySegment data) {
        // tag::linkRegion[]
        var region = zone.createUnlinkedRegion();
        var localOnly = MemoryOptions.defaults();
        endpoint.postLink(region, data, localOnly, 1, UNSIGNALLED);
        endpoint.postWrite(region.buffer(), remote, 2, UNSIGNALLED);
        endpoint.postUnlink(region, 3, UNLINK_FENCE);
        completions.take(timeout).orThrow(); // data is free again
        // end::linkRegion[]
    }

    void gather() {
        // tag::gather[]
        var header = memory.slice(0, 16);
        var body = memory.slice(1024, 100);
        var both = LocalBuffer.gather(header, body);
        endpoint.postWrite(both, remote.slice(512, 116), 1);
        // end::gather[]
    }

    RemoteMemoryRegion window() {
        // tag::window[]
        var window = zone.createRemoteRegion();
        var part = memory.slice(1024, 512);
        var key = endpoint.postLink(window, part, 1, Access.REMOTE_READ);
        memory.segment().asByteBuffer().put(key.toBytes());
        endpoint.postSend(memory.slice(0, RemoteBuffer.BYTES), 2);
        // Once the peer has said that it is done:
        endpoint.postUnlink(window, 3);
        // end::window[]
        return window;
    }

    Endpoint makeEndpoint() {
        // tag::endpoint[]
        var options = EndpointOptions.defaults().withSendDepth(256);
        var deep = zone.createEndpoint(completions, connections, options);
        // end::endpoint[]
        return deep;
    }

    int connection() {
        // tag::connection[]
        ConnectionInfo info = endpoint.connection().orElseThrow();
        int reads = info.outboundReadDepth();
        // end::connection[]
        return reads;
    }

    int listen(InetAddress local, EventDispatcher<ConnectionRequest> requests) {
        // tag::listen[]
        var anyPort = new InetSocketAddress(local, 0);
        Listener listener = adapter.listen(anyPort, requests);
        int port = listener.address().getPort();
        // end::listen[]
        return port;
    }

    RemoteBuffer connect(InetSocketAddress address) {
        // tag::connect[]
        endpoint.postReceive(memory.slice(0, 256), 1);
        endpoint.connect(address);
        ConnectionEvent event = connections.take(timeout).orThrow();
        var theirs = RemoteBuffer.fromBytes(event.privateData());
        // end::connect[]
        return theirs;
    }

    void accept(EventDispatcher<ConnectionRequest> requests) {
        // tag::accept[]
        ConnectionRequest request = requests.take(timeout);
        endpoint.postReceive(memory.slice(0, 256), 1);
        request.accept(endpoint, memory.remoteBuffer().toBytes());
        connections.take(timeout).orThrow();
        // end::accept[]
    }

    void disconnect() {
        // tag::disconnect[]
        endpoint.disconnect();
        connections.take(timeout).orThrow(); // DISCONNECTED
        endpoint.reset();
        // end::disconnect[]
    }

    void convert(SocketChannel socket) {
        // tag::convert[]
        endpoint.convert(socket, ConnectOptions.defaults());
        connections.take(timeout).orThrow(); // ACCEPT_ARRIVED
        endpoint.postSend(LocalBuffer.EMPTY, 1);
        connections.take(timeout).orThrow(); // ESTABLISHED
        // end::convert[]
    }

    InterfaceAdapter iwarp() {
        // tag::iwarp[]
        var iwarp = IwarpOptions.defaults().withSegmentSize(1460);
        var options = AdapterOptions.defaults().withIwarp(iwarp);
        var toCard = InterfaceAdapter.open("iwarp", options);
        // end::iwarp[]
        return toCard;
    }

    InterfaceAdapter tls(Path cert, Path key, Path ca) {
        // tag::tls[]
        var tls = TlsOptions.ofPem(cert, key, ca);
        var options = AdapterOptions.defaults().withTls(tls);
        var secure = InterfaceAdapter.open("iwarp", options);
        var plain = PeerAttributes.defaults();
        var denied = plain.withAdmission(PeerAttributes.Admission.DENY);
        secure.peers().put(PeerMatch.any(), denied);
        secure.peers().put(PeerMatch.name("db.example.org"), plain);
        // end::tls[]
        return secure;
    }

    void batch() {
        // tag::batch[]
        PostFlags chained = UNSIGNALLED.with(MORE);
        for (long at = 0; at < 1024; at += 64) {
            var target = remote.slice(at, 64);
            endpoint.postWrite(memory.slice(at, 64), target, at, chained);
        }
        endpoint.postSend(LocalBuffer.EMPTY, 1);
        completions.take(timeout).orThrow(); // frees all 16 sources
        // end::batch[]
    }

    void list() {
        // tag::list[]
        SendList list = endpoint.createSendList();
        list.write(memory, 0, 16, remote.key(), remote.address(), 1, UNSIGNALLED);
        list.gather(memory, 1024, 100); // the same Write goes on
        list.send(memory, 0, 0, 2, PostFlags.NONE); // tells the peer
        if (list.tryPost()) {
            completions.take(timeout).orThrow();
        }
        // end::list[]
    }

    boolean receives() {
        // tag::receives[]
        // 16 slots of 256 bytes. A cookie is the number of its slot.
        boolean posted = endpoint.tryPostReceives(memory, 0, 256, 256, 16, 0);
        // end::receives[]
        return posted;
    }

    RemoteBuffer inPlace() {
        // tag::inPlace[]
        MemorySegment message = memory.segment();
        remote.writeSliceTo(message, 8, 512, 100);
        // Whoever receives the message:
        int key = RemoteBuffer.keyAt(message, 8);
        long address = RemoteBuffer.addressAt(message, 8);
        long length = RemoteBuffer.lengthAt(message, 8);
        // end::inPlace[]
        return RemoteBuffer.of(key, address, length);
    }

    void exclusive() {
        // tag::exclusive[]
        completions.setExclusive(true);
        try {
            endpoint.postRead(memory.slice(0, 64), remote, 1);
            completions.take(timeout).orThrow();
        } finally {
            completions.setExclusive(false);
        }
        // end::exclusive[]
    }

    void send() {
        // tag::send[]
        memory.segment().setString(0, "hello");
        endpoint.postSend(memory.slice(0, 6), 1);
        completions.take(timeout).orThrow();
        // end::send[]
    }

    MemorySegment receive() {
        // tag::receive[]
        endpoint.postReceive(memory.slice(0, 256), 1);
        long length = completions.take(timeout).orThrow().length();
        MemorySegment message = memory.segment().asSlice(0, length);
        // end::receive[]
        return message;
    }

    void write() {
        // tag::write[]
        memory.segment().setString(0, "hello");
        endpoint.postWrite(memory.slice(0, 6), remote, 1, UNSIGNALLED);
        endpoint.postSend(LocalBuffer.EMPTY, 2); // tells the peer
        completions.take(timeout).orThrow();
        // end::write[]
    }

    String read() {
        // tag::read[]
        endpoint.postRead(memory.slice(0, 64), remote, 1);
        completions.take(timeout).orThrow();
        String text = memory.segment().getString(0);
        // end::read[]
        return text;
    }

    void fence() {
        // tag::fence[]
        var relay = memory.slice(0, 64);
        endpoint.postRead(relay, remote, 1, UNSIGNALLED);
        endpoint.postSend(relay, 2, READ_FENCE);
        // end::fence[]
    }

    long atomic() {
        // tag::atomic[]
        endpoint.postFetchAdd(memory.slice(0, 8), remote, 1, 42);
        completions.take(timeout).orThrow();
        long ticket = memory.segment().get(JAVA_LONG, 0);
        // end::atomic[]
        return ticket;
    }

    void verify() {
        // tag::verify[]
        var entry = memory.slice(0, 64);
        var place = remote.slice(8, 64);
        byte[] crc = HashAlgorithm.CRC32C.hash(entry.segment());
        var hash = memory.slice(64, crc.length);
        hash.segment().asByteBuffer().put(crc);
        endpoint.postWrite(entry, place, 1, UNSIGNALLED);
        endpoint.postFlush(place, FlushMode.VISIBLE, 2, UNSIGNALLED);
        endpoint.postVerifyCheck(hash, place, 3, UNSIGNALLED);
        endpoint.postAtomicWrite(remote, 64, 4); // commits
        completions.take(timeout).orThrow();
        // end::verify[]
    }

    void completion() {
        // tag::completion[]
        Completion done = completions.take(timeout);
        if (done.isSuccess()) {
            System.out.println(done.cookie() + ": " + done.length());
        } else if (done.status() != Status.FLUSHED) {
            System.out.println(done.operation() + ": " + done.status());
        }
        // end::completion[]
    }

    SharedReceiveQueue shared() {
        // tag::shared[]
        var queue = zone.createSharedReceiveQueue(16);
        for (long slot = 0; slot < 16; slot++) {
            queue.postReceive(memory.slice(slot * 256, 256), slot);
        }
        queue.setLowWatermark(4);
        var options = EndpointOptions.defaults().withSharedReceiveQueue(queue);
        var client = zone.createEndpoint(completions, connections, options);
        client.setHighWatermarks(4, 8);
        // end::shared[]
        return queue;
    }

    CompletionDispatcher dispatcher() {
        // tag::dispatcher[]
        var batches = adapter.createCompletionDispatcher(1024);
        batches.setThreshold(32); // wake once for 32 completions
        // end::dispatcher[]
        return batches;
    }

    void poll(Consumer<CompletionView> handler, BooleanSupplier running) {
        // tag::poll[]
        while (running.getAsBoolean()) {
            if (completions.poll(handler, 64) == 0) {
                completions.await(Duration.ofMillis(100));
            }
        }
        // end::poll[]
    }

    void select(Selector selector, Consumer<CompletionView> handler) throws IOException {
        // tag::select[]
        completions.channel().register(selector, SelectionKey.OP_READ);
        selector.select(_ -> completions.poll(handler, 64));
        // end::select[]
    }

    void aggregate() {
        // tag::aggregate[]
        var stop = adapter.createSoftwareDispatcher(1);
        var all = adapter.createAggregateDispatcher(completions, stop);
        stop.post("shut down"); // from any thread
        switch (all.take(timeout)) {
            case Completion done -> done.orThrow();
            case SoftwareEvent event -> System.out.println(event.payload());
            default -> {}
        }
        // end::aggregate[]
    }

    void async() {
        // tag::async[]
        var news = adapter.createAsyncDispatcher(64);
        news.attachCallback(event -> System.out.println(event.kind()));
        // end::async[]
    }

    void datagram(InetAddress local, InetSocketAddress service) {
        // tag::datagram[]
        var sender = zone.createDatagramEndpoint(local, completions);
        var found = adapter.lookup(service, new byte[0], timeout);
        var destination = zone.createAddressHandle(found.address());
        sender.postSend(memory.slice(0, 64), destination, 1);
        completions.take(timeout).orThrow();
        // end::datagram[]
    }

    void reply() {
        // tag::reply[]
        Completion in = completions.take(timeout).orThrow();
        try (var back = zone.createAddressHandle(in.source())) {
            var echo = memory.slice(0, in.length());
            in.datagramEndpoint().postSend(echo, back, 2);
            completions.take(timeout).orThrow();
        }
        // end::reply[]
    }

    void peers(InetAddress network) {
        // tag::peers[]
        var plain = PeerAttributes.defaults();
        var denied = plain.withAdmission(PeerAttributes.Admission.DENY);
        adapter.peers().put(PeerMatch.prefix(network, 24), plain);
        adapter.peers().put(PeerMatch.any(), denied);
        // end::peers[]
    }

    void status() {
        // tag::status[]
        try {
            completions.take(Duration.ofMillis(10)).orThrow();
        } catch (ItException e) {
            if (e.status() != Status.TIMED_OUT) {
                throw e;
            }
        }
        // end::status[]
    }

    long statistics(MeterRegistry registry) {
        // tag::statistics[]
        long written = adapter.statistics().bytes(Operation.WRITE);
        AdapterMetrics.of(adapter).bindTo(registry);
        // end::statistics[]
        return written;
    }

    BufferPool pool() {
        // tag::pool[]
        var pool = BufferPool.allocate(zone, 64, 1024);
        BufferPool.Buffer buffer = pool.acquire(timeout);
        buffer.segment().setString(0, "hello");
        endpoint.postSend(buffer.first(6), buffer.cookie());
        pool.get(completions.take(timeout).orThrow().cookie()).close();
        // end::pool[]
        return pool;
    }

    String allocator(CompletionRouter router) {
        // tag::allocator[]
        var allocator = MemoryAllocator.create(zone, 1 << 30);
        // For each request:
        var sink = allocator.allocate(remote.length());
        var read = router.submit(id -> endpoint.postRead(sink.buffer(), remote, id));
        try {
            read.await(timeout);
            return sink.segment().getString(0);
        } finally {
            // After a timeout, the Read may still be filling the sink.
            var _ = read.released().thenRun(sink::close);
        }
        // end::allocator[]
    }

    void router() {
        // tag::router[]
        try (var router = CompletionRouter.attach(completions, _ -> {})) {
            // On any number of threads, each with a sink of its own:
            var sink = memory.slice(0, 64);
            router.call(timeout, id -> endpoint.postRead(sink, remote, id));
        }
        // end::router[]
    }
}
