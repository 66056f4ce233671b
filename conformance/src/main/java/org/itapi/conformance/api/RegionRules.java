package org.itapi.conformance.api;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.Operation.LINK;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.UNLINK;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.itapi.Capability;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;

/** Local memory regions. */
final class RegionRules extends ApiRules {
    @Test
    @Rule(
            id = "LMR-1",
            source = "ProtectionZone.allocate",
            text = "Allocated memory is zeroed and page-aligned, is described truly, and is freed with its region.")
    void allocate() {
        open();
        for (int round = 0; round < 2; round++) {
            LocalMemoryRegion region = a.zone().allocate(5000, REMOTE_READ);
            MemorySegment memory = region.segment();
            Bytes.assertZero(memory, "New memory");
            assertEquals(0, memory.address() % 4096, "The address within its page");
            assertEquals(
                    List.of(5000L, 5000L, 5000L),
                    List.of(
                            region.length(),
                            memory.byteSize(),
                            region.remoteBuffer().length()));
            assertEquals(memory.address(), region.remoteBuffer().address());
            assertEquals(Set.of(REMOTE_READ), region.options().access());
            assertSame(a.zone(), region.zone());
            assertTrue(region.isLinked());
            memory.fill((byte) 1);
            region.close();
            assertThrows(IllegalStateException.class, () -> memory.get(JAVA_BYTE, 0), "Touching freed memory");
        }
    }

    @Test
    @Rule(
            id = "LMR-12",
            source = "MemoryOptions.withHugePages",
            text = "Memory on huge pages is zeroed, aligned and usable by a peer, or the option is refused by name.")
    void hugePages() {
        connect();
        MemoryOptions huge = MemoryOptions.of(REMOTE_WRITE).withHugePages(true);
        assertFalse(MemoryOptions.defaults().hugePages());
        refused(Status.INVALID_ARGUMENT, () -> b.zone().register(fixture().segment(8), huge), "withHugePages");
        LocalMemoryRegion target;
        try {
            target = b.zone().allocate(5000, huge);
        } catch (ItException e) {
            assertTrue(e.failure().message().contains("huge pages"), e::toString);
            return;
        }
        assertTrue(target.options().hugePages());
        assertEquals(5000, target.length());
        assertEquals(0, target.segment().address() % (2 << 20), "The address within its huge page");
        Bytes.assertZero(target.segment(), "New memory");
        LocalMemoryRegion source = a.filled(5000, 1);
        write(pair, source.buffer(), target.remoteBuffer());
        Bytes.assertSame(source.segment(), target.segment(), "The target");
    }

    @Test
    @Rule(
            id = "LMR-2",
            source = "ProtectionZone.register",
            text =
                    "A segment at any alignment, and a direct buffer from position to limit, are used in place and stay the caller's.")
    void register() {
        connect();
        MemorySegment segment = fixture().segment(128).asSlice(3, 50);
        segment.copyFrom(MemorySegment.ofArray(Bytes.pattern(50, 1)));
        ByteBuffer buffer = ByteBuffer.allocateDirect(128).position(7).limit(57);
        LocalMemoryRegion source = a.zone().register(segment);
        LocalMemoryRegion target = b.zone().register(buffer, REMOTE_WRITE);
        assertEquals(50, target.length());
        write(pair, source.buffer(), target.remoteBuffer());
        source.close();
        target.close();
        Bytes.assertSame(segment, MemorySegment.ofBuffer(buffer), "The buffer");
    }

    @Test
    @Rule(
            id = "LMR-3",
            source = "ProtectionZone.register",
            text = "Heap, thread-confined and closed memory is refused, and leaves no region.")
    void unsuitableMemory() {
        open();
        int handles = a.adapter().handles().size();
        refused(Status.UNSUITABLE_MEMORY, () -> a.zone().register(MemorySegment.ofArray(new byte[8])), "heap");
        refused(Status.UNSUITABLE_MEMORY, () -> a.zone().register(ByteBuffer.allocate(8)), "heap");
        try (Arena confined = Arena.ofConfined()) {
            refused(Status.UNSUITABLE_MEMORY, () -> a.zone().register(confined.allocate(8)), "confined");
        }
        MemorySegment dead;
        try (Arena shared = Arena.ofShared()) {
            dead = shared.allocate(8);
        }
        assertOneOf(
                assertThrows(ItException.class, () -> a.zone().register(dead)).status(),
                "A closed segment",
                Status.CLOSED,
                Status.UNSUITABLE_MEMORY);
        assertEquals(handles, a.adapter().handles().size(), "Open handles");
    }

    @Test
    @Rule(
            id = "LMR-4",
            source = "MemoryOptions.withReadOnly",
            text = "Read-only memory serves as a source, and is refused as a sink and for remote writing.")
    void readOnly() {
        connect();
        MemorySegment memory = fixture()
                .segment(64)
                .copyFrom(MemorySegment.ofArray(Bytes.pattern(64, 1)))
                .asReadOnly();
        LocalMemoryRegion region = a.zone().register(memory, REMOTE_READ);
        LocalMemoryRegion target = b.memory(64, REMOTE_WRITE, REMOTE_READ);
        assertTrue(region.options().readOnly(), "readOnly()");
        refused(Status.UNSUITABLE_MEMORY, () -> a.endpoint().postReceive(region.buffer(), 1));
        refused(Status.UNSUITABLE_MEMORY, () -> a.endpoint().postRead(region.buffer(), target.remoteBuffer(), 1));
        refused(Status.UNSUITABLE_MEMORY, () -> a.zone().register(memory, REMOTE_WRITE));
        refused(
                Status.UNSUITABLE_MEMORY,
                () -> a.zone().allocate(8, MemoryOptions.of(REMOTE_WRITE).withReadOnly(true)));
        write(pair, region.buffer(), target.remoteBuffer());
        Bytes.assertSame(memory, target.segment(), "The target");
    }

    @Test
    @Rule(
            id = "LMR-5",
            source = "ProtectionZone.map",
            text =
                    "A mapped file is lengthened as needed, takes Writes at its offset, and can be mapped again for reading.")
    void mappedFile() throws IOException {
        connect();
        Path file = fixture().file();
        LocalMemoryRegion source = a.filled(5000, 1);
        try (LocalMemoryRegion target = b.zone().map(file, 100, 5000, MapMode.READ_WRITE, REMOTE_WRITE)) {
            write(pair, source.buffer(), target.remoteBuffer());
        }
        byte[] stored = Files.readAllBytes(file);
        Bytes.assertSame(Bytes.pattern(5000, 1), Arrays.copyOfRange(stored, 100, stored.length), "The file");
        LocalMemoryRegion again = b.zone().map(file, 100, 5000, MapMode.READ_ONLY, MemoryOptions.of(REMOTE_READ));
        LocalMemoryRegion sink = a.sink(5000);
        a.endpoint().postRead(sink.buffer(), again.remoteBuffer(), 1);
        a.succeeded(READ, 1);
        Bytes.assertSame(source.segment(), sink.segment(), "What was read back");
    }

    @Test
    @Rule(id = "LMR-6", source = "Status.STORAGE_ERROR", text = "A file that cannot be mapped is refused by name.")
    void missingFile() {
        open();
        Path missing = Path.of(fixture().file() + ".missing");
        refused(Status.STORAGE_ERROR, () -> a.zone().map(missing, 0, 8, MapMode.READ_ONLY), missing);
        assertFalse(Files.exists(missing), "The file was created");
    }

    @Test
    @Rule(
            id = "LMR-7",
            source = "MemoryOptions.withZeroBased",
            text = "A zero-based region's addresses count from its first byte, and end at its length.",
            needs = Capability.ZERO_BASED_REGIONS)
    void zeroBased() {
        connect();
        LocalMemoryRegion source = a.filled(8, 1);
        LocalMemoryRegion target = b.memory(64, MemoryOptions.of(REMOTE_WRITE).withZeroBased(true));
        RemoteBuffer key = target.remoteBuffer();
        assertTrue(target.options().zeroBased(), "zeroBased()");
        assertEquals(0, key.address());
        write(pair, source.buffer(), RemoteBuffer.of(key.key(), 56, 8));
        Bytes.assertSame(source.segment(), target.segment().asSlice(56), "The target");
        a.endpoint().postWrite(source.buffer(), RemoteBuffer.of(key.key(), 64, 8), 1);
        bothBreak(Status.BOUNDS_VIOLATION);
    }

    @Test
    @Rule(
            id = "LMR-8",
            source = "LocalMemoryRegion.modify",
            text = "Changing a region's rights keeps its data and its posted receives, and replaces its key.",
            needs = Capability.REGION_MODIFY)
    void modify() {
        connect();
        LocalMemoryRegion region = b.filled(64, 1, REMOTE_READ);
        LocalMemoryRegion source = a.filled(16, 2);
        RemoteBuffer old = region.remoteBuffer();
        b.endpoint().postReceive(region.slice(8, 8), 1);
        region.modify(REMOTE_WRITE, REMOTE_READ);
        assertEquals(Set.of(REMOTE_WRITE, REMOTE_READ), region.options().access());
        Bytes.assertSame(Bytes.pattern(64, 1), Bytes.of(region.segment()), "The region");
        a.endpoint().postSend(source.slice(8, 8), 2, PostFlags.UNSIGNALLED);
        b.succeeded(RECEIVE, 1);
        write(pair, source.slice(0, 8), region.remoteBuffer());
        Bytes.assertSame(source.segment(), region.segment().asSlice(0, 16), "The region");
        a.endpoint().postRead(a.sink(8).buffer(), old, 3);
        bothBreak(Status.INVALID_KEY);
    }

    @Test
    @Rule(
            id = "LMR-9",
            source = "Endpoint.postLink",
            text = "An unlinked region is linked to memory, serves peers, and is linked anew under another key.",
            needs = Capability.LINKABLE_REGIONS)
    void linkAndUnlink() {
        connect();
        LocalMemoryRegion region = b.zone().createUnlinkedRegion();
        LocalMemoryRegion source = a.filled(64, 1);
        MemorySegment first = fixture().segment(64);
        MemorySegment second = fixture().segment(64);
        assertFalse(region.isLinked());
        assertEquals(0, region.segment().byteSize());
        refused(Status.INVALID_STATE, region::remoteBuffer);
        RemoteBuffer old = b.endpoint().postLink(region, first, MemoryOptions.of(REMOTE_WRITE), 1, NONE);
        b.succeeded(LINK, 1);
        assertEquals(old, region.remoteBuffer());
        write(pair, source.buffer(), old);
        Bytes.assertSame(source.segment(), first, "The first memory");
        first.fill((byte) 0);
        b.endpoint().postUnlink(region, 2);
        RemoteBuffer key = b.endpoint().postLink(region, second, MemoryOptions.of(REMOTE_WRITE), 3, NONE);
        b.succeeded(UNLINK, 2);
        b.succeeded(LINK, 3);
        assertNotEquals(old.key(), key.key(), "The key");
        write(pair, source.buffer(), key);
        Bytes.assertSame(source.segment(), second, "The second memory");
        a.endpoint().postWrite(source.buffer(), old, 4);
        bothBreak(Status.INVALID_KEY);
        Bytes.assertZero(first, "The unlinked memory");
    }

    @Test
    @Rule(
            id = "LMR-10",
            source = "PostFlags.UNLINK_SINK",
            text = "A Read unlinks a linked region that is its sink, after which posts that name it are refused.",
            needs = Capability.LINKABLE_REGIONS)
    void readUnlinksItsSink() {
        connect();
        LocalMemoryRegion source = b.filled(64, 1, REMOTE_READ);
        LocalMemoryRegion region = a.zone().createUnlinkedRegion();
        MemorySegment memory = fixture().segment(64);
        a.endpoint().postLink(region, memory, MemoryOptions.of(REMOTE_WRITE), 1, PostFlags.UNSIGNALLED);
        LocalBuffer sink = region.buffer();
        a.endpoint().postRead(sink, source.remoteBuffer(), 2, PostFlags.UNLINK_SINK);
        a.succeeded(READ, 2);
        Bytes.assertSame(source.segment(), memory, "The sink");
        assertFalse(region.isLinked(), "isLinked()");
        assertThrows(ItException.class, () -> a.endpoint().postSend(sink, 3));
        pair.sync();
    }

    @Test
    @Rule(
            id = "LMR-11",
            source = "Endpoint.postLink",
            text = "Linking a linked or an ordinary region, or heap memory, is refused.",
            needs = Capability.LINKABLE_REGIONS)
    void badLinks() {
        connect();
        LocalMemoryRegion region = a.zone().createUnlinkedRegion();
        MemorySegment memory = fixture().segment(64);
        MemoryOptions options = MemoryOptions.defaults();
        refused(Status.INVALID_STATE, () -> a.endpoint().postUnlink(region, 1, NONE));
        refused(
                Status.UNSUITABLE_MEMORY,
                () -> a.endpoint().postLink(region, MemorySegment.ofArray(new byte[8]), options, 1, NONE));
        assertThrows(ItException.class, () -> a.endpoint().postLink(a.memory(8), memory, options, 1, NONE));
        assertThrows(ItException.class, () -> a.endpoint().postUnlink(a.memory(8), 1, NONE));
        a.endpoint().postLink(region, memory, options, 2, NONE);
        refused(Status.INVALID_STATE, () -> a.endpoint().postLink(region, memory, options, 3, NONE));
        a.succeeded(LINK, 2);
        pair.sync();
    }
}
