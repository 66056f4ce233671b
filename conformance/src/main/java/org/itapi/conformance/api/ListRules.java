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
import static org.itapi.PostFlags.MORE;
import static org.itapi.PostFlags.NONE;
import static org.itapi.PostFlags.READ_FENCE;
import static org.itapi.PostFlags.SOLICITED;
import static org.itapi.PostFlags.UNLINK_FENCE;
import static org.itapi.PostFlags.UNLINK_SINK;
import static org.itapi.PostFlags.UNSIGNALLED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.RemoteMemoryRegion.Scope;
import org.itapi.SendList;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lists of Sends, Writes and Reads that are posted together. */
final class ListRules extends ApiRules {
    @Test
    @Rule(
            id = "LIST-1",
            source = ORDER,
            text =
                    "A list's operations take effect and complete in order, among single posts and with their own flags.")
    void order() {
        connect();
        LocalMemoryRegion source = a.filled(128, 1);
        LocalMemoryRegion back = a.sink(64);
        LocalMemoryRegion target = b.memory(64, REMOTE_WRITE, REMOTE_READ);
        LocalMemoryRegion inbox = b.memory(64);
        RemoteBuffer remote = target.remoteBuffer();
        b.endpoint().postReceive(inbox.buffer(), 1);
        b.endpoint().postReceive(EMPTY, 2);
        SendList list = a.endpoint()
                .createSendList()
                .write(source, 0, 32, remote.key(), remote.address(), 11, UNSIGNALLED)
                .write(source, 32, 32, remote.key(), remote.address() + 32, 12, NONE)
                .read(back, 0, 64, remote.key(), remote.address(), 13, NONE)
                .send(back, 0, 64, 14, READ_FENCE);
        assertEquals(4, list.size());
        a.endpoint().postWrite(source.slice(64, 64), remote, 10, MORE);
        assertTrue(list.tryPost(), "tryPost()");
        a.endpoint().postSend(EMPTY, 15);
        assertEquals(64, b.succeeded(RECEIVE, 1).length());
        Bytes.assertSame(source.segment().asSlice(0, 64), target.segment(), "The target");
        Bytes.assertSame(target.segment(), inbox.segment(), "What was read and sent on");
        b.succeeded(RECEIVE, 2);
        a.succeeded(WRITE, 10);
        assertEquals(32, a.succeeded(WRITE, 12).length());
        assertEquals(64, a.succeeded(READ, 13).length());
        a.succeeded(SEND, 14);
        a.succeeded(SEND, 15);
    }

    @ParameterizedTest(name = "{0} operations")
    @ValueSource(ints = {1, 5})
    @Rule(
            id = "LIST-2",
            source = "SendList.tryPost",
            text = "A list can be posted again and again, and each time carries what its memory then holds.")
    void postedOften(int count) {
        connect(DEFAULTS.withSendDepth(8), DEFAULTS);
        LocalMemoryRegion source = a.memory(8L * count);
        LocalMemoryRegion sink = b.memory(8L * count);
        SendList list = sends(source, count);
        for (int round = 0; round < 12; round++) {
            source.segment().copyFrom(MemorySegment.ofArray(Bytes.pattern(8 * count, round)));
            assertTrue(b.endpoint().tryPostReceives(sink, 0, 8, 8, count, 0), "tryPostReceives()");
            assertTrue(list.tryPost(), "tryPost()");
            assertEquals(count, list.size(), "The size after a post");
            for (int i = 0; i < count; i++) {
                a.succeeded(SEND, i);
                b.succeeded(RECEIVE, i);
            }
            Bytes.assertSame(source.segment(), sink.segment(), "Round " + round);
        }
    }

    @Test
    @Rule(
            id = "LIST-3",
            source = "SendList.clear",
            text = "Clearing and refilling a list leaves alone what was posted. An empty list posts nothing.")
    void refilled() {
        connect();
        LocalMemoryRegion source = b.filled(LARGE, 1, REMOTE_READ, REMOTE_WRITE);
        RemoteBuffer remote = source.remoteBuffer();
        LocalMemoryRegion sink = a.sink(LARGE);
        LocalMemoryRegion inbox = b.memory(64);
        b.endpoint().postReceive(inbox.slice(0, 32), 1);
        b.endpoint().postReceive(inbox.slice(32, 32), 2);
        SendList list = a.endpoint().createSendList();
        // The fence keeps the Send in the queue while the list changes.
        list.read(sink, 0, LARGE, remote.key(), remote.address(), 1, NONE)
                .send(sink, 0, 8, 2, READ_FENCE)
                .gather(sink, 8, 24);
        assertTrue(list.tryPost(), "The first post");
        assertEquals(0, list.clear().size());
        assertTrue(list.tryPost(), "Posting an empty list");
        list.write(sink, 0, 0, 0, 0, 3, UNSIGNALLED).send(sink, 32, 32, 4, NONE);
        assertTrue(list.tryPost(), "The second post");
        a.succeeded(READ, 1);
        a.succeeded(SEND, 2);
        a.succeeded(SEND, 4);
        assertEquals(32, b.succeeded(RECEIVE, 1).length());
        assertEquals(32, b.succeeded(RECEIVE, 2).length());
        Bytes.assertSame(source.segment().asSlice(0, 64), inbox.segment(), "The messages");
        pair.sync();
    }

    @Test
    @Rule(
            id = "LIST-4",
            source = NO_LOST_EVENTS,
            text = "A list that its dispatcher has no room for posts nothing and reserves nothing.")
    void noRoomInTheDispatcher() {
        open();
        a.use(a.adapter().createCompletionDispatcher(4), DEFAULTS);
        pair.connect();
        assertTrue(b.endpoint().tryPostReceives(b.memory(8), 0, 8, 0, 7, 0), "tryPostReceives()");
        SendList list = sends(a.memory(24), 3);
        assertTrue(list.tryPost(), "Three operations, with four places");
        assertFalse(list.tryPost(), "Three operations, with one place");
        a.endpoint().postSend(EMPTY, 3);
        for (int i = 0; i < 4; i++) {
            a.succeeded(SEND, i);
            assertEquals(i < 3 ? 8 : 0, b.succeeded(RECEIVE, i).length());
        }
        b.staysQuiet();
        assertTrue(list.tryPost(), "Three operations, with four places again");
        for (int i = 0; i < 3; i++) {
            a.succeeded(SEND, i);
            b.succeeded(RECEIVE, 4 + i);
        }
    }

    @Test
    @Rule(
            id = "LIST-5",
            source = COMPLETION,
            text = "A list that its send queue has no room for posts nothing, and harms nothing that is queued.",
            needs = Capability.RECEIVER_WAIT)
    void noRoomInTheQueue() {
        connectPatiently(DEFAULTS.withSendDepth(4));
        LocalMemoryRegion sink = a.sink(8);
        LocalMemoryRegion source = b.filled(8, 1, REMOTE_READ);
        // The Reads cannot finish while the Send before them waits for its receive.
        a.endpoint().postSend(EMPTY, 10);
        a.endpoint().postRead(sink.buffer(), source.remoteBuffer(), 11);
        a.endpoint().postRead(sink.buffer(), source.remoteBuffer(), 12);
        SendList list = sends(a.memory(24), 3);
        assertFalse(list.tryPost(), "Three operations, with at most two places");
        assertTrue(b.endpoint().tryPostReceives(b.memory(8), 0, 8, 0, 4, 0), "tryPostReceives()");
        a.succeeded(SEND, 10);
        a.succeeded(READ, 11);
        a.succeeded(READ, 12);
        Bytes.assertSame(source.segment(), sink.segment(), "The sink");
        b.succeeded(RECEIVE, 0);
        b.staysQuiet();
        assertTrue(list.tryPost(), "Three operations, with four places");
        for (int i = 0; i < 3; i++) {
            a.succeeded(SEND, i);
        }
    }

    @Test
    @Rule(
            id = "LIST-6",
            source = "SendList.tryPost",
            text = "A list is no longer than the send depth, and one that can never fit its dispatcher is refused.")
    void limits() {
        open();
        a.use(a.adapter().createCompletionDispatcher(4), DEFAULTS.withSendDepth(6));
        pair.connect();
        LocalMemoryRegion source = a.memory(48);
        SendList list = sends(source, 6);
        refused(Status.LIMIT_EXCEEDED, () -> list.send(source, 0, 8, 6, NONE), 6);
        assertEquals(6, list.size());
        refused(Status.LIMIT_EXCEEDED, list::tryPost, 6, 4);
        pair.sync();
    }

    @Test
    @Rule(
            id = "LIST-7",
            source = "SendList",
            text = "A bad range, flag or region is refused when it is added, and the list stays as it was.")
    void badArguments() {
        connect();
        LocalMemoryRegion memory = a.sink(64);
        LocalMemoryRegion foreign = a.otherZone().memory(8);
        LocalMemoryRegion readOnly = a.zone().register(fixture().segment(8).asReadOnly());
        LocalMemoryRegion closed = a.memory(8);
        closed.close();
        SendList list = a.endpoint().createSendList();
        refused(Status.INVALID_STATE, () -> list.gather(memory, 0, 8));
        list.send(memory, 0, 8, 1, NONE);
        refused(Status.OUT_OF_RANGE, () -> list.send(memory, 60, 8, 2, NONE), 60, 64);
        refused(Status.OUT_OF_RANGE, () -> list.send(memory, -1, 8, 2, NONE));
        refused(Status.OUT_OF_RANGE, () -> list.send(memory, 8, Long.MAX_VALUE, 2, NONE));
        refused(Status.OUT_OF_RANGE, () -> list.gather(memory, 60, 8), 60, 64);
        refused(Status.OUT_OF_RANGE, () -> list.write(memory, 0, 8, 1, -4, 2, NONE));
        refused(Status.INVALID_ARGUMENT, () -> list.send(memory, 0, 8, 2, UNLINK_FENCE), UNLINK_FENCE);
        refused(Status.INVALID_ARGUMENT, () -> list.write(memory, 0, 8, 1, 0, 2, SOLICITED), SOLICITED);
        refused(Status.INVALID_ARGUMENT, () -> list.read(memory, 0, 8, 1, 0, 2, UNLINK_SINK), UNLINK_SINK);
        refused(Status.UNSUITABLE_MEMORY, () -> list.read(readOnly, 0, 8, 1, 0, 2, NONE));
        refused(Status.WRONG_ZONE, () -> list.send(foreign, 0, 8, 2, NONE));
        refused(Status.WRONG_ZONE, () -> list.gather(foreign, 0, 8));
        refused(Status.CLOSED, () -> list.send(closed, 0, 8, 2, NONE));
        if (!has(Capability.IMMEDIATE_DATA)) {
            refused(Status.UNSUPPORTED, () -> list.writeWithImmediate(memory, 0, 8, 1, 0, 7, 2, NONE));
        }
        if (!has(Capability.REMOTE_UNLINK)) {
            refused(Status.UNSUPPORTED, () -> list.sendAndUnlink(memory, 0, 8, 1, 2, NONE));
            refused(Status.UNSUPPORTED, () -> a.endpoint().tryPostSendAndUnlink(memory, 0, 8, 1, 2, NONE));
        }
        assertEquals(1, list.size());
        b.endpoint().postReceive(b.memory(64).buffer(), 1);
        assertTrue(list.tryPost(), "tryPost()");
        a.succeeded(SEND, 1);
        assertEquals(8, b.succeeded(RECEIVE, 1).length());
        pair.sync();
    }

    @Test
    @Rule(
            id = "LIST-8",
            source = COMPLETION,
            text = "A list is refused before the connection and after the close, and flushed in order in between.")
    void states() {
        open();
        SendList list = sends(a.memory(16), 2);
        refused(Status.INVALID_STATE, list::tryPost);
        pair.connect();
        assertTrue(b.endpoint().tryPostReceives(b.memory(8), 0, 8, 0, 2, 0), "tryPostReceives()");
        assertTrue(list.tryPost(), "A post on the connection");
        a.succeeded(SEND, 0);
        a.succeeded(SEND, 1);
        a.endpoint().disconnect();
        a.terminal();
        assertTrue(list.tryPost(), "A post after the connection");
        a.completed(SEND, 0, Status.FLUSHED);
        a.completed(SEND, 1, Status.FLUSHED);
        a.endpoint().close();
        refused(Status.CLOSED, list::tryPost);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"only region", "later operation", "later slice", "arena"})
    @Rule(
            id = "LIST-9",
            source = PROTECTION,
            text = "A list that names memory which has since been closed is refused whole.")
    void closedMemory(String which) {
        connect();
        LocalMemoryRegion kept = a.memory(8);
        SendList list = a.endpoint().createSendList();
        LocalMemoryRegion doomed;
        try (Arena arena = Arena.ofShared()) {
            doomed = which.equals("arena") ? a.zone().register(arena.allocate(8)) : a.memory(8);
            list.send(which.startsWith("later") ? kept : doomed, 0, 8, 1, NONE);
            if (which.equals("later slice")) {
                list.gather(doomed, 0, 8);
            } else {
                list.send(doomed, 0, 8, 2, NONE);
            }
        }
        if (!which.equals("arena")) {
            doomed.close();
        }
        refused(Status.CLOSED, list::tryPost);
        pair.sync();
    }

    @Test
    @Rule(
            id = "LIST-10",
            source = "LocalMemoryRegion.modify",
            text = "A list goes on working after the rights of its region have changed.",
            needs = Capability.REGION_MODIFY)
    void modifiedRegion() {
        connect();
        LocalMemoryRegion source = a.filled(32, 1);
        LocalMemoryRegion sink = b.memory(32);
        SendList list =
                a.endpoint().createSendList().send(source, 0, 8, 1, NONE).gather(source, 8, 24);
        for (int round = 0; round < 2; round++) {
            source.modify(round == 0 ? REMOTE_READ : REMOTE_WRITE);
            assertCarries(list, source.segment(), sink);
        }
    }

    @Test
    @Rule(
            id = "LIST-11",
            source = PROTECTION,
            text = "A list follows its region from link to link. It is refused while that is unlinked or too short.",
            needs = Capability.LINKABLE_REGIONS)
    void relinkedRegion() {
        connect();
        LocalMemoryRegion region = a.zone().createUnlinkedRegion();
        LocalMemoryRegion sink = b.memory(32);
        MemorySegment first = linkTo(region, 32, 1);
        SendList list =
                a.endpoint().createSendList().send(region, 0, 8, 1, NONE).gather(region, 8, 24);
        assertCarries(list, first, sink);
        unlink(region);
        refused(Status.INVALID_STATE, list::tryPost);
        linkTo(region, 16, 2);
        refused(Status.OUT_OF_RANGE, list::tryPost);
        unlink(region);
        assertCarries(list, linkTo(region, 32, 3), sink);
    }

    @Test
    @Rule(
            id = "LIST-12",
            source = "SendList.gather",
            text = "A Send or Write in a list gathers slices of several regions, up to the gather limit.")
    void gather() {
        connect();
        int most = a.endpoint().options().gather();
        LocalMemoryRegion target = b.memory(10L * most, REMOTE_WRITE);
        LocalMemoryRegion inbox = b.memory(10L * most);
        RemoteBuffer remote = target.remoteBuffer();
        MemorySegment expected = fixture().segment(10L * most);
        var parts = new ArrayList<LocalMemoryRegion>();
        for (int i = 0; i < most; i++) {
            parts.add(a.filled(16, i));
            MemorySegment.copy(parts.get(i).segment(), 3, expected, 10L * i, 10);
        }
        SendList list = a.endpoint().createSendList();
        list.write(parts.getFirst(), 3, 10, remote.key(), remote.address(), 1, NONE);
        parts.subList(1, most).forEach(part -> list.gather(part, 3, 10));
        list.send(parts.getFirst(), 3, 10, 2, NONE);
        parts.subList(1, most).forEach(part -> list.gather(part, 3, 10));
        refused(Status.LIMIT_EXCEEDED, () -> list.gather(parts.getFirst(), 0, 1), most);
        assertEquals(2, list.size());
        b.endpoint().postReceive(inbox.buffer(), 1);
        assertTrue(list.tryPost(), "tryPost()");
        assertEquals(10L * most, a.succeeded(WRITE, 1).length());
        assertEquals(10L * most, b.succeeded(RECEIVE, 1).length());
        Bytes.assertSame(expected, target.segment(), "The target");
        Bytes.assertSame(expected, inbox.segment(), "The message");
    }

    @Test
    @Rule(
            id = "LIST-13",
            source = "SendList.gather",
            text = "A Read in a list scatters into as many slices as the adapter allows, and no more.")
    void scatter() {
        connect();
        int most = Math.clamp(
                fixture().limit(Limit.READ_GATHER), 1, a.endpoint().options().gather());
        LocalMemoryRegion source = b.filled(8 * most, 1, REMOTE_READ);
        LocalMemoryRegion sink = a.sink(16L * most);
        RemoteBuffer remote = source.remoteBuffer();
        SendList list = a.endpoint().createSendList().read(sink, 0, 8, remote.key(), remote.address(), 1, NONE);
        for (long i = 1; i < most; i++) {
            list.gather(sink, 16 * i, 8);
        }
        refused(Status.LIMIT_EXCEEDED, () -> list.gather(sink, 8, 1), most);
        assertTrue(list.tryPost(), "tryPost()");
        assertEquals(8L * most, a.succeeded(READ, 1).length());
        for (long i = 0; i < most; i++) {
            Bytes.assertSame(source.segment().asSlice(8 * i, 8), sink.segment().asSlice(16 * i, 8), "Slice " + i);
            Bytes.assertZero(sink.segment().asSlice(16 * i + 8, 8), "The gap after slice " + i);
        }
    }

    @Test
    @Rule(
            id = "LIST-14",
            source = "SendList.writeWithImmediate",
            text = "Each Write with immediate data in a list takes a receive, and brings its own value.",
            needs = Capability.IMMEDIATE_DATA)
    void immediateData() {
        connect();
        LocalMemoryRegion source = a.filled(16, 1);
        LocalMemoryRegion target = b.memory(16, REMOTE_WRITE);
        RemoteBuffer remote = target.remoteBuffer();
        b.endpoint().postReceive(EMPTY, 1);
        b.endpoint().postReceive(EMPTY, 2);
        SendList list = a.endpoint()
                .createSendList()
                .writeWithImmediate(source, 0, 8, remote.key(), remote.address(), -7, 3, UNSIGNALLED)
                .writeWithImmediate(source, 8, 8, remote.key(), remote.address() + 8, 9, 4, NONE);
        assertTrue(list.tryPost(), "tryPost()");
        assertEquals(-7, b.succeeded(RECEIVE, 1).immediate());
        assertEquals(9, b.succeeded(RECEIVE, 2).immediate());
        a.succeeded(WRITE, 4);
        Bytes.assertSame(source.segment(), target.segment(), "The target");
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"list", "single"})
    @Rule(
            id = "LIST-15",
            source = "SendList.sendAndUnlink, Endpoint.tryPostSendAndUnlink",
            text = "A Send that unlinks a key given by number comes after the Write before it, and kills the key.",
            needs = {Capability.REMOTE_UNLINK, Capability.NARROW_WINDOWS})
    void sendAndUnlink(String how) {
        connect();
        RemoteMemoryRegion window = window(b, Scope.NARROW);
        LocalMemoryRegion source = a.filled(16, 1);
        LocalMemoryRegion memory = b.memory(16);
        RemoteBuffer key = link(b, window, memory.slice(0, 8), REMOTE_WRITE);
        b.endpoint().postReceive(memory.slice(8, 8), 1);
        SendList list = a.endpoint().createSendList().write(source, 0, 8, key.key(), key.address(), 2, UNSIGNALLED);
        if (how.equals("list")) {
            assertTrue(list.sendAndUnlink(source, 8, 8, key.key(), 3, NONE).tryPost(), "tryPost()");
        } else {
            assertTrue(list.tryPost(), "tryPost()");
            refused(Status.OUT_OF_RANGE, () -> a.endpoint().tryPostSendAndUnlink(source, 9, 8, key.key(), 3, NONE));
            assertTrue(a.endpoint().tryPostSendAndUnlink(source, 8, 8, key.key(), 3, NONE), "The Send");
        }
        assertEquals(key.key(), b.succeeded(RECEIVE, 1).unlinkedKey());
        a.succeeded(SEND, 3);
        assertFalse(window.isLinked(), "isLinked()");
        a.endpoint().postWrite(source.slice(8, 8), key, 4);
        bothBreak(Status.INVALID_KEY);
        Bytes.assertSame(source.segment(), memory.segment(), "The Write and the message");
    }

    /** Makes a list of 8-byte Sends, whose cookies count from 0. */
    private SendList sends(LocalMemoryRegion source, int count) {
        SendList list = a.endpoint().createSendList();
        for (long i = 0; i < count; i++) {
            list.send(source, 8 * i, 8, i, NONE);
        }
        return list;
    }

    private void assertCarries(SendList list, MemorySegment expected, LocalMemoryRegion sink) {
        sink.segment().fill((byte) 0);
        b.endpoint().postReceive(sink.buffer(), 1);
        assertTrue(list.tryPost(), "tryPost()");
        a.succeeded(SEND, 1);
        b.succeeded(RECEIVE, 1);
        Bytes.assertSame(expected, sink.segment(), "The message");
    }

    private MemorySegment linkTo(LocalMemoryRegion region, int size, long seed) {
        MemorySegment memory = fixture().segment(size).copyFrom(MemorySegment.ofArray(Bytes.pattern(size, seed)));
        a.endpoint().postLink(region, memory, MemoryOptions.defaults(), -4, NONE);
        a.succeeded(LINK, -4);
        return memory;
    }

    private void unlink(LocalMemoryRegion region) {
        a.endpoint().postUnlink(region, -5, NONE);
        a.succeeded(UNLINK, -5);
    }
}
