package org.itapi.iwarp.rdmap;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PostFlags;
import org.itapi.iwarp.mpa.Agreement;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.kit.Fault;
import org.itapi.kit.SoftDevice;
import org.itapi.kit.SoftQueuePair;
import org.itapi.kit.SoftZone;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.Region;
import org.itapi.spi.WorkRequest;

/** An RDMAP stream over the kit's real queues, with no socket and no runtime. The test moves its bytes. */
final class MemoryPair extends SoftQueuePair {
    final RdmapStream stream;
    final WireBuffer input = new WireBuffer(2 * RdmapStream.HEADROOM);
    final MemorySegment memory = Arena.ofAuto().allocate(4096, 8);
    final Region region;
    final Reports reports;

    private long sendIds;
    private long receiveIds;

    /** What the pair told its owner. */
    static final class Reports {
        final List<Long> receivedLengths = new ArrayList<>();
        long sendsCompleted;
    }

    private MemoryPair(SoftZone zone, QueuePairOwner owner, Reports reports, boolean initiator, int firstSequence) {
        super(zone, owner);
        this.reports = reports;
        region = zone.register(memory, MemoryOptions.of(Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC));
        stream = new RdmapStream(
                new Agreement(1, true, true, true, 4, 4, 0),
                initiator,
                new RdmapStream.Parts(sends, receives, responder, true, false, 200, false, () -> {}),
                firstSequence);
    }

    static MemoryPair on(SoftDevice device, boolean initiator, int firstSequence) {
        var reports = new Reports();
        CompletionQueue queue = device.createCompletionQueue(256);
        Map<String, Object> settings = Map.of(
                "lock",
                new EndpointLock(),
                "options",
                EndpointOptions.defaults(),
                "sendCompletions",
                queue,
                "receiveCompletions",
                queue,
                "sharedQueue",
                Optional.empty(),
                "peer",
                PeerAttributes.defaults());
        var owner = (QueuePairOwner) Proxy.newProxyInstance(
                MemoryPair.class.getClassLoader(), new Class<?>[] {QueuePairOwner.class}, (_, method, args) -> {
                    switch (method.getName()) {
                        case "received" -> reports.receivedLengths.add((Long) args[1]);
                        case "sendsCompletedThrough" -> reports.sendsCompleted = (Long) args[0] + 1;
                        case "sendCompleted" -> reports.sendsCompleted++;
                        default -> {}
                    }
                    return settings.get(method.getName());
                });
        return new MemoryPair((SoftZone) device.createZone(), owner, reports, initiator, firstSequence);
    }

    /** Posts an operation on part of this pair's memory, aimed at an offset in the peer's. */
    void post(Operation operation, long offset, long length, MemoryPair peer, long peerOffset) {
        boolean receive = operation == Operation.RECEIVE;
        var fields = new HashMap<String, Object>(Map.of(
                "id",
                receive ? receiveIds++ : sendIds++,
                "operation",
                operation,
                "flags",
                PostFlags.NONE,
                "sliceCount",
                1,
                "region",
                region,
                "offset",
                offset,
                "length",
                length,
                "key",
                peer.region.key(),
                "remoteAddress",
                peer.memory.address() + peerOffset,
                "operand",
                1L));
        fields.putAll(Map.of("hasImmediate", false, "unlinksRemoteKey", false));
        var request = (WorkRequest) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {WorkRequest.class},
                (_, method, _) -> fields.get(method.getName()));
        lock.lock();
        try {
            var _ = receive ? postReceive(request) : postSend(request);
        } finally {
            lock.unlock();
        }
    }

    /** Frames what is ready, and hands it to the peer one byte at a time. */
    void deliverTo(MemoryPair peer) {
        var out = new WireBuffer(2 * RdmapStream.HEADROOM);
        stream.frame(out, RdmapStream.HEADROOM);
        for (byte next : out.copy(0, out.length())) {
            peer.input.append(new byte[] {next});
            peer.stream.receive(peer.input);
        }
        sends.report();
        peer.sends.report();
    }

    @Override
    protected void receive() {}

    @Override
    protected void transmit() {}

    @Override
    protected boolean watch() {
        return false;
    }

    @Override
    protected void unwatch() {}

    @Override
    protected void fail(Fault fault) {
        throw fault;
    }

    @Override
    protected void closeTransport() {
        retire();
    }

    @Override
    public void connect(InetSocketAddress address, ConnectOptions options) {}

    @Override
    public void accept(IncomingConnection request, byte[] privateData) {}

    @Override
    public void disconnect() {}

    @Override
    public void abort(Failure cause) {}
}
