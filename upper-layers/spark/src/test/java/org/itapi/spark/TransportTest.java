package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.itapi.util.MemoryAllocator.Lease;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Two executors' transports in one process, on real adapters and files, with no Spark. */
@Timeout(120)
class TransportTest {
    private static final InetAddress HOST = InetAddress.ofLiteral(System.getProperty("address", "127.0.0.1"));
    private static final int BLOCK = 1000;

    @TempDir
    private Path folder;

    private Transport owner;
    private Transport reducer;
    private volatile ServerAddress published;

    /** The owner waits for a permit before it looks up each block. */
    private final Semaphore lookups = new Semaphore(1_000_000);

    /** What became of each block: its bytes, or none if it was declined. */
    private static final class Result implements Fetch {
        final List<BlockRange> blocks;
        final Map<Integer, byte[]> outcomes = new ConcurrentHashMap<>();
        final AtomicInteger reports = new AtomicInteger();

        Result(List<BlockRange> blocks) {
            this.blocks = blocks;
        }

        @Override
        public List<BlockRange> blocks() {
            return blocks;
        }

        @Override
        public void arrived(int index, Lease bytes) {
            try (bytes) {
                outcomes.put(index, bytes.segment().toArray(ValueLayout.JAVA_BYTE));
            }
            reports.incrementAndGet();
        }

        @Override
        public void declined(int[] indexes) {
            Arrays.stream(indexes).forEach(index -> outcomes.put(index, new byte[0]));
            reports.addAndGet(indexes.length);
        }

        /** Waits until each block is reported once, checks the bytes, and returns how many blocks arrived. */
        int arrivals() {
            Await.until("every block is reported", () -> reports.get() >= blocks.size());
            assertEquals(blocks.size(), outcomes.size());
            assertEquals(blocks.size(), reports.get());
            outcomes.values().removeIf(bytes -> bytes.length == 0);
            outcomes.forEach((index, bytes) -> assertArrayEquals(content(blocks.get(index)), bytes));
            return outcomes.size();
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{0}")
    @MethodSource("adapters")
    private @interface OnEachAdapter {}

    static List<String> adapters() {
        return List.of(System.getProperty("adapter", "shm,iwarp").split(","));
    }

    @AfterEach
    void close() {
        lookups.release(1_000_000);
        owner.close();
        reducer.close();
    }

    @OnEachAdapter
    void manyFetchesOfManyBlocksAllArrive(String adapter) throws IOException {
        open(adapter, new SparkConf());
        var blocks = new ArrayList<>(write(1, 10, 70));
        blocks.add(new BlockRange(1, 3, 2, 69));
        List<Result> results =
                IntStream.range(0, 4).parallel().mapToObj(_ -> fetch(blocks)).toList();
        results.forEach(result -> assertEquals(701, result.arrivals()));
        Await.until("each file is mapped once", () -> owner.files.files() == 10);
        assertEquals(0, reducer.sinks.leasedBytes());
    }

    @OnEachAdapter
    void missingEmptyAndShortFilesAreLeftToSpark(String adapter) throws IOException {
        open(adapter, new SparkConf());
        List<BlockRange> blocks = write(1, 4, 2);
        Files.delete(file(1, 0));
        Files.write(file(1, 1), new byte[0]);
        Files.write(file(1, 2), content(blocks.get(4)));
        assertEquals(3, fetch(blocks).arrivals());
    }

    @OnEachAdapter
    void aFileThatIsWrittenAgainIsMappedAgain(String adapter) throws IOException {
        open(adapter, new SparkConf());
        Files.write(file(1, 0), new byte[BLOCK]);
        Result old = fetch(List.of(new BlockRange(1, 0, 0, 1)));
        Await.until("the old block arrives", () -> old.reports.get() == 1);
        Files.delete(file(1, 0));
        assertEquals(1, fetch(write(1, 1, 1)).arrivals());
    }

    @OnEachAdapter
    void aFullCacheDeclinesUntilItsFilesHaveBeenIdle(String adapter) throws IOException {
        open(adapter, new SparkConf().set(Settings.MAPPED_FILES, "3").set(Settings.MAPPED_BYTES, "" + 5 * BLOCK));
        assertEquals(0, fetch(write(0, 1, 6)).arrivals());
        assertEquals(3, fetch(write(1, 5, 1)).arrivals());
        List<BlockRange> next = write(2, 2, 2);
        Await.until("idle files make way", () -> {
            reducer.tick();
            IntStream.range(0, MappedFiles.REPLACEABLE_AFTER).forEach(_ -> owner.tick());
            return fetch(next).arrivals() == 4;
        });
        assertTrue(owner.files.files() <= 3 && owner.files.bytes() <= 5 * BLOCK);
    }

    @Test
    void anAdapterWithNoRegionLeftDeclinesAndRecovers() throws IOException {
        open("iwarp", new SparkConf());
        List<BlockRange> blocks = write(1, 3, 1);
        assertEquals(1, fetch(blocks.subList(0, 1)).arrivals());
        try (ProtectionZone hog = owner.adapter.createProtectionZone()) {
            MemorySegment memory = Arena.ofAuto().allocate(8);
            assertThrows(ItException.class, () -> IntStream.range(0, 1 << 20).forEach(_ -> hog.register(memory)));
            assertEquals(1, fetch(blocks).arrivals());
        }
        assertEquals(3, fetch(blocks).arrivals());
        assertEquals(3, owner.files.files());
    }

    @OnEachAdapter
    void aRemovedShuffleStaysMappedWhileAPeerMayReadIt(String adapter) throws IOException {
        open(adapter, new SparkConf());
        List<BlockRange> blocks = write(1, 2, 1);
        lookups.drainPermits();
        lookups.release();
        Result result = fetch(blocks);
        Await.until("the first file is pinned", () -> owner.files.files() == 1 && lookups.hasQueuedThreads());
        owner.removeShuffle(1);
        lookups.release();
        assertEquals(2, result.arrivals());
        owner.removeShuffle(1);
        Await.until("the files are unmapped", () -> {
            reducer.tick();
            return owner.files.files() + owner.files.bytes() == 0;
        });
    }

    @OnEachAdapter
    void aReducerThatGoesAwayLeavesNothingPinned(String adapter) throws IOException {
        open(adapter, new SparkConf());
        assertEquals(2, fetch(write(1, 2, 1)).arrivals());
        reducer.close();
        Await.until("the idle files are unmapped", () -> {
            owner.tick();
            return owner.files.files() == 0;
        });
    }

    @OnEachAdapter
    void anOwnerThatGoesAwayAtAnyMomentLeavesEachBlockReportedOnce(String adapter) throws IOException {
        List<BlockRange> blocks = write(1, 2, 600);
        for (int after : new int[] {0, 1, 300, 900}) {
            open(adapter, new SparkConf());
            Result result = fetch(blocks);
            Await.until("some blocks arrive", () -> result.reports.get() >= after);
            owner.close();
            assertTrue(result.arrivals() >= after);
            Await.until("no sink is leased", () -> reducer.sinks.leasedBytes() == 0);
            reducer.close();
        }
    }

    @OnEachAdapter
    void aSilentOwnerIsGivenUpAndTriedAgainLater(String adapter) throws IOException {
        open(adapter, new SparkConf());
        List<BlockRange> blocks = write(1, 1, 1);
        lookups.drainPermits();
        Result result = fetch(blocks);
        Await.until("the reducer gives up", () -> {
            reducer.tick();
            return result.reports.get() > 0;
        });
        assertEquals(0, result.arrivals());
        assertFalse(reducer.peers.tryFetch("1", new Result(blocks)));

        lookups.release(100);
        var later = new Result(blocks);
        Await.until("a new connection is made", () -> {
            reducer.tick();
            return reducer.peers.tryFetch("1", later);
        });
        assertEquals(1, later.arrivals());
    }

    @OnEachAdapter
    void anotherApplicationOnADeadExecutorsPortServesNothing(String adapter) throws IOException {
        open(adapter, new SparkConf());
        published = new ServerAddress(owner.address.socket(), UUID.randomUUID());
        assertEquals(0, fetch(write(1, 1, 2)).arrivals());
        assertEquals(0, owner.files.files());
    }

    @ParameterizedTest
    @ValueSource(strings = {"00", "00000004", "0000000000000001000000000000000000000005ffffffff"})
    void aMalformedRequestEndsOnlyItsOwnConnection(String hex) throws IOException {
        open("iwarp", new SparkConf());
        try (var adapter = InterfaceAdapter.open("iwarp")) {
            var zone = adapter.createProtectionZone();
            var events = adapter.createConnectionDispatcher(4);
            var endpoint = zone.createEndpoint(adapter.createCompletionDispatcher(4), events);
            endpoint.connect(published.socket(), published.greeting());
            events.take(Duration.ofMinutes(1)).orThrow();
            byte[] message = HexFormat.of().parseHex(hex);
            LocalMemoryRegion memory = zone.allocate(message.length);
            memory.segment().copyFrom(MemorySegment.ofArray(message));
            endpoint.postSend(memory.buffer(), 0);
            assertTrue(events.take(Duration.ofMinutes(1)).isTerminal());
        }
        assertEquals(1, fetch(write(1, 1, 1)).arrivals());
    }

    @Test
    void withNoAdapterNamedItTakesTheSdksChoice() throws IOException {
        owner = transport(new SparkConf());
        reducer = transport(new SparkConf());
        published = owner.address;
        try (var best = InterfaceAdapter.open()) {
            assertEquals(best.name(), owner.adapter.name());
        }
        assertEquals(1, fetch(write(1, 1, 1)).arrivals());
    }

    @Test
    void aTakenPortIsPassedOver() {
        open("iwarp", new SparkConf());
        int taken = owner.address.socket().getPort();
        reducer.close();
        var conf = new SparkConf().set(Settings.ADAPTER, "iwarp").set(Settings.PORT, "" + taken);
        reducer = transport(conf);
        assertTrue(reducer.address.socket().getPort() > taken);
        var refusal = assertThrows(ItException.class, () -> transport(conf.set("spark.port.maxRetries", "0")));
        assertEquals(Status.ADDRESS_IN_USE, refusal.status());
    }

    private void open(String adapter, SparkConf conf) {
        owner = transport(conf.set(Settings.ADAPTER, adapter).set(Settings.THREADS, "2"));
        reducer = transport(conf);
        published = ServerAddress.parse(owner.address.toText());
    }

    private Transport transport(SparkConf conf) {
        return Transport.open(
                Settings.of(conf),
                HOST,
                block -> {
                    lookups.acquireUninterruptibly();
                    return new BlockServer.FileRange(
                            file(block.shuffle(), block.map()),
                            (long) block.start() * BLOCK,
                            (long) (block.end() - block.start()) * BLOCK);
                },
                _ -> Optional.of(published));
    }

    private Result fetch(List<BlockRange> blocks) {
        var result = new Result(blocks);
        if (!reducer.peers.tryFetch("1", result)) {
            result.declined(IntStream.range(0, blocks.size()).toArray());
        }
        return result;
    }

    private List<BlockRange> write(int shuffle, int maps, int reducers) throws IOException {
        var blocks = new ArrayList<BlockRange>();
        for (int map = 0; map < maps; map++) {
            Files.write(file(shuffle, map), content(new BlockRange(shuffle, map, 0, reducers)));
            for (int reduce = 0; reduce < reducers; reduce++) {
                blocks.add(new BlockRange(shuffle, map, reduce, reduce + 1));
            }
        }
        return blocks;
    }

    private Path file(int shuffle, long map) {
        return folder.resolve(shuffle + "_" + map);
    }

    private static byte[] content(BlockRange range) {
        var all = ByteBuffer.allocate((range.end() - range.start()) * BLOCK);
        byte[] one = new byte[BLOCK];
        for (int reduce = range.start(); reduce < range.end(); reduce++) {
            new SplittableRandom(Objects.hash(range.shuffle(), range.map() * 1000, reduce)).nextBytes(one);
            all.put(one);
        }
        return all.array();
    }
}
