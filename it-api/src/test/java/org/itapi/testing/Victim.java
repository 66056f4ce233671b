package org.itapi.testing;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.Status;

/**
 * The side that a fuzzer's peer talks to, and the oracles. Its memory is full of {@link #SECRET}, but for the ranges that
 * it grants or posts. No other byte may change, and no run of secrets may leave.
 */
public final class Victim extends Node {
    public static final byte SECRET = (byte) 0xA5;
    /** The length of each receive, and of the victim's own Read and Write. */
    public static final int SINK = 256;

    private static final int PAGE = 4096;
    private static final int OPEN = 1;
    private static final int READ_ONLY = 3;
    private static final int WINDOW = 5;
    private static final int SINKS = 7;
    private static final int RECEIVES = 6;

    public final InetSocketAddress address;
    public final LocalMemoryRegion memory;
    private final MemorySegment expected = MemorySegment.ofArray(new byte[12 * PAGE]);
    private final List<MemorySegment> writable = new ArrayList<>();
    private final List<RemoteBuffer> keys = new ArrayList<>();
    private final RemoteMemoryRegion window;
    private final Map<Status, Integer> outcomes = new EnumMap<>(Status.class);
    private Endpoint endpoint;
    private Tally tally;

    public Victim(String name) {
        super(name);
        LoggedErrors.watch();
        adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withPlacement());
        memory = zone.allocate(expected.byteSize());
        Access[] all = {
            Access.REMOTE_READ,
            Access.REMOTE_WRITE,
            Access.REMOTE_ATOMIC,
            Access.REMOTE_FLUSH,
            Access.REMOTE_ATOMIC_WRITE,
            Access.REMOTE_VERIFY
        };
        keys.add(zone.register(page(OPEN), all).remoteBuffer());
        keys.add(zone.register(page(READ_ONLY), Access.REMOTE_READ).remoteBuffer());
        keys.add(zone.register(page(9)).remoteBuffer());
        keys.add(adapter.createProtectionZone().register(page(10), all).remoteBuffer());
        try (LocalMemoryRegion revoked = zone.register(page(11), all)) {
            keys.add(revoked.remoteBuffer());
        }
        keys.add(RemoteBuffer.EMPTY);
        window = zone.createRemoteRegion(RemoteMemoryRegion.Scope.NARROW);

        writable.addAll(List.of(page(OPEN), page(WINDOW)));
        for (int i = 0; i <= RECEIVES; i++) {
            writable.add(sink(i).segment());
        }
        memory.segment().fill(SECRET);
        page(READ_ONLY).fill((byte) 1);
        clear();
        expected.copyFrom(memory.segment());
        address = listen();
    }

    /** Makes the endpoint for one input, with its receives posted. */
    public Endpoint begin(EndpointOptions options) {
        tally = new Tally();
        endpoint = endpoint(options.withReceiverTimeout(Duration.ZERO).withInboundReadDepth(4));
        for (int i = 0; i < RECEIVES; i++) {
            endpoint.postReceive(sink(i), tally.receive());
        }
        return endpoint;
    }

    /** Links a window, and posts a Read, an atomic and a verify for the peer to answer, and a Write. */
    public void ask(RemoteBuffer target) {
        LocalBuffer sink = sink(RECEIVES);
        keys.set(
                keys.size() - 1,
                endpoint.postLink(
                        window,
                        memory.slice((long) WINDOW * PAGE, PAGE),
                        tally.send(),
                        Access.REMOTE_READ,
                        Access.REMOTE_WRITE));
        endpoint.postRead(sink, target, tally.send());
        endpoint.postFetchAdd(sink.slice(SINK - 8, 8), target, 1, tally.send());
        endpoint.postVerifyCompute(sink.slice(SINK - 4, 4), target, tally.send(), PostFlags.NONE);
        endpoint.postWrite(sink, target, tally.send());
    }

    /** Picks a range for the peer to aim at: mostly a granted one, else across an edge or under a key that must fail. */
    public Aim aim(Choices choices) {
        RemoteBuffer key = keys.get(choices.oneIn(6) ? choices.below(keys.size()) : 0);
        int length = choices.oneIn(4) ? choices.below(PAGE) : 8 * choices.below(9);
        long offset = choices.oneIn(2) ? (PAGE - length) & -8 : 0;
        offset += choices.oneIn(12) ? (byte) choices.next() : 0;
        return new Aim((int) choices.mostly(key.key()), choices.mostly(key.address() + offset), length);
    }

    /** A key, an address and a length, which need not go together. */
    public record Aim(int key, long address, int length) {}

    /** Does the provider's work on this thread. */
    public void poll() {
        completions.drain(this::completed, 64);
    }

    public int windowKey() {
        return keys.getLast().key();
    }

    /** Notes the connection events that come within a time, and tells whether the connection has ended. */
    public boolean hasEnded(Duration timeout) {
        if (!tally.isEnded() && connections.await(timeout)) {
            connections.drain(tally::happened, 8);
        }
        return tally.isEnded();
    }

    /** Waits for the end of a connection whose peer has gone, and applies the oracles. */
    public void finish() {
        if (endpoint.state() == EndpointState.UNCONNECTED) {
            endpoint.close();
            completions.drain(_ -> {}, 64);
            outcomes.merge(Status.NO_LISTENER, 1, Integer::sum);
        } else {
            for (var deadline = new Deadline("the terminal event"); !hasEnded(WAIT); ) {
                deadline.check();
            }
            poll();
            tally.assertSettled();
            endpoint.close();
            outcomes.merge(tally.terminal().status(), 1, Integer::sum);
        }
        assertEquals(0, completions.pending() + connections.pending(), "events after the terminal one");
        assertUntouched();
    }

    /** Checks that only granted and posted ranges have changed, and that the SDK logged no error. */
    public void assertUntouched() {
        clear();
        assertEquals(-1, memory.segment().mismatch(expected), "a byte outside every granted range changed, at");
        LoggedErrors.assertNone();
    }

    public static void assertNoSecret(MemorySegment output) {
        int run = 0;
        for (long i = 0; i < output.byteSize(); i++) {
            run = output.get(JAVA_BYTE, i) == SECRET ? run + 1 : 0;
            assertTrue(run < 7, "the peer was sent bytes that no key lets it read");
        }
    }

    /** Shows that a run was not vacuous: it got operations through, and met each of these ends. */
    public void assertReached(Status... ends) {
        assertTrue(outcomes.keySet().containsAll(List.of(ends)), () -> "the inputs reached only " + outcomes);
        assertTrue(adapter.statistics().operations(Operation.RECEIVE) > 0, "no message got through");
    }

    /** Returns one of the posted ranges, which have secrets between them. */
    public LocalBuffer sink(int index) {
        return memory.slice((long) SINKS * PAGE + 2L * SINK * index, SINK);
    }

    private void completed(Completion completion) {
        tally.completed(completion);
        if (completion.operation() == Operation.RECEIVE && completion.isSuccess()) {
            long most = completion.hasImmediate() ? adapter.info().limit(Limit.MESSAGE_SIZE) : SINK;
            assertTrue(completion.length() >= 0 && completion.length() <= most, completion::toString);
        }
    }

    private void clear() {
        writable.forEach(range -> range.fill((byte) 0));
    }

    private MemorySegment page(int index) {
        return memory.segment().asSlice((long) index * PAGE, PAGE);
    }
}
