package org.itapi.it.sdk;

import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.PostFlags.NONE;
import static org.itapi.PostFlags.UNSIGNALLED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.itapi.CompletionView;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.RemoteMemoryRegion.Scope;
import org.itapi.SendList;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.itapi.testing.Node;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Bulk posts, gather posts and polls leave no garbage on the calling thread, once their queues have grown. */
class AllocationTest {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int ROUNDS = 500;
    private static final int BURST = 8;

    @ParameterizedTest(name = "{0}, exclusive {1}, shared queue {2}")
    @CsvSource({"shm, false, false", "shm, true, true", "iwarp, false, true", "iwarp, true, false"})
    void listsAndRunsOfReceives(String adapter, boolean exclusive, boolean shared) {
        try (var client = new Node(adapter);
                var server = new Node(adapter)) {
            SharedReceiveQueue queue = server.zone.createSharedReceiveQueue(BURST);
            Endpoint near = client.endpoint(Node.patient());
            Endpoint far = server.endpoint(shared ? Node.patient().withSharedReceiveQueue(queue) : Node.patient());
            client.connect(near, server, server.listen(), far);
            client.completions.setExclusive(exclusive);
            server.completions.setExclusive(exclusive);
            LocalMemoryRegion source = client.zone.allocate(64);
            LocalMemoryRegion sink = server.zone.allocate(8 * BURST);
            SendList list = near.createSendList();
            for (long i = 0; i < BURST; i++) {
                list.send(source, 0, 8, i, i < BURST - 1 ? UNSIGNALLED : NONE);
            }
            var poller = new Poller(client, server);
            assertSettlesAtZero(() -> allocatedBy(() -> {
                assertTrue(
                        shared
                                ? queue.tryPostReceives(sink, 0, 8, 8, BURST, 0)
                                : far.tryPostReceives(sink, 0, 8, 8, BURST, 0));
                assertTrue(list.tryPost());
                poller.await(BURST + 1);
            }));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp", "roce"})
    void refilledListsWithGathersAndStoredRemoteBuffers(String adapter) {
        try (var client = new Node(adapter);
                var server = new Node(adapter)) {
            Endpoint near = client.endpoint(Node.patient());
            Endpoint far = server.endpoint(Node.patient());
            client.connect(near, server, server.listen(), far);
            LocalMemoryRegion local = client.zone.allocate(256, REMOTE_WRITE);
            LocalMemoryRegion target = server.zone.allocate(256, REMOTE_READ, REMOTE_WRITE);
            LocalBuffer scattered = LocalBuffer.gather(target.slice(200, 8), target.slice(128, 56));
            RemoteBuffer remote = target.remoteBuffer();
            MemorySegment note = client.zone.allocate(2 * RemoteBuffer.BYTES).segment();
            SendList list = near.createSendList();
            var poller = new Poller(client, server);
            assertSettlesAtZero(() -> allocatedBy(() -> {
                remote.writeTo(note, RemoteBuffer.BYTES);
                remote.writeSliceTo(note, 0, 16, 32);
                int key = RemoteBuffer.keyAt(note, 0);
                long address = RemoteBuffer.addressAt(note, 0);
                long length = RemoteBuffer.lengthAt(note, 0);
                assertTrue(far.tryPostReceive(scattered, 1, NONE));
                assertTrue(far.tryPostReceive(LocalBuffer.EMPTY, 2, NONE));
                list.clear()
                        .write(local, 0, 8, key, address, 1, NONE)
                        .gather(local, 16, 24)
                        .read(local, 128, length, key, address, 2, NONE)
                        .send(local, 0, 8, 3, NONE)
                        .gather(local, 32, 32)
                        .writeWithImmediate(local, 0, 8, key, address + 64, 7, 4, NONE);
                assertTrue(list.tryPost());
                poller.await(6);
            }));
        }
    }

    /** Only the posts are measured, because the peer's link makes objects. */
    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void sendsThatUnlink(String adapter) {
        try (var client = new Node(adapter);
                var server = new Node(adapter)) {
            Endpoint near = client.endpoint(Node.patient());
            Endpoint far = server.endpoint(Node.patient());
            client.connect(near, server, server.listen(), far);
            LocalMemoryRegion source = client.zone.allocate(8);
            LocalMemoryRegion sink = server.zone.allocate(8);
            RemoteMemoryRegion first = server.zone.createRemoteRegion(Scope.NARROW);
            RemoteMemoryRegion second = server.zone.createRemoteRegion(Scope.NARROW);
            SendList list = near.createSendList();
            var poller = new Poller(client, server);
            assertSettlesAtZero(() -> {
                long bytes = 0;
                for (int i = 0; i < ROUNDS; i++) {
                    int one = far.postLink(first, sink.buffer(), 1, REMOTE_READ).key();
                    int two =
                            far.postLink(second, sink.buffer(), 2, REMOTE_READ).key();
                    assertTrue(far.tryPostReceives(sink, 0, 8, 0, 2, 3));
                    poller.await(2);
                    long before = THREADS.getCurrentThreadAllocatedBytes();
                    assertTrue(near.tryPostSendAndUnlink(source, 0, 8, one, 5, NONE));
                    assertTrue(list.clear()
                            .sendAndUnlink(source, 0, 8, two, 6, NONE)
                            .tryPost());
                    bytes += THREADS.getCurrentThreadAllocatedBytes() - before;
                    poller.await(4);
                }
                return bytes;
            });
        }
    }

    private static long allocatedBy(Runnable round) {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < ROUNDS; i++) {
            round.run();
        }
        return THREADS.getCurrentThreadAllocatedBytes() - before;
    }

    /** Code allocates until it is compiled, and nothing says when that is. Garbage for each operation never stops. */
    private static void assertSettlesAtZero(LongSupplier batch) {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 200 && least > 0; i++) {
            least = Math.min(least, batch.getAsLong());
        }
        assertEquals(0, least, "The fewest bytes that " + ROUNDS + " rounds allocated");
    }

    private static final class Poller implements Consumer<CompletionView> {
        private final Node client;
        private final Node server;

        Poller(Node client, Node server) {
            this.client = client;
            this.server = server;
        }

        void await(int completions) {
            long start = System.nanoTime();
            for (int left = completions; left > 0; ) {
                left -= client.completions.poll(this, 64) + server.completions.poll(this, 64);
                assertTrue(System.nanoTime() - start < Node.WAIT.toNanos(), "The completions did not come");
            }
        }

        @Override
        public void accept(CompletionView view) {
            assertEquals(Status.SUCCESS, view.status());
        }
    }
}
