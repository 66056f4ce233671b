package org.itapi.runtime.work;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyBoolean;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.MemoryOptions;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.runtime.events.Broadcasts;
import org.itapi.runtime.events.WorkDispatcher;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Deadlines;
import org.itapi.runtime.handle.Features;
import org.itapi.runtime.handle.Totals;
import org.itapi.runtime.memory.MemoryRegion;
import org.itapi.runtime.memory.NarrowWindows;
import org.itapi.runtime.memory.ZoneMemory;
import org.itapi.runtime.ring.MemoryView;
import org.itapi.runtime.ring.RingWorker;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.Device;
import org.itapi.spi.Linkable;
import org.itapi.spi.Region;
import org.itapi.spi.SharedQueue;
import org.itapi.spi.WorkQueues;
import org.itapi.spi.WorkRequest;
import org.itapi.spi.Zone;
import org.junit.jupiter.api.function.Executable;

/** One endpoint's queues, with a real dispatcher and real regions, on a mock provider. */
final class Rig {
    static final RemoteBuffer REMOTE = RemoteBuffer.of(77, 4096, 256);

    final WorkQueues pair = mock(WorkQueues.class);
    final RingWorker worker = mock(RingWorker.class);
    final EndpointRules rules = mock(EndpointRules.class);
    final CompletionQueue completions = mock(CompletionQueue.class);

    /** The requests that the provider has taken, by post or through the shared queue. */
    final List<WorkRequest> taken = new ArrayList<>();

    final ZoneMemory memory;
    final WorkDispatcher dispatcher;
    final MemoryRegion region;
    final SharedReceivePool pool;
    final EndpointQueues queues;
    final Poster poster;
    final LinkPosts links;
    final Posts posts;
    final WorkReports reports;
    final WorkRing ring;
    boolean providerIsFull;

    Rig(int depth, int dispatcherSize) {
        this(depth, dispatcherSize, false);
    }

    Rig(int depth, int dispatcherSize, boolean shared) {
        memory = new ZoneMemory(mock(ProtectionZone.class), features(), new Deadlines(), zone());
        Device device = mock(Device.class);
        when(device.createCompletionQueue(anyInt())).thenReturn(completions);
        dispatcher = new WorkDispatcher(mock(AbstractHandle.class), device, dispatcherSize);
        region = register(Arena.ofAuto(), MemoryView.Origin.ALLOCATED);
        pool = shared ? new SharedReceivePool(memory, new Broadcasts(new Totals()), depth, 1) : null;
        if (pool != null) {
            pool.join(dispatcher);
        }
        queues = new EndpointQueues(
                mock(Endpoint.class),
                rules,
                new EndpointQueues.Wiring(memory, dispatcher, dispatcher, pool),
                EndpointOptions.defaults()
                        .withSendDepth(depth)
                        .withReceiveDepth(depth)
                        .withGather(4));
        poster = new Poster(queues);
        links = new LinkPosts(queues, poster, new NarrowWindows());
        posts = new Posts(queues, poster, links);
        reports = new WorkReports(queues) {};
        ring = queues.sends.ring;
        when(pair.postSend(any())).thenAnswer(call -> !providerIsFull && taken.add(call.getArgument(0)));
        when(pair.postReceive(any())).thenAnswer(call -> !providerIsFull && taken.add(call.getArgument(0)));
    }

    /** Connects to a provider that takes posts and reports by ID. */
    Rig byId() {
        return connect(null);
    }

    /** Connects to a provider that works on the rings. The test moves its cursors. */
    Rig onRings() {
        reports.shareRings(worker);
        return connect(worker);
    }

    MemoryRegion register(Arena arena, MemoryView.Origin origin) {
        return MemoryRegion.register(memory, arena.allocate(256), MemoryOptions.defaults(), origin, null);
    }

    boolean send(long cookie, PostFlags flags) {
        return posts.trySend(region, 0, 8, cookie, flags);
    }

    void sendAll(long... cookies) {
        for (long cookie : cookies) {
            assertTrue(send(cookie, PostFlags.NONE), "room for " + cookie);
        }
    }

    /** Finishes the next sends, as a provider's step on the ring does. */
    void finish(int count) {
        ring.done += count;
        ring.sent = Math.max(ring.sent, ring.done);
        reports.collect();
    }

    /** Returns posted, offered, sent, done and reported. */
    List<Long> cursors() {
        return List.of(ring.posted, ring.offered, ring.sent, ring.done, ring.reported);
    }

    List<Long> takenIds() {
        return taken.stream().map(WorkRequest::id).toList();
    }

    /** Consumes all completions, and names each by its cookie and, if it failed, its status. */
    String completed() {
        var seen = new ArrayList<String>();
        dispatcher.poll(view -> seen.add(view.cookie() + (view.isSuccess() ? "" : ":" + view.status())), 1000);
        return String.join(" ", seen);
    }

    private Rig connect(RingWorker through) {
        queues.mayComplete = true;
        queues.receives.attach(pair, through);
        queues.sends.attach(pair, through);
        return this;
    }

    private static Features features() {
        AdapterInfo info = mock(AdapterInfo.class);
        when(info.capabilities()).thenReturn(Set.of(Capability.WIDE_WINDOWS));
        when(info.limits()).thenReturn(Stream.of(Limit.values()).collect(Collectors.toMap(limit -> limit, _ -> 1024L)));
        return new Features(info);
    }

    private Zone zone() {
        Zone zone = mock(Zone.class);
        Linkable window = mock(Linkable.class);
        SharedQueue shared = mock(SharedQueue.class);
        when(window.newKey()).thenReturn(5, 6, 7);
        when(zone.register(any(), any())).thenAnswer(_ -> mock(Region.class));
        when(zone.createWindow(anyBoolean())).thenReturn(window);
        when(zone.createSharedQueue(anyInt(), anyInt(), any())).thenReturn(shared);
        doAnswer(call -> taken.add(call.getArgument(0))).when(shared).postReceive(any());
        return zone;
    }

    static void assertFails(Status status, Executable call) {
        ItException thrown = assertThrows(ItException.class, call);
        assertEquals(status, thrown.status(), thrown::getMessage);
    }
}
