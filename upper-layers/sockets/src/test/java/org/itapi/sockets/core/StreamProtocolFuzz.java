package org.itapi.sockets.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.itapi.Access;
import org.itapi.CompletionFields;
import org.itapi.Endpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Choices;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Feeds the protocol a peer's greeting, messages and table entries, mostly right and sometimes not, between the application's
 * calls. The endpoint is a stand-in that checks each post. The protocol may throw its own error and nothing else.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StreamProtocolFuzz implements AutoCloseable {
    private static final int LIMIT = 256 << 10;

    private final InterfaceAdapter adapter = InterfaceAdapter.open("shm");
    private final MemoryPool pool = new MemoryPool(1 << 20);
    private final ByteBuffer bytes = ByteBuffer.allocate(1 << 17);

    /** The start of each different protocol error so far. */
    final Set<String> errors = new TreeSet<>();

    static Stream<byte[]> seeds() {
        return Choices.seeded(32);
    }

    @MethodSource("seeds")
    @FuzzTest
    void stream(byte[] input) {
        ProtectionZone zone = adapter.createProtectionZone();
        var blocks = new Blocks(zone, pool);
        try {
            new Peer(new Choices(input), blocks).play();
        } catch (ItException e) {
            assertEquals(Status.PROTOCOL_ERROR, e.status(), e::toString);
            errors.add(e.getMessage().replaceAll(".*protocol: (\\D*?)( ?-?\\d|\\.).*", "$1"));
        } finally {
            blocks.close();
        }
        assertEquals(0, pool.reserved());
    }

    @AfterAll
    @Override
    public void close() {
        adapter.close();
        pool.close();
    }

    private final class Peer {
        final Choices choices;
        final boolean immediate;
        final StreamProtocol stream;
        final ArrayDeque<MemorySegment> receives = new ArrayDeque<>();
        final ArrayDeque<Long> sends = new ArrayDeque<>();
        final ByteBuffer table;
        Handshake own;
        int dataMessages;
        int entry = 1;
        long announced;
        long read;

        Peer(Choices choices, Blocks blocks) {
            this.choices = choices;
            immediate = choices.oneIn(2);
            stream = new StreamProtocol(
                    proxy(Endpoint.class, (name, arguments) -> posted(name, arguments)), blocks, immediate, LIMIT);
            table = adapter.handles().stream()
                    .flatMap(each -> each instanceof LocalMemoryRegion region ? Stream.of(region) : Stream.empty())
                    .filter(region -> region.options().access().contains(Access.REMOTE_WRITE))
                    .findAny()
                    .orElseThrow()
                    .segment()
                    .asByteBuffer()
                    .order(ByteOrder.nativeOrder());
        }

        void play() {
            byte[] greeting = new Handshake(
                            choices.oneIn(2) ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
                            choices.oneIn(2),
                            (int) choices.mostly(24),
                            RemoteBuffer.of(1, 4096, 32),
                            RemoteBuffer.of(2, 8192, 1 << choices.below(18)))
                    .toBytes();
            own = Handshake.parse(choices.oneIn(8) ? choices.damage(greeting) : greeting);
            stream.start(own);
            while (choices.hasMore()) {
                step();
                assertTrue(stream.available() <= announced - read && stream.available() <= LIMIT);
                if (!choices.oneIn(4)) {
                    stream.flush();
                }
            }
        }

        void step() {
            switch (choices.below(16)) {
                case 0, 1, 2 -> deliver((int) choices.mostly(1 + choices.below(200)));
                case 3 -> {
                    // The size of a small buffer divides by this, so a run fills them exactly.
                    for (int i = choices.below(40); i > 0; i--) {
                        deliver(127);
                    }
                }
                case 4, 5 -> grant();
                case 6, 7 -> read += stream.read(bytes.clear().limit(choices.below(1 << 16)));
                case 8, 9 -> {
                    int length = 1 + choices.below(1 << 16);
                    boolean promised = stream.canWrite();
                    int sent = stream.write(new ByteBuffer[] {bytes.clear().limit(length)}, 0, length);
                    assertTrue(sent == bytes.position() && (sent > 0 || !promised));
                }
                case 10, 11, 12 -> {
                    while (!sends.isEmpty()) {
                        stream.completed(completion(Operation.WRITE, sends.remove(), 0, null));
                    }
                }
                case 13 -> stream.trim();
                case 14 -> deliver((int) choices.mostly(choices.oneIn(2) ? Message.RELEASE : Message.IOMAP));
                default -> {
                    switch (choices.below(12)) {
                        case 0 -> stream.shutdownInput();
                        case 1 -> stream.shutdownOutput();
                        case 2 -> stream.close();
                        case 3 -> deliver(Message.SHUTDOWN);
                        case 4 -> deliver(Message.DISCONNECT);
                        case 5 -> deliver((int) choices.number());
                        default -> {}
                    }
                }
            }
        }

        void grant() {
            int message = Message.GRANT | ((int) choices.mostly(dataMessages + own.credits()) & 0xFFFF);
            if (choices.oneIn(3)) {
                int at = entry++ % 2 * Handshake.ENTRY;
                table.putLong(at, choices.mostly(1 << 20))
                        .putInt(at + 12, (int) choices.mostly(1 << choices.below(18)));
                message |= Message.WITH_BUFFER;
            }
            deliver(message);
        }

        void deliver(int message) {
            MemorySegment word = receives.poll();
            if (word == null) {
                return;
            }
            boolean data = Message.type(message) == Message.DATA;
            announced += data ? message : 0;
            word.asByteBuffer().order(own.order()).putInt(message);
            long length = choices.mostly(!immediate ? 4 : data ? message : 0);
            stream.completed(completion(Operation.RECEIVE, 0, length, immediate ? message : null));
        }

        Object posted(String call, Object[] arguments) {
            var region = (LocalMemoryRegion) arguments[0];
            long offset = (long) arguments[1];
            long length = (long) arguments[2];
            MemorySegment local = region.segment().asSlice(offset, length);
            assertFalse(region.options().access().contains(Access.REMOTE_WRITE), "the peer could change that memory");
            if (call.equals("tryPostReceives")) {
                for (int i = 0; i < (int) arguments[4]; i++) {
                    receives.add(region.segment().asSlice(offset + i * (long) arguments[3], length));
                }
                return receives.size() <= StreamProtocol.RECEIVES;
            }
            if (arguments[3] instanceof RemoteBuffer target) {
                assertEquals(length, target.slice((long) arguments[4], length).length());
            }
            if (!call.equals("tryPostWrite")) {
                int message = immediate ? (int) arguments[5] : local.get(ValueLayout.JAVA_INT, 0);
                dataMessages += Message.type(message) == Message.DATA ? 1 : 0;
            }
            sends.add((long) arguments[arguments.length - 2]);
            return sends.size() <= SendQueue.DEPTH;
        }
    }

    private static CompletionFields completion(Operation operation, long cookie, long length, Integer immediate) {
        return proxy(CompletionFields.class, (name, _) -> switch (name) {
            case "isSuccess" -> true;
            case "operation" -> operation;
            case "cookie" -> cookie;
            case "length" -> length;
            case "hasImmediate" -> immediate != null;
            case "immediate" -> immediate;
            default -> throw new AssertionError(name);
        });
    }

    private static <T> T proxy(Class<T> type, BiFunction<String, Object[], Object> answer) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (_, method, arguments) -> answer.apply(method.getName(), arguments)));
    }
}
