package org.itapi.conformance.api;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.Operation.WRITE;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.FlushMode;
import org.itapi.HashAlgorithm;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Flush, atomic write and verify. */
final class PlacementRules extends ApiRules {
    private static final PeerAttributes PLACING = PeerAttributes.defaults().withPlacement();
    private static final Access[] ALL_RIGHTS = {
        REMOTE_WRITE, Access.REMOTE_FLUSH, Access.REMOTE_ATOMIC_WRITE, Access.REMOTE_VERIFY
    };

    @Test
    @Rule(
            id = "PLACE-1",
            source = "Endpoint.postFlush",
            text = "When a flush completes, earlier Writes to its range are visible.",
            needs = Capability.FLUSH)
    void flushVisible() {
        connectPlacing();
        LocalMemoryRegion source = a.filled(4 * LARGE, 1);
        LocalMemoryRegion target = b.memory(4 * LARGE, REMOTE_WRITE, Access.REMOTE_FLUSH);
        a.endpoint().postWrite(source.buffer(), target.remoteBuffer(), 1, PostFlags.UNSIGNALLED);
        a.endpoint().postFlush(target.remoteBuffer(), FlushMode.VISIBLE, 2);
        a.succeeded(Operation.FLUSH, 2);
        assertEquals(
                source.segment().get(JAVA_LONG, 4 * LARGE - 8), target.segment().get(JAVA_LONG, 4 * LARGE - 8));
        Bytes.assertSame(source.segment(), target.segment(), "The target");
        assertEquals(0, b.completions().pending(), "Completions at the target");
    }

    @Test
    @Rule(
            id = "PLACE-2",
            source = "Endpoint.postFlush",
            text =
                    "When a durable flush completes, earlier Writes are in the mapped file; its right covers a visible flush too.",
            needs = Capability.FLUSH)
    void flushDurable() throws IOException {
        connectPlacing();
        Path file = fixture().file();
        RemoteBuffer target = b.zone()
                .map(file, 0, 10_000, MapMode.READ_WRITE, REMOTE_WRITE, Access.REMOTE_DURABLE_FLUSH)
                .remoteBuffer()
                .slice(4001, 5000);
        a.endpoint().postWrite(a.filled(5000, 1).buffer(), target, 1, PostFlags.UNSIGNALLED);
        a.endpoint().postFlush(target, FlushMode.DURABLE, 2, NONE);
        a.endpoint().postFlush(target, FlushMode.VISIBLE, 3, NONE);
        a.succeeded(Operation.FLUSH, 2);
        Bytes.assertSame(Bytes.pattern(5000, 1), Arrays.copyOfRange(Files.readAllBytes(file), 4001, 9001), "The file");
        a.succeeded(Operation.FLUSH, 3);
    }

    @Test
    @Rule(
            id = "PLACE-3",
            source = "Access.REMOTE_DURABLE_FLUSH",
            text =
                    "Only memory that is mapped from a file can grant a durable flush, and the right to a visible one is not enough.",
            needs = Capability.FLUSH)
    void durableNeedsItsRight() {
        connectPlacing();
        assertThrows(ItException.class, () -> b.memory(8, Access.REMOTE_DURABLE_FLUSH));
        a.endpoint()
                .postFlush(
                        b.zone()
                                .map(fixture().file(), 0, 8, MapMode.READ_WRITE, Access.REMOTE_FLUSH)
                                .remoteBuffer(),
                        FlushMode.DURABLE,
                        1,
                        NONE);
        failed(a, Operation.FLUSH, 1);
        bothBreak(Status.ACCESS_VIOLATION);
    }

    @Test
    @Rule(
            id = "PLACE-4",
            source = "Endpoint.postAtomicWrite",
            text = "An atomic write stores 8 aligned bytes, which a reader never sees torn.",
            needs = Capability.ATOMIC_WRITE)
    void atomicWrite() {
        connectPlacing();
        LocalMemoryRegion target = b.memory(24, Access.REMOTE_ATOMIC_WRITE);
        RemoteBuffer word = target.remoteBuffer().slice(8, 8);
        refused(
                Status.INVALID_ARGUMENT,
                () -> a.endpoint().postAtomicWrite(target.remoteBuffer().slice(4, 8), 1, 1, NONE),
                8);
        long ones = 0x01010101_01010101L;
        for (int i = 1; i <= 100; i++) {
            a.endpoint().postAtomicWrite(word, i * ones, i, PostFlags.UNSIGNALLED);
            long seen = (long) JAVA_LONG.varHandle().getVolatile(target.segment(), 8L);
            assertEquals(0, seen % ones, "A torn value, 0x" + Long.toHexString(seen));
        }
        a.endpoint().postAtomicWrite(word, 0x11223344_55667788L, 0);
        a.succeeded(Operation.ATOMIC_WRITE, 0);
        pair.sync();
        assertArrayEquals(
                new long[] {0, 0x11223344_55667788L, 0}, target.segment().toArray(JAVA_LONG));
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "PLACE-5",
            source = "Endpoint.postVerifyCompute",
            text = "Verify compute returns the region's own hash of a range, with earlier Writes in it.",
            needs = Capability.VERIFY)
    void verifyCompute(HashAlgorithm algorithm) throws NoSuchAlgorithmException {
        connectPlacing();
        LocalMemoryRegion target = b.memory(
                LARGE, MemoryOptions.of(REMOTE_WRITE, Access.REMOTE_VERIFY).withHash(algorithm));
        LocalMemoryRegion hash = a.sink(algorithm.length());
        RemoteBuffer range = target.remoteBuffer().slice(3, 300_001);
        a.endpoint().postWrite(a.filled(300_001, 1).buffer(), range, 1, PostFlags.UNSIGNALLED);
        a.endpoint().postVerifyCompute(hash.buffer(), range, 2);
        a.succeeded(Operation.VERIFY_COMPUTE, 2);
        Bytes.assertSame(reference(algorithm, Bytes.pattern(300_001, 1)), Bytes.of(hash.segment()), "The hash");
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "PLACE-6",
            source = "Endpoint.postVerifyCheck",
            text = "Write, flush, verify check and atomic write, posted together, commit a record that is right.",
            needs = {Capability.FLUSH, Capability.VERIFY, Capability.ATOMIC_WRITE})
    void commit(HashAlgorithm algorithm) {
        LocalMemoryRegion log = append(algorithm, false);
        a.succeeded(WRITE, 1);
        a.succeeded(Operation.FLUSH, 2);
        a.succeeded(Operation.VERIFY_CHECK, 3);
        a.succeeded(Operation.ATOMIC_WRITE, 4);
        pair.sync();
        assertEquals(77, log.segment().get(JAVA_LONG, 0), "The commit pointer");
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "PLACE-7",
            source = "Endpoint.postVerifyCheck",
            text =
                    "A mismatch in one bit breaks the connection with that cause, and nothing behind the check takes effect.",
            needs = {Capability.FLUSH, Capability.VERIFY, Capability.ATOMIC_WRITE})
    void mismatch(HashAlgorithm algorithm) {
        LocalMemoryRegion log = append(algorithm, true);
        bothBreak(Status.VERIFY_MISMATCH);
        assertEquals(List.of(1L, 2L), List.of(a.next().cookie(), a.next().cookie()));
        failed(a, Operation.VERIFY_CHECK, 3);
        failed(a, Operation.ATOMIC_WRITE, 4);
        Bytes.assertZero(log.segment().asSlice(0, 16), "The commit pointer and the Write behind it");
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"FLUSH", "ATOMIC_WRITE", "VERIFY_COMPUTE", "VERIFY_CHECK"})
    @Rule(id = "PLACE-8", source = PROTECTION, text = "Each placement operation needs its own right on the key.")
    void missingRight(Operation operation) {
        fixture().require(capability(operation));
        connectPlacing();
        LocalMemoryRegion target = b.memory(8, REMOTE_READ, REMOTE_WRITE);
        assertStopped(operation, target.remoteBuffer(), target, Status.ACCESS_VIOLATION);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"FLUSH", "ATOMIC_WRITE", "VERIFY_COMPUTE", "VERIFY_CHECK"})
    @Rule(id = "PLACE-9", source = PROTECTION, text = "Each placement operation keeps to its key's range.")
    void outOfBounds(Operation operation) {
        fixture().require(capability(operation));
        connectPlacing();
        LocalMemoryRegion target = b.memory(8, right(operation));
        RemoteBuffer good = target.remoteBuffer();
        assertStopped(operation, RemoteBuffer.of(good.key(), good.address() + 8, 8), target, Status.BOUNDS_VIOLATION);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"FLUSH", "ATOMIC_WRITE", "VERIFY_COMPUTE", "VERIFY_CHECK"})
    @Rule(
            id = "PLACE-10",
            source = "PeerAttributes.withPlacement",
            text =
                    "Placement operations are off until enabled: refused at the initiator, and breaking the connection at the target.")
    void offUnlessEnabled(Operation operation) {
        fixture().require(capability(operation));
        connect();
        LocalMemoryRegion target = b.memory(8, right(operation));
        assertFalse(a.endpoint().capabilities().contains(capability(operation)), "The endpoint claims the capability");
        assertOneOf(
                assertThrows(ItException.class, () -> post(operation, target.remoteBuffer()))
                        .status(),
                "The post",
                Status.OPERATION_NOT_ALLOWED,
                Status.UNSUPPORTED);
        pair.sync();
        a.adapter().peers().put(PeerMatch.any(), PLACING);
        pair = pair.sibling().connect();
        a = pair.active();
        post(operation, target.remoteBuffer());
        // On the wire an operation that is turned off looks like one that is unknown.
        breaks(pair.passive(), "passive", Status.OPERATION_NOT_ALLOWED);
        breaks(a, "active", Status.OPERATION_NOT_ALLOWED, Status.PROTOCOL_ERROR);
        Bytes.assertZero(target.segment(), "The target");
    }

    @Test
    @Rule(
            id = "PLACE-11",
            source = "Endpoint.postVerifyCompute",
            text = "A hash buffer of another length than the region's hash gets no result.",
            needs = Capability.VERIFY)
    void wrongHashLength() {
        connectPlacing();
        LocalMemoryRegion target =
                b.memory(64, MemoryOptions.of(Access.REMOTE_VERIFY).withHash(HashAlgorithm.SHA_256));
        LocalMemoryRegion hash = a.sink(64);
        refused(
                Status.INVALID_ARGUMENT,
                () -> a.endpoint().postVerifyCompute(hash.slice(0, 5), target.remoteBuffer(), 1, NONE),
                5);
        a.endpoint().postVerifyCompute(hash.slice(0, 4), target.remoteBuffer(), 2, NONE);
        failed(a, Operation.VERIFY_COMPUTE, 2);
        Bytes.assertZero(hash.segment().asSlice(4), "The memory after the hash buffer");
    }

    private void connectPlacing() {
        open();
        a.adapter().peers().put(PeerMatch.any(), PLACING);
        b.adapter().peers().put(PeerMatch.any(), PLACING);
        pair.connect();
    }

    private LocalMemoryRegion append(HashAlgorithm algorithm, boolean corrupt) {
        connectPlacing();
        LocalMemoryRegion log = b.memory(LARGE, MemoryOptions.of(ALL_RIGHTS).withHash(algorithm));
        LocalMemoryRegion record = a.filled(LARGE - 16, 1);
        LocalMemoryRegion hash = a.memory(algorithm.length());
        hash.segment().copyFrom(MemorySegment.ofArray(algorithm.hash(record.segment())));
        if (corrupt) {
            record.segment().set(JAVA_BYTE, LARGE - 17, (byte) (record.segment().get(JAVA_BYTE, LARGE - 17) ^ 1));
        }
        RemoteBuffer range = log.remoteBuffer().slice(16, LARGE - 16);
        a.endpoint().postWrite(record.buffer(), range, 1);
        a.endpoint().postFlush(range, FlushMode.VISIBLE, 2, NONE);
        a.endpoint().postVerifyCheck(hash.buffer(), range, 3);
        a.endpoint().postAtomicWrite(log.remoteBuffer(), 77, 4, NONE);
        a.endpoint().postWrite(record.slice(0, 8), log.remoteBuffer().slice(8, 8), 5, PostFlags.UNSIGNALLED);
        return log;
    }

    private void assertStopped(Operation operation, RemoteBuffer range, LocalMemoryRegion target, Status cause) {
        post(operation, range);
        failed(a, operation, 1);
        bothBreak(cause);
        Bytes.assertZero(target.segment(), "The target");
    }

    private void post(Operation operation, RemoteBuffer range) {
        switch (operation) {
            case FLUSH -> a.endpoint().postFlush(range, FlushMode.VISIBLE, 1, NONE);
            case ATOMIC_WRITE -> a.endpoint().postAtomicWrite(range, -1, 1, NONE);
            case VERIFY_COMPUTE -> a.endpoint().postVerifyCompute(a.sink(4).buffer(), range, 1, NONE);
            default -> a.endpoint().postVerifyCheck(a.memory(4).buffer(), range, 1, NONE);
        }
    }

    private static Capability capability(Operation operation) {
        return switch (operation) {
            case FLUSH -> Capability.FLUSH;
            case ATOMIC_WRITE -> Capability.ATOMIC_WRITE;
            default -> Capability.VERIFY;
        };
    }

    private static Access right(Operation operation) {
        return Access.valueOf("REMOTE_" + capability(operation));
    }

    /** Hashes with the JDK alone, so that a fault in the SDK's hashing cannot cancel out. */
    private static byte[] reference(HashAlgorithm algorithm, byte[] data) throws NoSuchAlgorithmException {
        if (algorithm == HashAlgorithm.SHA_256) {
            return MessageDigest.getInstance("SHA-256").digest(data);
        }
        var crc = new CRC32C();
        crc.update(data);
        return ByteBuffer.allocate(4).putInt((int) crc.getValue()).array();
    }
}
