package org.itapi.it.sdk;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.itapi.util.MemoryAllocator;
import org.itapi.util.MemoryAllocator.Lease;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class MemoryAllocatorTest {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final Node node = new Node("shm");

    @Test
    void aHundredThousandBlocksNeedFewRegionsAndAreReadDirectly() {
        var allocator = MemoryAllocator.create(node.zone, 1L << 30, Access.REMOTE_READ);
        var random = new Random(1);
        var leases = new ArrayList<Lease>();
        int descriptors = descriptors();
        for (int i = 0; i < 100_000; i++) {
            // Each doubling of the size is half as likely.
            long size = i % 20_000 == 0 ? 8_000_000 : Math.min(8_000_000, (long) (100 / (1 - random.nextDouble())));
            Lease lease = allocator.allocate(size);
            lease.segment().set(JAVA_INT_UNALIGNED, 0, i);
            lease.segment().set(JAVA_INT_UNALIGNED, size - 4, ~i);
            leases.add(lease);
        }
        long regions = leases.stream().map(Lease::region).distinct().count();
        assertTrue(regions <= 12, regions + " regions");
        assertTrue(descriptors() - descriptors <= 16, "Too many descriptors");
        assertTrue(allocator.reservedBytes() <= 2 * allocator.leasedBytes());

        try (var reader = new Node("shm")) {
            Endpoint endpoint = reader.endpoint(Node.patient());
            reader.connect(endpoint, node, node.listen(), node.endpoint(Node.patient()));
            Lease sink = MemoryAllocator.create(reader.zone, 8 * MIB).allocate(8 * MIB);
            for (int i = 0; i < leases.size(); i++) {
                Lease lease = leases.get(i);
                endpoint.postRead(sink.buffer().slice(0, lease.length()), lease.remoteBuffer(), i);
                reader.completions.take(Node.WAIT).orThrow();
                assertEquals(i, sink.segment().get(JAVA_INT_UNALIGNED, 0));
                assertEquals(~i, sink.segment().get(JAVA_INT_UNALIGNED, lease.length() - 4));
            }
            // The first Reads of a region go through the ring, until its mapping has arrived.
            long direct = endpoint.statistics().count(Counter.DIRECT_OPERATIONS);
            assertTrue(direct >= 95_000, direct + " direct Reads");
        }

        Collections.shuffle(leases, random);
        LocalMemoryRegion region = leases.getFirst().region();
        leases.forEach(Lease::close);
        assertEquals(0, allocator.leasedBytes());
        Deadline.await("empty regions to be closed", () -> allocator.reservedBytes() == 0 && !region.isOpen());
    }

    @Test
    void aClosedLeaseReachesNeitherItsMemoryNorItsSuccessor() {
        var allocator = MemoryAllocator.create(node.zone, 64);
        Lease first = allocator.allocate(64);
        first.close();
        Lease second = allocator.allocate(0);
        first.close();
        assertEquals(64, allocator.leasedBytes());
        assertEquals(0, second.segment().byteSize());
        fails(Status.NO_RESOURCES, () -> allocator.allocate(1));
        fails(Status.CLOSED, first::segment);
        fails(Status.CLOSED, first::buffer);
        fails(Status.CLOSED, first::remoteBuffer);
    }

    @Test
    void emptySmallRegionsMakeWayForOneAsLargeAsTheLimit() {
        var allocator = MemoryAllocator.create(node.zone, 4 * MIB + 1);
        IntStream.range(0, 4).mapToObj(_ -> allocator.allocate(MIB)).toList().forEach(Lease::close);
        assertEquals(4 * MIB + 1, allocator.allocate(4 * MIB + 1).segment().byteSize());
    }

    @Test
    void aSystemThatRefusesLargeRegionsStillGivesSmallOnes() {
        var scarce = (ProtectionZone) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {ProtectionZone.class}, (_, method, args) -> {
                    if (method.getName().equals("allocate") && (long) args[0] > 65_536) {
                        throw new ItException(Status.NO_RESOURCES, "Too little locked memory.");
                    }
                    try {
                        return method.invoke(node.zone, args);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        var allocator = MemoryAllocator.create(scarce, Long.MAX_VALUE);
        assertEquals(65_536, allocator.allocate(100).region().length());
        fails(Status.NO_RESOURCES, () -> allocator.allocate(65_537));
        assertEquals(65_536, allocator.reservedBytes());
    }

    @Test
    void threadsAtTheLimitTakeTurnsAndShareNoByte() throws Exception {
        var allocator = MemoryAllocator.create(node.zone, 10_000);
        try (var threads = Executors.newFixedThreadPool(4)) {
            var runs = IntStream.range(0, 4)
                    .mapToObj(id -> threads.submit(() -> {
                        var random = new Random(id);
                        for (int i = 0; i < 500; i++) {
                            try (Lease lease = allocator.allocate(random.nextInt(6000), Node.WAIT)) {
                                lease.segment().fill((byte) id);
                                allocator.trim();
                                for (byte b : lease.segment().toArray(JAVA_BYTE)) {
                                    assertEquals(id, b);
                                }
                                assertTrue(allocator.reservedBytes() <= 10_048);
                            }
                        }
                    }))
                    .toList();
            for (var run : runs) {
                run.get();
            }
        }
        assertEquals(0, allocator.leasedBytes());
    }

    @Test
    void waitsEndAndBadSizesAreRefused() throws Exception {
        fails(Status.INVALID_ARGUMENT, () -> MemoryAllocator.create(node.zone, 0));
        var allocator = MemoryAllocator.create(node.zone, 64);
        fails(Status.INVALID_ARGUMENT, () -> allocator.allocate(-1));
        fails(Status.LIMIT_EXCEEDED, () -> allocator.allocate(Long.MAX_VALUE, Node.WAIT));
        Lease lease = allocator.allocate(64);
        LocalMemoryRegion region = lease.region();
        fails(Status.TIMED_OUT, () -> allocator.allocate(1, Duration.ofMillis(10)));
        Thread.currentThread().interrupt();
        fails(Status.INTERRUPTED, () -> allocator.allocate(1, Node.WAIT));
        assertTrue(Thread.interrupted());
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var waiter = threads.submit(() -> fails(Status.CLOSED, () -> allocator.allocate(1, Node.WAIT)));
            allocator.close();
            waiter.get();
        }
        assertFalse(region.isOpen());
        fails(Status.CLOSED, lease::segment);
        lease.close();
    }

    private static int descriptors() {
        return new File("/proc/self/fd").list().length;
    }

    private static void fails(Status status, Executable call) {
        assertEquals(status, assertThrows(ItException.class, call).status());
    }
}
