package org.itapi.tools.perf;

import java.util.function.Consumer;
import java.util.stream.Stream;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.Handle;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.tools.support.IdleEndpoints;

/**
 * One side's endpoint, with the posts and waits of the timed loops. None of them allocates. For one thread.
 *
 * <p>An empty Send is a <em>mark</em>. The client ends each round with one, and the server answers with one; as Sends
 * and Writes arrive in order, the answer shows that the whole round was delivered.
 */
sealed class Link implements Consumer<CompletionView>, AutoCloseable permits ExclusiveLink {
    /** The receives that the server of a send-bw test keeps posted. */
    static final int STREAM_RECEIVES = 1024;

    /** That server sends a credit each time it has reposted so many, so no Send ever finds it without a receive. */
    static final int CREDIT = 256;

    /** The limit of a poll that expects many completions. */
    static final int BURST = 64;

    private static final int RECEIVES = 16;

    final ProtectionZone zone;
    final CompletionDispatcher completions;
    final EventDispatcher<ConnectionEvent> connections;
    final Endpoint endpoint;
    final Buffers buffers;

    /** Messages received, other than marks. */
    long received;

    /** Marks received. */
    long marks;

    /** Signalled posts that have not completed. */
    int pending;

    final LocalMemoryRegion region;
    final long sink;
    final int size;
    RemoteBuffer peer = RemoteBuffer.EMPTY;

    /** Receives that were used and are not yet replaced. */
    int unposted;

    private final Idler idler;

    Link(InterfaceAdapter adapter, Plan plan, boolean server) {
        size = plan.size();
        unposted = server && plan.workload() == Workload.SEND_BW ? STREAM_RECEIVES : RECEIVES;
        int sends = Math.max(128, plan.batchesInFlight() * plan.batch()) + 2;
        zone = adapter.createProtectionZone();
        completions = adapter.createCompletionDispatcher(sends + unposted + IdleEndpoints.RECEIVES);
        connections = adapter.createConnectionDispatcher(4);
        try {
            endpoint = zone.createEndpoint(
                    completions,
                    connections,
                    EndpointOptions.defaults().withSendDepth(sends).withReceiveDepth(unposted));
            buffers = new Buffers(zone, plan);
        } catch (RuntimeException e) {
            closeHandles(zone, completions, connections);
            throw e;
        }
        idler = new Idler(completions, plan);
        region = buffers.region;
        sink = buffers.sink;
        repost();
    }

    static Link open(InterfaceAdapter adapter, Plan plan, boolean server) {
        return plan.exclusive() ? new ExclusiveLink(adapter, plan, server) : new Link(adapter, plan, server);
    }

    /** Runs one side's loops on the calling thread. */
    void run(Runnable loops) {
        loops.run();
    }

    void aimAt(RemoteBuffer peerMemory) {
        peer = peerMemory;
    }

    @Override
    public void accept(CompletionView completion) {
        if (!completion.isSuccess()) {
            completion.copy().orThrow();
        } else if (completion.operation() != Operation.RECEIVE) {
            pending--;
        } else {
            unposted++;
            if (completion.length() == 0) {
                marks++;
            } else {
                received++;
            }
        }
    }

    void send(long length, PostFlags flags) {
        while (!endpoint.tryPostSend(region, Buffers.SOURCE, length, 0, flags)) {
            makeRoom();
        }
    }

    void write(PostFlags flags) {
        while (!endpoint.tryPostWrite(region, Buffers.SOURCE, size, peer, sink, 0, flags)) {
            makeRoom();
        }
    }

    void read(long offset, long peerOffset, long length, PostFlags flags) {
        while (!endpoint.tryPostRead(region, offset, length, peer, peerOffset, 0, flags)) {
            makeRoom();
        }
    }

    /** Adds 1 to the start of the peer's sink, and fetches the old value into this side's. */
    void fetchAdd() {
        while (!endpoint.tryPostFetchAdd(region, sink, peer, sink, 1, 0, PostFlags.NONE)) {
            makeRoom();
        }
    }

    /** Replaces the receives that were used. Call it after posting, while the message is on its way. */
    void repost() {
        while (unposted > 0) {
            if (endpoint.tryPostReceive(region, sink, size, 0, unposted > 1 ? PostFlags.MORE : PostFlags.NONE)) {
                unposted--;
            } else {
                makeRoom();
            }
        }
    }

    /** Takes up to so many completions, or waits a little if there are none. */
    void poll(int limit) {
        if (completions.poll(this, limit) > 0) {
            idler.progressed();
        } else {
            idler.idle(true);
        }
    }

    /** Waits for every signalled post. */
    void drain() {
        while (pending > 0) {
            poll(1);
        }
    }

    /** Notes progress that no completion shows. */
    void progressed() {
        idler.progressed();
    }

    /** Never blocks, because an unsignalled post frees its room without a completion to wake us. */
    void makeRoom() {
        if (completions.poll(this, BURST) > 0) {
            idler.progressed();
        } else {
            idler.idle(false);
        }
    }

    private static void closeHandles(Handle... handles) {
        Stream.of(handles).forEach(Handle::close);
    }

    @Override
    public void close() {
        closeHandles(zone, completions, connections);
        buffers.close();
    }
}
