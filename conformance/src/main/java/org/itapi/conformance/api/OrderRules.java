package org.itapi.conformance.api;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is in place when, and that it gets there while the applications sleep. */
final class OrderRules extends ApiRules {
    @Test
    @Rule(id = "ORDER-1", source = ORDER, text = "A Write is in place before a later Send completes at the peer.")
    void writeBeforeSend() {
        connect();
        LocalMemoryRegion source = a.memory(LARGE);
        LocalMemoryRegion target = b.memory(LARGE, REMOTE_WRITE);
        for (int round = 1; round <= fixture().rounds(20); round++) {
            source.segment().fill((byte) round);
            b.endpoint().postReceive(EMPTY, round);
            a.endpoint().postWrite(source.buffer(), target.remoteBuffer(), 0, PostFlags.UNSIGNALLED);
            a.endpoint().postSend(EMPTY, round);
            b.succeeded(RECEIVE, round);
            assertEquals((byte) round, target.segment().get(JAVA_BYTE, LARGE - 1), "The Write's last byte");
            assertEquals(-1, source.segment().mismatch(target.segment()), "The first byte that differs");
            a.succeeded(SEND, round);
        }
    }

    @Test
    @Rule(
            id = "ORDER-2",
            source = ORDER,
            text = "A Read sees earlier Writes on its endpoint, also when a Send lies between them.")
    void readSeesWrites() {
        connect();
        LocalMemoryRegion source = a.memory(LARGE);
        LocalMemoryRegion sink = a.sink(8);
        RemoteBuffer target = b.memory(LARGE, REMOTE_WRITE, REMOTE_READ).remoteBuffer();
        for (int round = 1; round <= fixture().rounds(20); round++) {
            source.segment().set(JAVA_LONG, LARGE - 8, round);
            if (round % 2 == 0) {
                b.endpoint().postReceive(EMPTY, 0);
                a.endpoint().postSend(EMPTY, 0, PostFlags.UNSIGNALLED);
            }
            a.endpoint().postWrite(source.buffer(), target, 0, PostFlags.UNSIGNALLED);
            a.endpoint().postRead(sink.buffer(), target.slice(LARGE - 8, 8), round);
            a.succeeded(READ, round);
            assertEquals(round, sink.segment().get(JAVA_LONG, 0), "What the Read saw");
        }
    }

    @Test
    @Rule(id = "ORDER-3", source = ORDER, text = "Messages of mixed sizes take receives in the order of their posts.")
    void messagesKeepOrder() {
        connect();
        LocalMemoryRegion source = a.filled(100_000, 1);
        LocalMemoryRegion sink = b.memory(32 * 90_000);
        int[] sizes = new SplittableRandom(1)
                .ints(32, 0, 18)
                .map(bits -> (1 << bits) % 90_000)
                .toArray();
        for (int i = 0; i < sizes.length; i++) {
            b.endpoint().postReceive(sink.slice(90_000L * i, 90_000), i);
            a.endpoint().postSend(source.slice(i, sizes[i]), i);
        }
        for (int i = 0; i < sizes.length; i++) {
            assertEquals(sizes[i], b.succeeded(RECEIVE, i).length());
            Bytes.assertSame(
                    source.slice(i, sizes[i]).segment(),
                    sink.slice(90_000L * i, sizes[i]).segment(),
                    "Message " + i);
        }
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {32, LARGE})
    @Rule(
            id = "ORDER-4",
            source = ORDER,
            text = "Once a Send or a Write has completed, changing its buffer does not change what arrives.")
    void completedBufferIsFree(int size) {
        connect();
        LocalMemoryRegion source = a.filled(size, 1);
        LocalMemoryRegion target = b.memory(size, REMOTE_WRITE);
        LocalMemoryRegion sink = b.memory(size);
        b.endpoint().postReceive(sink.buffer(), 1);
        a.endpoint().postWrite(source.buffer(), target.remoteBuffer(), 2);
        a.succeeded(WRITE, 2);
        source.segment().copyFrom(MemorySegment.ofArray(Bytes.pattern(size, 2)));
        a.endpoint().postSend(source.buffer(), 3);
        a.succeeded(SEND, 3);
        source.segment().fill((byte) 0);
        b.succeeded(RECEIVE, 1);
        Bytes.assertSame(Bytes.pattern(size, 1), Bytes.of(target.segment()), "The Write");
        Bytes.assertSame(Bytes.pattern(size, 2), Bytes.of(sink.segment()), "The Send");
    }

    @Test
    @Rule(id = "PROGRESS-1", source = PROGRESS, text = "A Write lands while neither application makes a call.")
    void writeNeedsNoPolling() {
        connect();
        LocalMemoryRegion source = a.filled(4 * LARGE, 1);
        LocalMemoryRegion target = b.memory(4 * LARGE, REMOTE_WRITE);
        source.flushToMemory();
        a.endpoint().postWrite(source.buffer(), target.remoteBuffer(), 1);
        eventually(
                () -> {
                    target.refreshFromMemory();
                    return source.segment().mismatch(target.segment()) < 0;
                },
                "the Write is in place");
    }

    @Test
    @Rule(
            id = "PROGRESS-2",
            source = PROGRESS,
            text = "Reads finish after the target application has polled and then stopped.")
    void readAfterTargetStopsPolling() {
        connect();
        LocalMemoryRegion source = b.filled(LARGE, 1, REMOTE_READ);
        LocalMemoryRegion sink = a.sink(LARGE);
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 100; i++) {
                assertEquals(0, b.completions().poll(view -> {}, 1));
            }
            a.endpoint().postRead(sink.buffer(), source.remoteBuffer(), round);
            a.succeeded(READ, round);
        }
        Bytes.assertSame(source.segment(), sink.segment(), "The sink");
    }
}
