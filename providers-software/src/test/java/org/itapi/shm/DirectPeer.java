package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.spi.Region;
import org.itapi.spi.WorkRequest;
import org.itapi.testing.Node;

/** A target's key table and allocation, and a trusted peer's {@link DirectAccess} to them, with no connection around them. */
final class DirectPeer {
    private static final int WORDS = 1 << 14;

    final DirectAccess direct;
    private final ShmZone zone;
    private final MemorySegment memory;
    private final Region one;
    private final AtomicInteger words = new AtomicInteger();

    DirectPeer() {
        ShmDevice device = ShmDevice.open(AdapterOptions.defaults().withStallTimeout(Node.WAIT), null);
        zone = new ShmZone(device);
        memory = zone.allocate((long) WORDS * Cell.SIZE, Arena.global());
        one = zone.register(Arena.global().allocateFrom(JAVA_LONG, 1), MemoryOptions.defaults());
        MemorySegment channel = Arena.global().allocate(Channel.SIZE, SharedFile.PAGE);
        direct = new DirectAccess(BarePeer.channel(channel, true), Runnable::run);

        var peer = new BarePeer();
        UnixSocket socket = UnixSocket.open(device.epoll);
        peer.answer(address -> socket.connect(address.getPort()));
        var terms = new ControlMessages.Keys(zone.id, 1, DirectAccess.WRITE);
        new PeerExports(device.exports, null, BarePeer.channel(channel, false), socket, terms)
                .offer(grant(memory).key());
        direct.adopt(terms, peer.await(ControlMessages.Keys.class));
        direct.imports.adopt(
                Objects.requireNonNull(device.exports.allocations.holding(memory)).id,
                peer.await(ControlMessages.Offer.class));
    }

    /** Returns 8 zero bytes that no trial under way has. */
    MemorySegment nextWord() {
        return memory.asSlice((long) (words.getAndIncrement() & (WORDS - 1)) * Cell.SIZE, 8)
                .fill((byte) 0);
    }

    Region grant(MemorySegment range) {
        return zone.register(range, MemoryOptions.of(Access.REMOTE_WRITE));
    }

    WorkRequest writeOfOne(int key, long address) {
        return (WorkRequest) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {WorkRequest.class},
                (_, method, _) -> switch (method.getName()) {
                    case "operation" -> Operation.WRITE;
                    case "key" -> key;
                    case "remoteAddress" -> address;
                    case "length", "sliceLength" -> 8L;
                    case "sliceCount" -> 1;
                    case "region" -> one;
                    case "offset" -> 0L;
                    default -> throw new UnsupportedOperationException(method.getName());
                });
    }
}
