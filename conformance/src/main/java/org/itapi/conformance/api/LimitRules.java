package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;

import java.util.stream.IntStream;
import org.itapi.Capability;
import org.itapi.EndpointOptions;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.SharedReceiveQueue;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;

/** Each limit can be reached, with the other options at their defaults. A card may refuse what its attributes allow. */
final class LimitRules extends ApiRules {
    @Test
    @Rule(id = "LIMIT-1", source = CAPABILITIES, text = "A connection works with the largest send and receive depths.")
    void queueDepth() {
        int depth = fixture().limit(Limit.QUEUE_DEPTH);
        connect(DEFAULTS.withSendDepth(depth), DEFAULTS.withReceiveDepth(depth));
        pair.sync();
    }

    @Test
    @Rule(id = "LIMIT-2", source = CAPABILITIES, text = "A Send, a receive and a Read work with the most slices.")
    void gather() {
        int slices = Math.min(fixture().limit(Limit.GATHER), 1024);
        EndpointOptions widest = DEFAULTS.withGather(slices);
        connect(widest, widest);
        LocalMemoryRegion source = a.filled(64 * slices, 1);
        LocalMemoryRegion sink = b.memory(64L * slices, REMOTE_READ);
        b.endpoint().postReceive(sliced(sink, slices), 1);
        a.endpoint().postSend(sliced(source, slices), 2);
        a.succeeded(SEND, 2);
        b.succeeded(RECEIVE, 1);
        Bytes.assertSame(Bytes.of(source.segment()), Bytes.of(sink.segment()), "The message");

        int readSlices = Math.min(slices, fixture().limit(Limit.READ_GATHER));
        LocalMemoryRegion copy = a.sink(64L * readSlices);
        a.endpoint().postRead(sliced(copy, readSlices), sink.remoteBuffer(), 3);
        a.succeeded(READ, 3);
        Bytes.assertSame(Bytes.of(sink.segment().asSlice(0, copy.length())), Bytes.of(copy.segment()), "The Read");
    }

    @Test
    @Rule(
            id = "LIMIT-3",
            source = CAPABILITIES,
            text = "With the largest read depths, that many Reads may be in flight.")
    void readDepths() {
        int outbound = fixture().limit(Limit.OUTBOUND_READ_DEPTH);
        EndpointOptions deepest = DEFAULTS.withOutboundReadDepth(outbound)
                .withInboundReadDepth(fixture().limit(Limit.INBOUND_READ_DEPTH));
        int reads = Math.min(outbound, Math.min(256, fixture().limit(Limit.QUEUE_DEPTH)));
        connect(deepest.withSendDepth(Math.max(1, reads)), deepest);
        LocalMemoryRegion source = b.filled(8, 1, REMOTE_READ);
        LocalMemoryRegion sink = a.sink(8);
        for (int cookie = 0; cookie < reads; cookie++) {
            a.endpoint().postRead(sink.buffer(), source.remoteBuffer(), cookie);
        }
        for (int cookie = 0; cookie < reads; cookie++) {
            a.succeeded(READ, cookie);
        }
        pair.sync();
    }

    @Test
    @Rule(id = "LIMIT-4", source = CAPABILITIES, text = "A connection works with the largest dispatcher.")
    void dispatcherSize() {
        open();
        a.use(a.adapter().createCompletionDispatcher(fixture().limit(Limit.DISPATCHER_SIZE)), DEFAULTS);
        pair.connect().sync();
    }

    @Test
    @Rule(
            id = "LIMIT-5",
            source = CAPABILITIES,
            text =
                    "The deepest shared queue can be made, and a connection works with the deepest that a dispatcher holds.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void sharedQueueDepth() {
        open();
        int deepest = fixture().limit(Limit.SHARED_QUEUE_DEPTH);
        b.zone().createSharedReceiveQueue(deepest).close();
        int depth = Math.min(deepest, fixture().limit(Limit.DISPATCHER_SIZE) - 1);
        SharedReceiveQueue queue = b.zone().createSharedReceiveQueue(depth);
        b.use(b.adapter().createCompletionDispatcher(depth + 1), DEFAULTS.withSharedReceiveQueue(queue));
        pair.connect();
        queue.postReceive(b.memory(8).buffer(), 1);
        a.endpoint().postSend(a.memory(8).buffer(), 2);
        b.succeeded(RECEIVE, 1);
    }

    @Test
    @Rule(
            id = "LIMIT-6",
            source = CAPABILITIES,
            text = "A Send of the most inline data arrives whole, and so does one of a byte more.")
    void inlineData() {
        connect();
        int most = Math.max(1, fixture().limit(Limit.INLINE_DATA));
        for (int size = most; size <= most + 1; size++) {
            LocalMemoryRegion sink = b.memory(size);
            b.endpoint().postReceive(sink.buffer(), 1);
            a.endpoint().postSend(a.filled(size, size).buffer(), 2);
            a.succeeded(SEND, 2);
            b.succeeded(RECEIVE, 1);
            Bytes.assertSame(Bytes.pattern(size, size), Bytes.of(sink.segment()), "The message");
        }
    }

    private static LocalBuffer sliced(LocalMemoryRegion region, int slices) {
        return LocalBuffer.gather(IntStream.range(0, slices)
                .mapToObj(index -> region.slice(64L * index, 64))
                .toArray(LocalBuffer[]::new));
    }
}
