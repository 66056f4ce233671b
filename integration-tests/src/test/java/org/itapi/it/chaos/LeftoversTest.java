package org.itapi.it.chaos;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.itapi.Access;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Node;
import org.itapi.testing.Relay;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * One endpoint serves one peer after another. All that a connection carries is made of a mark of its own: payloads, operands
 * and the address of its target. All that a peer could see is then searched for earlier marks: the TCP stream on iwarp, and the
 * whole shared channel on shm. Each connection ends in a copy that fails.
 */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs /proc")
class LeftoversTest {
    private static final int BYTES = 96 << 10;
    private static final int DEPTH = 8;
    private static final int MREMAP_MAYMOVE = 1;

    private final SplittableRandom random = new SplittableRandom(Long.getLong("chaos.seed", 1));
    private final List<String> earlier = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void aPeerSeesNothingOfAnEarlierConnection(String adapter, @TempDir Path folder) throws IOException {
        Path path = folder.resolve("source");
        try (var client = new Node(adapter);
                var server = new Node(adapter);
                var file = new RandomAccessFile(path.toFile(), "rw")) {
            Endpoint endpoint = client.endpoint(Node.patient().withSendDepth(DEPTH));
            LocalMemoryRegion mapped = client.zone.map(path, 0, BYTES, MapMode.READ_WRITE);
            InetSocketAddress address = server.listen();
            for (int i = 0; i < Integer.getInteger("chaos.programs", 12); i++) {
                file.setLength(BYTES);
                List<String> channelsBefore = channels();
                var wire = new ByteArrayOutputStream();
                try (var relay = adapter.equals("iwarp")
                                ? new Relay(address, recordingTo(wire), Relay.UNCHANGED)
                                : null;
                        Endpoint theirs = server.endpoint(Node.patient());
                        var conversation = new Conversation(client, endpoint, server, theirs, mapped)) {
                    client.connect(endpoint, server, relay != null ? relay.address() : address, theirs);
                    conversation.talk();
                    List<MemorySegment> shared = channels().stream()
                            .filter(line -> !channelsBefore.contains(line))
                            .map(LeftoversTest::reopen)
                            .toList();
                    file.setLength(0);
                    endpoint.postSend(mapped.slice(0, 1 + size(BYTES - 1)), 0);
                    client.expect(Kind.BROKEN);
                    server.expect(Kind.BROKEN);
                    var seen = new StringBuilder(wire.toString(ISO_8859_1));
                    shared.forEach(channel -> seen.append(new String(channel.toArray(JAVA_BYTE), ISO_8859_1)));
                    shared.forEach(channel -> libc("munmap", channel.address(), channel.byteSize(), 0, 0));
                    check(seen.toString(), conversation.marks());
                }
                client.completions.drain(_ -> {}, Integer.MAX_VALUE);
                server.completions.drain(_ -> {}, Integer.MAX_VALUE);
                endpoint.reset();
            }
        }
    }

    private static Relay.Carrier recordingTo(ByteArrayOutputStream wire) {
        return (in, out) -> {
            var bytes = new byte[16 << 10];
            for (int count; (count = in.read(bytes)) > 0; ) {
                wire.write(bytes, 0, count);
                out.write(bytes, 0, count);
            }
        };
    }

    private void check(String seen, List<String> marks) {
        assertTrue(seen.contains(marks.getFirst()), "the search does not even find the connection's own mark");
        earlier.forEach(mark -> assertFalse(seen.contains(mark), "a leftover of mark " + earlier.indexOf(mark)));
        earlier.addAll(marks);
    }

    private int size(int most) {
        return random.nextInt(Math.min(most, List.of(16, 70, 2000, most).get(random.nextInt(4))));
    }

    private static List<String> channels() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:itapi-channel"))
                .toList();
    }

    /** Maps a channel again, as a peer could, so that it outlasts its connection. An old size of 0 asks mremap for that. */
    @SuppressWarnings("restricted")
    private static MemorySegment reopen(String line) {
        String[] range = line.split("[- ]", 3);
        long from = Long.parseUnsignedLong(range[0], 16);
        long size = Long.parseUnsignedLong(range[1], 16) - from;
        long address = libc("mremap", from, 0, size, MREMAP_MAYMOVE);
        assertNotEquals(-1, address);
        return MemorySegment.ofAddress(address).reinterpret(size);
    }

    @SuppressWarnings("restricted")
    private static long libc(String function, long a, long b, long c, long d) {
        Linker linker = Linker.nativeLinker();
        try {
            return (long) linker.downcallHandle(
                            linker.defaultLookup().findOrThrow(function),
                            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG))
                    .invokeExact(a, b, c, d);
        } catch (Throwable e) {
            throw new LinkageError("Cannot call " + function, e);
        }
    }

    private final class Conversation implements AutoCloseable {
        private final long mark = random.nextLong();
        private final Node client;
        private final Node server;
        private final Endpoint own;
        private final Endpoint theirs;
        private final List<LocalMemoryRegion> sources;
        private final LocalMemoryRegion target;

        Conversation(Node client, Endpoint own, Node server, Endpoint theirs, LocalMemoryRegion mapped) {
            this.client = client;
            this.own = own;
            this.server = server;
            this.theirs = theirs;
            sources = List.of(mapped, client.zone.allocate(BYTES));
            // Registered, so that shm takes the ring too.
            target = server.zone.register(
                    Arena.ofAuto().allocate(BYTES, 8), Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
            for (LocalMemoryRegion region : List.of(mapped, sources.getLast(), target)) {
                ByteBuffer bytes = region.segment().asByteBuffer().order(ByteOrder.nativeOrder());
                while (bytes.hasRemaining()) {
                    bytes.putLong(mark);
                }
            }
        }

        /** Posts in bursts, so that records are reused by other operations and short Sends share a batch. */
        void talk() {
            theirs.postReceive(target.buffer(), 0);
            own.postSend(sources.getFirst().slice(0, 100), 0);
            client.completions.take(Node.WAIT).orThrow();
            server.completions.take(Node.WAIT).orThrow();
            for (int bursts = 1 + random.nextInt(8); bursts > 0; bursts--) {
                int posts = 1 + random.nextInt(DEPTH);
                int receives = 0;
                for (int i = 0; i < posts; i++) {
                    receives += post(i < posts - 1 ? PostFlags.MORE : PostFlags.NONE) ? 1 : 0;
                }
                for (int i = 0; i < posts + receives; i++) {
                    (i < posts ? client : server).completions.take(Node.WAIT).orThrow();
                }
            }
        }

        /** Posts anything, and tells whether it takes a receive. */
        private boolean post(PostFlags flags) {
            LocalMemoryRegion region = sources.get(random.nextInt(2));
            LocalBuffer local = region.slice(0, size(BYTES));
            RemoteBuffer remote = target.remoteBuffer();
            switch (random.nextInt(7)) {
                case 0 -> own.postWrite(local, remote, 0, flags);
                case 1 -> own.postRead(local, remote.slice(0, local.length()), 0, flags);
                case 2 -> own.postFetchAdd(region.slice(BYTES - 8, 8), remote.slice(BYTES - 8, 8), mark, 0, flags);
                case 3 ->
                    own.postCompareSwap(region.slice(BYTES - 8, 8), remote.slice(BYTES - 8, 8), mark, mark, 0, flags);
                default -> {
                    theirs.postReceive(target.buffer(), 0);
                    own.postSend(local, 0, flags);
                    return true;
                }
            }
            return false;
        }

        /** Returns the mark and the address of the target, in both byte orders. */
        List<String> marks() {
            var marks = new ArrayList<String>();
            RemoteBuffer remote = target.remoteBuffer();
            for (ByteOrder order : List.of(ByteOrder.nativeOrder(), ByteOrder.BIG_ENDIAN)) {
                marks.add(new String(
                        ByteBuffer.allocate(8).order(order).putLong(mark).array(), ISO_8859_1));
                marks.add(new String(
                        ByteBuffer.allocate(8)
                                .order(order)
                                .putLong(remote.address())
                                .array(),
                        ISO_8859_1));
            }
            return marks;
        }

        @Override
        public void close() {
            // The target stays, so that no later one has its address.
            sources.getLast().close();
        }
    }
}
