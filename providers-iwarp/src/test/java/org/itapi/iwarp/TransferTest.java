package org.itapi.iwarp;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.itapi.Completion;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.FlushMode;
import org.itapi.HashAlgorithm;
import org.itapi.IwarpOptions;
import org.itapi.LocalBuffer;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.Terminate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TransferTest {
    private static final int BIG = (1 << 20) + 3;

    static Stream<IwarpOptions> framings() {
        IwarpOptions plain = IwarpOptions.defaults();
        return Stream.of(
                plain,
                plain.withCrc(false),
                plain.withMarkers(true).withSegmentSize(1460),
                plain.withRevision(IwarpOptions.Revision.RDMAC),
                plain.withSendBufferSize(16384));
    }

    @ParameterizedTest
    @MethodSource("framings")
    void sendsWritesAndReads(IwarpOptions options) {
        try (var client = new End(options);
                var server = new End(options)) {
            client.connectTo(server);
            byte[] data = client.fill(0, BIG, 7);
            RemoteBuffer target = server.memory.remoteBuffer().slice(2 << 20, BIG);
            server.endpoint.postReceive(server.memory.slice(1, BIG), 1);
            server.endpoint.postReceive(LocalBuffer.EMPTY, 2);
            client.endpoint.postSend(client.memory.slice(0, BIG), 1);
            client.endpoint.postWriteWithImmediate(client.memory.slice(0, BIG), target, -5, 2, PostFlags.NONE);
            client.endpoint.postRead(client.memory.slice(2 << 20, BIG), target, 3);
            for (int cookie = 1; cookie <= 3; cookie++) {
                assertEquals(cookie, client.next().cookie());
            }
            assertEquals(BIG, server.next().length());
            Completion immediate = server.next();
            assertEquals(-5, immediate.immediate());
            assertEquals(BIG, immediate.length());
            assertArrayEquals(data, server.bytes(1, BIG));
            assertArrayEquals(data, client.bytes(2 << 20, BIG));
            client.endpoint.disconnect();
            client.expect(Kind.DISCONNECTED);
            server.expect(Kind.DISCONNECTED);
        }
    }

    @Test
    void anAtomicNeitherOvertakesAnEarlierReadNorDeadlocksBehindIt() {
        IwarpOptions tight = IwarpOptions.defaults().withSendBufferSize(65536).withReceiveBufferSize(65536);
        try (var a = new End(tight);
                var b = new End(tight)) {
            a.connectTo(b);
            int half = End.SIZE / 2;
            for (End end : List.of(a, b)) {
                RemoteBuffer source = (end == a ? b : a).memory.remoteBuffer().slice(8, half - 8);
                end.endpoint.postRead(end.memory.slice(half + 8, half - 8), source, 1, PostFlags.MORE);
                end.endpoint.postFetchAdd(end.memory.slice(0, 8), source.slice(half - 16, 8), 5, 2);
            }
            for (End end : List.of(a, b, a, b)) {
                end.next();
            }
            for (End end : List.of(a, b)) {
                assertEquals(0, end.memory.segment().get(ValueLayout.JAVA_LONG, End.SIZE - 8));
                assertEquals(5, end.memory.segment().get(ValueLayout.JAVA_LONG, half - 8));
            }
        }
    }

    @Test
    void aFailedVerifyStopsTheCommitBehindItAndTellsBothSides() {
        try (var client = new End();
                var server = new End()) {
            client.connectTo(server);
            RemoteBuffer record = server.memory.remoteBuffer().slice(64, 100_000);
            RemoteBuffer commit = server.memory.remoteBuffer().slice(0, 8);
            byte[] data = client.fill(64, 100_000, 3);
            client.endpoint.postWrite(client.memory.slice(64, 100_000), record, 1);
            client.endpoint.postFlush(record, FlushMode.VISIBLE, 2, PostFlags.NONE);
            client.endpoint.postVerifyCompute(client.memory.slice(0, 4), record, 3, PostFlags.NONE);
            client.endpoint.postAtomicWrite(commit, 41, 4, PostFlags.NONE);
            IntStream.rangeClosed(1, 4)
                    .forEach(cookie -> assertEquals(cookie, client.next().cookie()));
            assertArrayEquals(HashAlgorithm.CRC32C.hash(MemorySegment.ofArray(data)), client.bytes(0, 4));

            client.endpoint.postVerifyCheck(client.memory.slice(0, 4), record, 5, PostFlags.MORE);
            client.endpoint.postVerifyCheck(client.memory.slice(0, 4), record.slice(0, 99_999), 6, PostFlags.MORE);
            client.endpoint.postAtomicWrite(commit, 42, 7, PostFlags.NONE);
            for (Status status : List.of(Status.SUCCESS, Status.VERIFY_MISMATCH, Status.FLUSHED)) {
                assertEquals(status, client.completions.take(End.WAIT).status());
            }
            assertEquals(Status.VERIFY_MISMATCH, client.expect(Kind.BROKEN).status());
            assertEquals(Status.VERIFY_MISMATCH, server.expect(Kind.BROKEN).status());
            assertEquals(41, server.memory.segment().get(ValueLayout.JAVA_LONG, 0));
        }
    }

    @Test
    void aTerminateBlamesTheReadThatItEchoes() {
        try (var client = new End();
                var server = new End()) {
            client.connectTo(server);
            RemoteBuffer good = server.memory.remoteBuffer();
            client.endpoint.postRead(client.memory.slice(0, 8), good, 1, PostFlags.MORE);
            client.endpoint.postRead(client.memory.slice(0, 8), RemoteBuffer.of(good.key(), good.address() - 1, 8), 2);
            assertEquals(1, client.next().cookie());
            assertEquals(
                    Status.BOUNDS_VIOLATION, client.completions.take(End.WAIT).status());
            assertEquals(
                    Terminate.received(0, 1, 1),
                    client.expect(Kind.BROKEN)
                            .failure()
                            .orElseThrow()
                            .terminate()
                            .orElseThrow());
            assertEquals(
                    Terminate.sent(0, 1, 1),
                    server.expect(Kind.BROKEN)
                            .failure()
                            .orElseThrow()
                            .terminate()
                            .orElseThrow());
        }
    }

    @Test
    void manyStalledConnectionsLoseNothingWhenBuffersRunShort() {
        int count = 48;
        int size = 80_000;
        var patient = EndpointOptions.defaults().withReceiverTimeout(End.WAIT);
        try (var client = new End();
                var server = new End()) {
            InetSocketAddress address = server.listen();
            byte[] data = client.fill(0, count * size, 11);
            var accepted = new ArrayList<Endpoint>();
            for (int i = 0; i < count; i++) {
                Endpoint sender = client.zone.createEndpoint(client.completions, client.connections);
                sender.connect(address);
                accepted.add(server.zone.createEndpoint(server.completions, server.connections, patient));
                server.requests.take(End.WAIT).accept(accepted.getLast());
                client.expect(Kind.ESTABLISHED);
                sender.postSend(client.memory.slice((long) i * size, size), i);
            }
            long deadline = System.nanoTime() + End.WAIT.toNanos();
            while (server.adapter.statistics().count(Counter.RECEIVER_WAITS) < count) {
                assertTrue(System.nanoTime() < deadline, "the messages never arrived");
                LockSupport.parkNanos(1_000_000);
            }
            for (int i = 0; i < count; i++) {
                accepted.get(i).postReceive(server.memory.slice((long) i * size, size), i);
                assertEquals(size, server.next().length());
            }
            assertArrayEquals(data, server.bytes(0, data.length));
        }
    }

    @Test
    void aHalfClosedEndpointGoesOnSending() {
        try (var client = new End();
                var server = new End(
                        IwarpOptions.defaults(), EndpointOptions.defaults().withHalfClose(true))) {
            client.connectTo(server);
            client.endpoint.postReceive(client.memory.slice(0, 8), 1);
            client.endpoint.disconnect();
            server.expect(Kind.HALF_CLOSED);
            server.endpoint.postSend(server.memory.slice(0, 8), 2);
            server.endpoint.disconnect();
            assertEquals(8, client.next().length());
            client.expect(Kind.DISCONNECTED);
            server.expect(Kind.DISCONNECTED);
        }
    }

    @Test
    void closingAnAdapterStillDeliversWhatCompleted() {
        try (var server = new End()) {
            byte[] data;
            try (var client = new End()) {
                client.connectTo(server);
                data = client.fill(0, End.SIZE, 5);
                server.endpoint.postReceive(server.memory.buffer(), 1);
                client.endpoint.postSend(client.memory.buffer(), 1);
                client.next();
            }
            server.next();
            assertArrayEquals(data, server.bytes(0, End.SIZE));
            server.expect(Kind.DISCONNECTED);
        }
    }
}
