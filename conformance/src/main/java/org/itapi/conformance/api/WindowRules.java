package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.LINK;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.UNLINK;
import static org.itapi.Operation.WRITE;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Set;
import java.util.concurrent.Future;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.RemoteMemoryRegion.Scope;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Windows: IT-API's remote memory regions. */
final class WindowRules extends ApiRules {
    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"NARROW", "WIDE"})
    @Rule(
            id = "RMR-1",
            source = "Endpoint.postLink",
            text = "A window grants rights that its region does not, on its own slice.")
    void windowGrantsAccess(Scope scope) {
        connect();
        RemoteMemoryRegion window = window(b, scope);
        LocalMemoryRegion memory = b.memory(256);
        LocalMemoryRegion source = a.filled(64, 1);
        LocalMemoryRegion sink = a.sink(64);
        RemoteBuffer key = link(b, window, memory.slice(64, 64), REMOTE_WRITE, REMOTE_READ);
        write(pair, source.buffer(), key);
        a.endpoint().postRead(sink.buffer(), key, 1);
        a.succeeded(READ, 1);
        Bytes.assertSame(source.segment(), memory.segment().asSlice(64, 64), "The window's memory");
        Bytes.assertSame(source.segment(), sink.segment(), "What was read back");
    }

    @Test
    @Rule(
            id = "RMR-2",
            source = "RemoteMemoryRegion",
            text =
                    "A window reports its zone, scope, memory, rights and key, and refuses the last three while unlinked.")
    void windowQueries() {
        connect();
        RemoteMemoryRegion window = window(b);
        assertEquals(has(Capability.NARROW_WINDOWS) ? Scope.NARROW : Scope.WIDE, window.scope());
        assertSame(b.zone(), window.zone());
        assertFalse(window.isLinked());
        refused(Status.INVALID_STATE, window::remoteBuffer);
        refused(Status.INVALID_STATE, window::localBuffer);
        refused(Status.INVALID_STATE, window::options);
        LocalMemoryRegion memory = b.memory(256);
        RemoteBuffer key = link(b, window, memory.slice(16, 32), REMOTE_READ);
        assertTrue(window.isLinked());
        assertEquals(key, window.remoteBuffer());
        assertEquals(memory.segment().address() + 16, key.address());
        assertEquals(32, key.length());
        assertEquals(memory.slice(16, 32).segment(), window.localBuffer().segment());
        assertEquals(Set.of(REMOTE_READ), window.options().access());
    }

    @Test
    @Rule(
            id = "RMR-3",
            source = "Endpoint.postLink",
            text = "A Send that is posted right after a link may carry its key.")
    void keyWorksOnceTheNextSendArrives() {
        connect();
        RemoteMemoryRegion window = window(b);
        LocalMemoryRegion memory = b.memory(64);
        LocalMemoryRegion out = b.memory(RemoteBuffer.BYTES);
        LocalMemoryRegion in = a.memory(RemoteBuffer.BYTES);
        LocalMemoryRegion source = a.filled(64, 1);
        a.endpoint().postReceive(in.buffer(), 1);
        RemoteBuffer key = b.endpoint()
                .postLink(window, memory.buffer(), MemoryOptions.of(REMOTE_WRITE), 2, PostFlags.UNSIGNALLED);
        out.segment().copyFrom(MemorySegment.ofArray(key.toBytes()));
        b.endpoint().postSend(out.buffer(), 3, PostFlags.UNSIGNALLED);
        a.succeeded(RECEIVE, 1);
        write(pair, source.buffer(), RemoteBuffer.fromBytes(Bytes.of(in.segment())));
        Bytes.assertSame(source.segment(), memory.segment(), "The window's memory");
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {-8, 64})
    @Rule(id = "RMR-4", source = PROTECTION, text = "A window's bounds hold inside its region.")
    void windowBounds(int offset) {
        connect();
        RemoteMemoryRegion window = window(b);
        LocalMemoryRegion memory = b.memory(256, REMOTE_WRITE);
        RemoteBuffer key = link(b, window, memory.slice(64, 64), REMOTE_WRITE);
        assertWriteStopped(
                pair, RemoteBuffer.of(key.key(), key.address() + offset, 8), memory, Status.BOUNDS_VIOLATION);
    }

    @Test
    @Rule(id = "RMR-5", source = PROTECTION, text = "A window gives only its own rights, whatever its region has.")
    void windowRights() {
        connect();
        RemoteMemoryRegion window = window(b);
        LocalMemoryRegion memory = b.memory(64, REMOTE_WRITE);
        assertWriteStopped(pair, link(b, window, memory.buffer(), REMOTE_READ), memory, Status.ACCESS_VIOLATION);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"NARROW", "WIDE"})
    @Rule(id = "RMR-6", source = PROTECTION, text = "After an unlink has completed, the key is dead.")
    void unlinkRevokes(Scope scope) {
        connect();
        RemoteMemoryRegion window = window(b, scope);
        LocalMemoryRegion memory = b.memory(64);
        RemoteBuffer key = link(b, window, memory.buffer(), REMOTE_WRITE);
        write(pair, a.memory(8).buffer(), key);
        b.endpoint().postUnlink(window, 1);
        assertFalse(window.isLinked());
        b.succeeded(UNLINK, 1);
        assertWriteStopped(pair, key, memory, Status.INVALID_KEY);
    }

    @Test
    @Rule(
            id = "RMR-7",
            source = PROTECTION,
            text = "After an unlink has completed, Writes that were in flight no longer touch the memory.")
    void unlinkStopsWritesInFlight() {
        connect();
        RemoteMemoryRegion window = window(b);
        LocalMemoryRegion memory = b.memory(LARGE);
        LocalBuffer source = a.filled(LARGE, 1).buffer();
        RemoteBuffer key = link(b, window, memory.buffer(), REMOTE_WRITE);
        Endpoint writer = a.endpoint();
        Future<Integer> writes = background(() -> {
            for (int i = 0; i < 16; i++) {
                writer.postWrite(source, key, i);
            }
            return 16;
        });
        a.succeeded(WRITE, 0);
        b.endpoint().postUnlink(window, 1);
        // The first Write that the unlink stops breaks the connection, which on hardware may flush the unlink.
        assertOneOf(b.next().status(), "The unlink", Status.SUCCESS, Status.FLUSHED);
        memory.segment().fill((byte) 0);
        writer.postWrite(source, key, join(writes));
        bothBreak(Status.INVALID_KEY);
        Bytes.assertZero(memory.segment(), "The window's memory");
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"NARROW", "WIDE"})
    @Rule(id = "RMR-8", source = PROTECTION, text = "The key changes at every link, and only the newest works.")
    void keyChangesAtEveryLink(Scope scope) {
        connect();
        RemoteMemoryRegion window = window(b, scope);
        LocalMemoryRegion memory = b.memory(64);
        var keys = new ArrayList<RemoteBuffer>();
        for (int i = 0; i < 8; i++) {
            if (i > 0 && scope == Scope.NARROW) {
                b.endpoint().postUnlink(window, 0, PostFlags.UNSIGNALLED);
            }
            keys.add(link(b, window, memory.buffer(), REMOTE_WRITE));
        }
        assertEquals(8, keys.stream().map(RemoteBuffer::key).distinct().count(), "Distinct keys");
        write(pair, a.memory(8).buffer(), keys.getLast());
        assertWriteStopped(pair, keys.get(6), memory, Status.INVALID_KEY);
    }

    @Test
    @Rule(
            id = "RMR-9",
            source = "RemoteMemoryRegion.Scope",
            text = "A narrow window works on no other endpoint of its zone.",
            needs = Capability.NARROW_WINDOWS)
    void narrowWindowIsForOneEndpoint() {
        connect();
        LocalMemoryRegion memory = b.memory(64);
        RemoteBuffer key = link(b, window(b, Scope.NARROW), memory.buffer(), REMOTE_WRITE);
        assertWriteStopped(pair.sibling().connect(), key, memory, Status.INVALID_KEY);
        write(pair, a.memory(8).buffer(), key);
    }

    @Test
    @Rule(
            id = "RMR-10",
            source = "RemoteMemoryRegion.Scope",
            text =
                    "A wide window works on every endpoint of its zone, outlives the one that linked it, and works in no other zone.",
            needs = Capability.WIDE_WINDOWS)
    void wideWindowIsForTheZone() {
        connect();
        LocalMemoryRegion memory = b.memory(64);
        LocalMemoryRegion source = a.filled(64, 1);
        RemoteBuffer key = link(b, window(b, Scope.WIDE), memory.buffer(), REMOTE_WRITE);
        b.endpoint().close();
        assertWriteStopped(new Pair(a.sibling(), b.otherZone()).connect(), key, memory, Status.INVALID_KEY);
        write(pair.sibling().connect(), source.buffer(), key);
        Bytes.assertSame(source.segment(), memory.segment(), "The window's memory");
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"close", "reset"})
    @Rule(
            id = "RMR-11",
            source = "RemoteMemoryRegion.Scope",
            text = "Closing or resetting its endpoint unlinks a narrow window, which can then be linked again.",
            needs = Capability.NARROW_WINDOWS)
    void narrowWindowEndsWithItsEndpoint(String how) {
        connect();
        RemoteMemoryRegion window = window(b, Scope.NARROW);
        LocalMemoryRegion memory = b.memory(64);
        RemoteBuffer old = link(b, window, memory.buffer(), REMOTE_WRITE);
        if (how.equals("close")) {
            b.endpoint().close();
        } else {
            b.endpoint().disconnect();
            b.terminal();
            b.endpoint().reset();
        }
        assertFalse(window.isLinked(), "isLinked()");
        Pair next = pair.sibling().connect();
        write(next, a.memory(8).buffer(), link(next.passive(), window, memory.buffer(), REMOTE_WRITE));
        assertWriteStopped(next, old, memory, Status.INVALID_KEY);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"window", "region"})
    @Rule(id = "RMR-12", source = PROTECTION, text = "Closing a window, or the region under it, kills its key.")
    void closeRevokes(String which) {
        connect();
        RemoteMemoryRegion window = window(b);
        MemorySegment memory = fixture().segment(64);
        LocalMemoryRegion region = b.zone().register(memory);
        RemoteBuffer key = link(b, window, region.buffer(), REMOTE_WRITE);
        (which.equals("window") ? window : region).close();
        assertFalse(window.isLinked(), "isLinked()");
        a.endpoint().postWrite(a.filled(8, 1).buffer(), key, 1);
        bothBreak(Status.INVALID_KEY);
        Bytes.assertZero(memory, "The window's memory");
    }

    @Test
    @Rule(
            id = "RMR-13",
            source = "Endpoint.postLink",
            text =
                    "A link or unlink that does not fit the window's state, zone or memory is refused, and changes nothing.",
            needs = Capability.NARROW_WINDOWS)
    void badLinks() {
        connect();
        RemoteMemoryRegion window = window(b, Scope.NARROW);
        LocalMemoryRegion memory = b.memory(64);
        LocalMemoryRegion readOnly = b.memory(64, MemoryOptions.defaults().withReadOnly(true));
        refused(Status.INVALID_STATE, () -> b.endpoint().postUnlink(window, 1));
        refused(
                Status.WRONG_ZONE,
                () -> b.endpoint().postLink(window, b.otherZone().memory(8).buffer(), 1, REMOTE_READ));
        refused(Status.WRONG_ZONE, () -> b.endpoint().postLink(window(b.otherZone()), memory.buffer(), 1, REMOTE_READ));
        refused(
                Status.INVALID_ARGUMENT,
                () -> b.endpoint()
                        .postLink(window, LocalBuffer.gather(memory.slice(0, 8), memory.slice(16, 8)), 1, REMOTE_READ));
        refused(Status.UNSUITABLE_MEMORY, () -> b.endpoint().postLink(window, readOnly.buffer(), 1, REMOTE_WRITE));
        assertFalse(window.isLinked(), "isLinked()");
        RemoteBuffer key = link(b, window, memory.buffer(), REMOTE_WRITE);
        refused(Status.INVALID_STATE, () -> b.endpoint().postLink(window, memory.buffer(), 1, REMOTE_READ));
        write(pair, a.memory(8).buffer(), key);
    }

    @Test
    @Rule(
            id = "RMR-14",
            source = "Endpoint.postSendAndUnlink",
            text = "A Send unlinks the peer's key before its receive completes, and that receive names the key.",
            needs = {Capability.REMOTE_UNLINK, Capability.NARROW_WINDOWS})
    void remoteUnlink() {
        connect();
        RemoteMemoryRegion window = window(b, Scope.NARROW);
        LocalMemoryRegion memory = b.memory(64);
        LocalMemoryRegion source = a.filled(64, 1);
        LocalMemoryRegion sink = b.memory(64);
        RemoteBuffer key = link(b, window, memory.buffer(), REMOTE_WRITE);
        b.endpoint().postReceive(sink.buffer(), 1);
        a.endpoint().postSendAndUnlink(source.buffer(), key, 2);
        Completion receive = b.succeeded(RECEIVE, 1);
        a.succeeded(SEND, 2);
        assertTrue(receive.hasUnlinkedKey(), "hasUnlinkedKey()");
        assertEquals(key.key(), receive.unlinkedKey());
        assertFalse(window.isLinked(), "isLinked()");
        Bytes.assertSame(source.segment(), sink.segment(), "The message");
        assertWriteStopped(pair, key, memory, Status.INVALID_KEY);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"region", "window"})
    @Rule(
            id = "RMR-15",
            source = "Endpoint.postSendAndUnlink",
            text = "A Send cannot unlink an ordinary region, or another connection's window.",
            needs = {Capability.REMOTE_UNLINK, Capability.NARROW_WINDOWS})
    void remoteUnlinkOfAForeignKey(String which) {
        connect();
        Pair other = pair.sibling().connect();
        LocalMemoryRegion memory = b.memory(64, REMOTE_WRITE);
        RemoteBuffer key = which.equals("region")
                ? memory.remoteBuffer()
                : link(other.passive(), window(b, Scope.NARROW), memory.buffer(), REMOTE_WRITE);
        b.endpoint().postReceive(EMPTY, 1);
        a.endpoint().postSendAndUnlink(EMPTY, key, 2, NONE);
        failed(b, RECEIVE, 1);
        breaks(b, "passive", Status.INVALID_KEY, Status.ACCESS_VIOLATION);
        breaks(a, "active", Status.INVALID_KEY, Status.ACCESS_VIOLATION);
        write(other, a.memory(8).buffer(), key);
    }

    @Test
    @Rule(
            id = "RMR-16",
            source = "PostFlags.UNLINK_SINK",
            text = "A Read fills a window at an offset, and can unlink it before completing.")
    void readIntoAWindow() {
        connect();
        RemoteMemoryRegion window = window(a);
        LocalMemoryRegion source = b.filled(32, 1, REMOTE_READ);
        LocalMemoryRegion memory = a.sink(256);
        RemoteBuffer key = link(a, window, memory.slice(64, 64), REMOTE_WRITE);
        refused(Status.OUT_OF_RANGE, () -> a.endpoint().postRead(window, 33, source.remoteBuffer(), 1, NONE), 33, 64);
        a.endpoint().postRead(window, 8, source.remoteBuffer(), 2, PostFlags.UNLINK_SINK);
        assertEquals(32, a.succeeded(READ, 2).length());
        assertFalse(window.isLinked(), "isLinked()");
        Bytes.assertSame(source.segment(), memory.segment().asSlice(72, 32), "The window's memory");
        memory.segment().fill((byte) 0);
        assertWriteStopped(pair.reversed(), key, memory, Status.INVALID_KEY);
    }

    @Test
    @Rule(
            id = "RMR-17",
            source = "MemoryOptions.withZeroBased",
            text = "A zero-based window's addresses count from its first byte.",
            needs = {Capability.ZERO_BASED_WINDOWS, Capability.NARROW_WINDOWS})
    void zeroBasedWindow() {
        connect();
        LocalMemoryRegion memory = b.memory(256);
        LocalMemoryRegion source = a.filled(8, 1);
        RemoteBuffer key = b.endpoint()
                .postLink(
                        window(b, Scope.NARROW),
                        memory.slice(64, 64),
                        MemoryOptions.of(REMOTE_WRITE).withZeroBased(true),
                        1,
                        NONE);
        b.succeeded(LINK, 1);
        assertEquals(0, key.address());
        write(pair, source.buffer(), RemoteBuffer.of(key.key(), 16, 8));
        Bytes.assertSame(source.segment(), memory.segment().asSlice(80, 8), "The window's memory");
    }

    private void assertWriteStopped(Pair way, RemoteBuffer key, LocalMemoryRegion memory, Status cause) {
        way.active().endpoint().postWrite(way.active().filled(8, 9).buffer(), key, 9);
        bothBreak(way, cause);
        Bytes.assertZero(memory.segment(), "The memory behind the key");
    }
}
