package org.itapi.it.place;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.itapi.AddressHandle;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.Counter;
import org.itapi.DatagramAddress;
import org.itapi.DatagramEndpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The software adapters' datagrams, against a plain UDP socket on loopback that speaks the documented format. */
@EnabledOnOs(OS.LINUX)
class UdpDatagramTest {
    private static final int LOOKUP_SIZE = 297;
    private static final byte[] NONE = {};

    private final InterfaceAdapter adapter = InterfaceAdapter.open("iwarp");
    private final ProtectionZone zone = adapter.createProtectionZone();
    private final CompletionDispatcher completions = adapter.createCompletionDispatcher(512);
    private final LocalMemoryRegion memory = zone.allocate(8192);
    private final DatagramEndpoint endpoint = zone.createDatagramEndpoint(Node.LOOPBACK, completions);
    private final DatagramSocket stranger = new DatagramSocket(0, Node.LOOPBACK);

    UdpDatagramTest() throws IOException {
        stranger.setSoTimeout((int) Node.WAIT.toMillis());
    }

    @AfterEach
    void close() {
        stranger.close();
        adapter.close();
    }

    @Test
    void malformedPacketsAreCountedAndTakeNoReceive() throws IOException {
        ByteBuffer address = ByteBuffer.wrap(endpoint.address().toBytes());
        var to = new InetSocketAddress(Node.LOOPBACK, address.getChar(2));
        byte[] good =
                start(15, 1).putInt(address.getInt(4)).putInt(77).put((byte) 42).array();
        var bad = new ArrayList<>(List.of(NONE, Arrays.copyOf(good, 13), Arrays.copyOf(good, 14 + 4097)));
        for (int field : new int[] {0, 2, 3, 4, 9}) { // Magic, version, reach, kind, tag.
            bad.add(good.clone());
            bad.getLast()[field] ^= 3;
        }
        endpoint.postReceive(memory.slice(0, 8192), 1);
        for (byte[] packet : bad) {
            send(packet, to);
        }
        send(good, to);
        assertEquals(1, completions.take(Node.WAIT).orThrow().length());
        assertEquals(42, memory.segment().get(ValueLayout.JAVA_BYTE, 0));
        assertEquals(bad.size(), endpoint.statistics().count(Counter.DROPPED_DATAGRAMS));
    }

    @Test
    void onlyAFullSizedLookupIsAnsweredAndARepeatGetsTheSameAnswer() throws IOException {
        var requests = adapter.createServiceDispatcher(4);
        var service = adapter.listenForLookups(new InetSocketAddress(Node.LOOPBACK, 0), requests)
                .address();
        send(Arrays.copyOf(lookup(1), LOOKUP_SIZE - 1), service);
        send(start(17, 4).putLong(2).array(), service); // An answer, which must not be answered.
        send(lookup(3), service);
        requests.take(Node.WAIT).reply(endpoint, new byte[256]);
        byte[] answer = receive();
        assertEquals(3, ByteBuffer.wrap(answer).getLong(6));
        assertTrue(answer.length <= LOOKUP_SIZE, "the answer is larger than the lookup");
        send(lookup(3), service);
        assertArrayEquals(answer, receive());
        assertEquals(0, requests.pending());
        assertEquals(2, adapter.statistics().count(Counter.FAILED_HANDSHAKES));
    }

    @Test
    void manyLookupsHoldNoMoreThanTheDispatcherAndTheLatestAnswers() throws IOException {
        var requests = adapter.createServiceDispatcher(1);
        var service = adapter.listenForLookups(new InetSocketAddress(Node.LOOPBACK, 0), requests)
                .address();
        send(lookup(0), service);
        // The last two are repeats: of one that is remembered, and of one that has been forgotten.
        for (int id : IntStream.concat(IntStream.rangeClosed(1, 1025), IntStream.of(2, 1))
                .toArray()) {
            send(lookup(id), service);
            assertEquals(4, receive()[4], "a rejection");
        }
        send(lookup(1), service); // Its answer shows that the one before has been counted.
        receive();
        assertEquals(1, requests.pending());
        assertEquals(1026, adapter.statistics().count(Counter.REFUSED_REQUESTS));
    }

    @Test
    void aLookupOutlastsALostPacketAndAnAnswerToAnotherQuestion() throws Exception {
        var service = (InetSocketAddress) stranger.getLocalSocketAddress();
        var reply = CompletableFuture.supplyAsync(
                () -> adapter.lookup(service, NONE, Node.WAIT), Thread::startVirtualThread);
        long id = ByteBuffer.wrap(receive()).getLong(6);
        var repeat = new DatagramPacket(new byte[512], 512);
        stranger.receive(repeat);
        var asker = (InetSocketAddress) repeat.getSocketAddress();
        byte[] address = endpoint.address().toBytes();
        send(start(17, 4).putLong(id + 1).array(), asker);
        send(
                start(17 + address.length, 3)
                        .putLong(id)
                        .putShort((short) 0)
                        .put((byte) address.length)
                        .put(address)
                        .array(),
                asker);
        assertEquals(
                endpoint.address(),
                reply.get(Node.WAIT.toSeconds(), TimeUnit.SECONDS).address());
    }

    @Test
    void shmAndIwarpRefuseEachOthersAddressesAndShmThoseOfOtherHosts() {
        try (var shm = InterfaceAdapter.open("shm")) {
            var shmZone = shm.createProtectionZone();
            assertEquals(Status.INVALID_ARGUMENT, refusal(() -> shmZone.createAddressHandle(endpoint.address())));
            // Making a handle sends nothing.
            var elsewhere =
                    DatagramAddress.fromBytes(HexFormat.of().parseHex("0101" + "1000" + "00000001" + "cb0071fe"));
            assertEquals(Status.UNREACHABLE, refusal(() -> shmZone.createAddressHandle(elsewhere)));
        }
    }

    @Test
    void theThreadStartsWithTheFirstUseAndEndsWithTheAdapter() {
        long before = shmDatagramThreads();
        try (var shm = InterfaceAdapter.open("shm")) {
            var shmZone = shm.createProtectionZone();
            var dispatcher = shm.createCompletionDispatcher(4);
            assertEquals(before, shmDatagramThreads());
            shmZone.createDatagramEndpoint(Node.LOOPBACK, dispatcher);
            assertEquals(before + 1, shmDatagramThreads());
        }
        assertEquals(before, shmDatagramThreads());
    }

    @Test
    void joiningTwiceIsOneMembershipAndGroupsAreLimited() {
        var group = new InetSocketAddress(InetAddress.ofLiteral("239.255.251.0"), stranger.getLocalPort());
        AddressHandle first = endpoint.join(group, Node.WAIT);
        AddressHandle second = endpoint.join(group, Node.WAIT);
        endpoint.postReceive(LocalBuffer.EMPTY, 1);
        endpoint.postReceive(LocalBuffer.EMPTY, 2);
        endpoint.postSend(LocalBuffer.EMPTY, first, 3, PostFlags.UNSIGNALLED);
        assertEquals(1, completions.take(Node.WAIT).orThrow().cookie());
        assertFalse(completions.await(Duration.ofMillis(100)), "the datagram came twice");
        first.close();
        endpoint.postSend(LocalBuffer.EMPTY, second, 4, PostFlags.UNSIGNALLED);
        assertEquals(2, completions.take(Node.WAIT).orThrow().cookie());

        IntConsumer join =
                last -> endpoint.join(new InetSocketAddress("239.255.251." + last, group.getPort()), Node.WAIT);
        IntStream.range(1, 64).forEach(join);
        assertEquals(Status.LIMIT_EXCEEDED, refusal(() -> join.accept(64)));
    }

    @Test
    void thePollingThreadAllocatesNothingForADatagram() {
        AddressHandle self = zone.createAddressHandle(endpoint.address());
        Consumer<CompletionView> check = view -> assertTrue(view.isSuccess());
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        // Until the compiler has done its work, the JDK's own calls allocate.
        for (int round = 0; round < 100 && least > 0; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 1000; i++) {
                assertTrue(endpoint.tryPostReceive(memory, 64, 64, 1));
                assertTrue(endpoint.tryPostSend(memory, 0, 64, self, 2, PostFlags.UNSIGNALLED));
                while (completions.poll(check, 1) == 0) {
                    Thread.onSpinWait();
                }
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertEquals(0, least, "bytes allocated for 1000 datagrams");
    }

    private static long shmDatagramThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("itapi-shm-datagrams"))
                .count();
    }

    private static Status refusal(Runnable call) {
        return assertThrows(ItException.class, call::run).status();
    }

    private static ByteBuffer start(int size, int kind) {
        return ByteBuffer.allocate(size).put(new byte[] {'I', 'U', 1, 2, (byte) kind, 0});
    }

    private static byte[] lookup(long id) {
        return start(LOOKUP_SIZE, 2).putLong(id).array();
    }

    private void send(byte[] bytes, InetSocketAddress to) throws IOException {
        stranger.send(new DatagramPacket(bytes, bytes.length, to));
    }

    private byte[] receive() throws IOException {
        var packet = new DatagramPacket(new byte[512], 512);
        stranger.receive(packet);
        return Arrays.copyOf(packet.getData(), packet.getLength());
    }
}
