package org.itapi.conformance.api;

import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.itapi.AddressHandle;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.Counter;
import org.itapi.DatagramAddress;
import org.itapi.DatagramEndpoint;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Datagram endpoints and address handles. */
final class DatagramRules extends UdRules {
    @ParameterizedTest(name = "{0} bytes")
    @ValueSource(ints = {0, 1, 255, Integer.MAX_VALUE})
    @Rule(
            id = "UD-1",
            source = DATAGRAM,
            text = "A datagram of any size up to the limit arrives whole, with no header and nothing beyond it.",
            needs = Capability.DATAGRAMS)
    void sizes(int wanted) {
        openDatagrams();
        int size = Math.min(wanted, fixture().limit(Limit.DATAGRAM_SIZE));
        LocalMemoryRegion source = a.filled(size + 1, 1);
        LocalMemoryRegion sink = b.memory(size + 128L);
        to.postReceive(sink.slice(64, size), 1);
        from.postSend(source.slice(0, size), route, 2);
        assertEquals(size, a.succeeded(SEND, 2).length(), "The send's length");
        assertEquals(size, b.succeeded(RECEIVE, 1).length(), "The receive's length");
        Bytes.assertSame(source.segment().asSlice(0, size), sink.segment().asSlice(64, size), "The datagram");
        Bytes.assertZero(sink.segment().asSlice(0, 64), "The bytes before the receive");
        Bytes.assertZero(sink.segment().asSlice(64L + size), "The bytes after the receive");
    }

    @Test
    @Rule(
            id = "UD-2",
            source = "CompletionFields",
            text = "A completion names its datagram endpoint, and a receive's source is good for a reply.",
            needs = Capability.DATAGRAMS)
    void replyToSource() {
        openDatagrams();
        from.postReceive(EMPTY, 1);
        to.postReceive(EMPTY, 2);
        from.postSend(EMPTY, route, 3);
        Completion sent = a.succeeded(SEND, 3);
        Completion received = b.succeeded(RECEIVE, 2);
        assertTrue(sent.isDatagram() && received.isDatagram(), "Both completions are datagrams");
        assertEquals(from, sent.datagramEndpoint());
        assertEquals(to, received.datagramEndpoint());
        assertEquals(from.address(), received.source(), "The source");
        assertThrows(ItException.class, sent::source, "A send has no source");
        assertThrows(ItException.class, received::endpoint, "A datagram has no connected endpoint");

        to.postSend(EMPTY, b.zone().createAddressHandle(received.source()), 4);
        b.succeeded(SEND, 4);
        assertEquals(to.address(), a.succeeded(RECEIVE, 1).source(), "The reply's source");
    }

    @Test
    @Rule(
            id = "UD-3",
            source = "DatagramAddress",
            text = "Each endpoint has its own address, which works after a trip through bytes.",
            needs = Capability.DATAGRAMS)
    void addresses() {
        openDatagrams();
        assertEquals(a.zone(), from.zone());
        assertNotEquals(to.address(), datagrams(b, DEFAULTS).address());
        AddressHandle copy = a.zone()
                .createAddressHandle(DatagramAddress.fromBytes(to.address().toBytes()));
        assertEquals(to.address(), copy.address());
        passes(copy);
    }

    @Test
    @Rule(
            id = "UD-4",
            source = DATAGRAM,
            text = "Endpoints of a zone share an address handle, and a datagram goes only where it is addressed.",
            needs = Capability.DATAGRAMS)
    void manyEndpoints() {
        openDatagrams();
        Side bystander = b.sibling();
        datagrams(bystander, DEFAULTS).postReceive(EMPTY, 9);
        DatagramEndpoint second = datagrams(a, DEFAULTS);
        for (DatagramEndpoint sender : List.of(from, second, from)) {
            to.postReceive(EMPTY, 1);
            sender.postSend(EMPTY, route, 2);
            assertEquals(sender, a.succeeded(SEND, 2).datagramEndpoint());
            assertEquals(sender.address(), b.succeeded(RECEIVE, 1).source(), "The source");
        }
        bystander.staysQuiet();
    }

    @Test
    @Rule(
            id = "UD-5",
            source = DATAGRAM,
            text = "A datagram is gathered from several slices, and scattered over several.",
            needs = Capability.DATAGRAMS)
    void gatherAndScatter() {
        assumeTrue(fixture().limit(Limit.GATHER) >= 4, "The adapter's GATHER limit is under 4.");
        openDatagrams(DEFAULTS.withGather(2));
        LocalMemoryRegion source = a.filled(100, 1);
        LocalMemoryRegion sink = b.memory(200);
        to.postReceive(LocalBuffer.gather(sink.slice(150, 10), sink.slice(0, 100)), 1);
        send(LocalBuffer.gather(source.slice(60, 40), source.slice(0, 30)), route);
        assertEquals(70, b.succeeded(RECEIVE, 1).length());
        byte[] sent = Bytes.of(source.segment());
        byte[] expected = new byte[200];
        System.arraycopy(sent, 60, expected, 150, 10);
        System.arraycopy(sent, 70, expected, 0, 30);
        System.arraycopy(sent, 0, expected, 30, 30);
        Bytes.assertSame(expected, Bytes.of(sink.segment()), "The sink");
    }

    @Test
    @Rule(
            id = "UD-6",
            source = COMPLETION,
            text = "Sends and receives complete once each and in posting order, over several turns of their queues.",
            needs = Capability.DATAGRAMS)
    void order() {
        openDatagrams(DEFAULTS.withSendDepth(8).withReceiveDepth(8));
        LocalMemoryRegion source = a.memory(8);
        LocalMemoryRegion sink = b.memory(8);
        for (int first = 0; first < 40; first += 8) {
            for (int i = 0; i < 8; i++) {
                source.segment().set(ValueLayout.JAVA_BYTE, i, (byte) (first + i));
                assertTrue(to.tryPostReceive(sink, i, 1, first + i));
                assertTrue(from.tryPostSend(source, i, 1, route, first + i, PostFlags.NONE));
            }
            for (int i = 0; i < 8; i++) {
                a.succeeded(SEND, first + i);
                b.succeeded(RECEIVE, first + i);
            }
            byte[] arrived = Bytes.of(sink.segment());
            Arrays.sort(arrived); // A datagram may be overtaken.
            Bytes.assertSame(Bytes.of(source.segment()), arrived, "The datagrams");
        }
        assertEquals(40, from.statistics().operations(SEND), "The sends counted");
        assertEquals(40, to.statistics().bytes(RECEIVE), "The bytes counted");
        b.staysQuiet();
    }

    @Test
    @Rule(
            id = "UD-7",
            source = "PostFlags",
            text =
                    "Unsignalled datagrams arrive, complete silently and never wedge the queue; one with MORE leaves by itself.",
            needs = Capability.DATAGRAMS)
    void flags() {
        openDatagrams(DEFAULTS.withSendDepth(4));
        LocalMemoryRegion source = a.memory(1);
        for (int i = 0; i < 12; i++) {
            to.postReceive(EMPTY, i);
            eventually(() -> from.tryPostSend(source, 0, 0, route, 1, PostFlags.UNSIGNALLED), "the queue has room");
            b.succeeded(RECEIVE, i);
        }
        to.postReceive(EMPTY, 20);
        eventually(() -> from.tryPostSend(source, 0, 0, route, 2, PostFlags.MORE), "the queue has room");
        b.succeeded(RECEIVE, 20);
        a.succeeded(SEND, 2);
    }

    @Test
    @Rule(
            id = "UD-8",
            source = "CompletionDispatcher",
            text = "Receives go to their own dispatcher, where a solicited datagram wakes a solicited-only waiter.",
            needs = Capability.DATAGRAMS)
    void solicited() {
        open();
        CompletionDispatcher receives = b.adapter().createCompletionDispatcher(8);
        receives.setSolicitedOnly(true);
        from = datagrams(a, DEFAULTS);
        to = datagrams(b, DEFAULTS.withReceiveDepth(4).withReceiveDispatcher(receives));
        to.postReceive(EMPTY, 1);
        Future<Boolean> waiter = blocked(() -> receives.await(arrival()));
        from.postSend(EMPTY, a.zone().createAddressHandle(to.address()), 2, PostFlags.SOLICITED);
        assertTrue(join(waiter), "The waiter must wake");
        assertEquals("RECEIVE 1 SUCCESS", Side.describe(b.take(receives, "the receive")));
        b.staysQuiet();
    }

    @Test
    @Rule(
            id = "UD-9",
            source = DATAGRAM,
            text = "A datagram that is too long fails its receive alone, and places nothing outside it.",
            needs = Capability.DATAGRAMS)
    void tooLong() {
        openDatagrams();
        LocalMemoryRegion sink = b.memory(256);
        to.postReceive(sink.slice(0, 16), 1);
        send(a.filled(17, 1).slice(0, 17), route);
        assertEquals(0, b.completed(RECEIVE, 1, Status.MESSAGE_TOO_LONG).length());
        Bytes.assertZero(sink.segment().asSlice(16), "The bytes after the receive");
        passes(route);
    }

    @Test
    @Rule(
            id = "UD-10",
            source = DATAGRAM,
            text = "A datagram that finds no receive is dropped, and both endpoints go on.",
            needs = Capability.DATAGRAMS)
    void noReceive() {
        openDatagrams();
        send(a.filled(8, 1).slice(0, 8), route);
        // Hardware does not count the drop, so there the wait runs to its end.
        long deadline = System.nanoTime() + arrival().toNanos() / 10;
        do {
            b.staysQuiet();
        } while (to.statistics().count(Counter.DROPPED_DATAGRAMS) == 0 && System.nanoTime() - deadline < 0);
        passes(route);
    }

    @Test
    @Rule(
            id = "UD-11",
            source = DATAGRAM,
            text = "A datagram to an endpoint that has closed is lost without harm to the sender.",
            needs = Capability.DATAGRAMS)
    void closedDestination() {
        openDatagrams();
        DatagramEndpoint gone = datagrams(b, DEFAULTS);
        AddressHandle nowhere = a.zone().createAddressHandle(gone.address());
        gone.close();
        send(EMPTY, nowhere);
        send(EMPTY, nowhere);
        passes(route);
    }

    @Test
    @Rule(
            id = "UD-12",
            source = "Limit.DATAGRAM_SIZE",
            text = "A datagram beyond the limit is refused with both numbers, and changes nothing.",
            needs = Capability.DATAGRAMS)
    void beyondTheLimit() {
        openDatagrams();
        int limit = fixture().limit(Limit.DATAGRAM_SIZE);
        LocalMemoryRegion source = a.memory(limit + 1L);
        refused(Status.LIMIT_EXCEEDED, () -> from.postSend(source.slice(0, limit + 1L), route, 1), limit, limit + 1);
        refused(Status.LIMIT_EXCEEDED, () -> from.tryPostSend(source, 0, limit + 1L, route, 1, PostFlags.NONE));
        passes(route);
    }

    @Test
    @Rule(
            id = "UD-13",
            source = NO_LOST_EVENTS,
            text = "A full receive queue refuses a post, and keeps what it holds.",
            needs = Capability.DATAGRAMS)
    void fullQueue() {
        openDatagrams(DEFAULTS.withReceiveDepth(2));
        LocalMemoryRegion sink = b.memory(8);
        to.postReceive(EMPTY, 1);
        to.postReceive(EMPTY, 2);
        refused(Status.QUEUE_FULL, () -> to.postReceive(EMPTY, 3));
        assertFalse(to.tryPostReceive(sink, 0, 8, 4));
        for (int cookie = 1; cookie <= 2; cookie++) {
            send(EMPTY, route);
            b.succeeded(RECEIVE, cookie);
        }
        passes(route);
    }

    @Test
    @Rule(
            id = "UD-14",
            source = DATAGRAM,
            text = "A post with a bad range, flag, region or address handle is refused, and changes nothing.",
            needs = Capability.DATAGRAMS)
    void badPosts() {
        openDatagrams();
        LocalMemoryRegion memory = a.memory(8);
        Side other = a.otherZone();
        AddressHandle foreign = other.zone().createAddressHandle(to.address());
        AddressHandle closed = a.zone().createAddressHandle(to.address());
        closed.close();
        refused(Status.OUT_OF_RANGE, () -> from.tryPostSend(memory, 4, 5, route, 1, PostFlags.NONE));
        refused(Status.OUT_OF_RANGE, () -> from.tryPostReceive(memory, -1, 1, 1));
        refused(Status.INVALID_ARGUMENT, () -> from.postSend(EMPTY, route, 1, PostFlags.READ_FENCE));
        refused(Status.WRONG_ZONE, () -> from.postSend(EMPTY, foreign, 1));
        refused(Status.WRONG_ZONE, () -> from.postSend(other.memory(8).slice(0, 8), route, 1));
        refused(Status.CLOSED, () -> from.postSend(EMPTY, closed, 1));
        passes(route);
    }

    @Test
    @Rule(
            id = "UD-15",
            source = "ProtectionZone",
            text =
                    "Bytes that are no address of this provider, and a local address that is not the adapter's, are refused.",
            needs = Capability.DATAGRAMS)
    void badAddresses() {
        openDatagrams();
        byte[] good = to.address().toBytes();
        for (byte[] bytes : List.of(new byte[1], Arrays.copyOf(good, good.length - 1), Bytes.pattern(255, 1))) {
            refused(Status.INVALID_ARGUMENT, () -> a.zone().createAddressHandle(DatagramAddress.fromBytes(bytes)));
        }
        // Reserved for documentation, and only ever given to bind.
        InetAddress foreign = InetAddress.ofLiteral("203.0.113.254");
        refused(Status.ADDRESS_UNAVAILABLE, () -> a.zone().createDatagramEndpoint(foreign, a.completions()));
        passes(route);
    }

    @Test
    @Rule(
            id = "UD-16",
            source = CLOSE,
            text = "Closing flushes posted receives in order, refuses later posts, and leaves their memory alone.",
            needs = Capability.DATAGRAMS)
    void closeFlushes() {
        openDatagrams();
        LocalMemoryRegion sink = b.memory(8);
        to.postReceive(sink.slice(0, 8), 1);
        to.postReceive(sink.slice(0, 8), 2);
        to.close();
        to.close();
        send(a.filled(8, 1).slice(0, 8), route);
        b.completed(RECEIVE, 1, Status.FLUSHED);
        b.completed(RECEIVE, 2, Status.FLUSHED);
        refused(Status.CLOSED, () -> to.postReceive(EMPTY, 3));
        b.staysQuiet();
        Bytes.assertZero(sink.segment(), "The flushed receives");
    }

    @Test
    @Rule(
            id = "UD-17",
            source = CLOSE,
            text = "A datagram endpoint closes with its dispatcher or its zone, and an address handle with its zone.",
            needs = Capability.DATAGRAMS)
    void closesWithParents() {
        openDatagrams();
        b.completions().close();
        assertFalse(to.isOpen(), "The endpoint of a closed dispatcher is open");
        from.postReceive(EMPTY, 1);
        a.zone().close();
        assertFalse(from.isOpen() || route.isOpen(), "A child of a closed zone is open");
        a.completed(RECEIVE, 1, Status.FLUSHED);
    }

    @Test
    @Rule(
            id = "PROTECT-19",
            source = PROTECTION,
            text = "A datagram receive whose region has closed fails alone.",
            needs = {Capability.DATAGRAMS, Capability.DETECTS_CLOSED_MEMORY})
    void closedRegion() {
        openDatagrams();
        MemorySegment memory = fixture().segment(8);
        LocalMemoryRegion sink = b.zone().register(memory);
        to.postReceive(sink.slice(0, 8), 1);
        sink.close();
        send(a.filled(8, 1).slice(0, 8), route);
        b.completed(RECEIVE, 1, Status.LOCAL_ACCESS);
        Bytes.assertZero(memory, "The closed region");
        passes(route);
    }

    @Test
    @Rule(
            id = "CAP-6",
            source = CAPABILITIES,
            text = "An adapter without datagrams refuses each of their calls, and has no multicast.")
    void absent() {
        assumeFalse(has(Capability.DATAGRAMS), "The adapter has DATAGRAMS.");
        open();
        assertFalse(has(Capability.MULTICAST), "MULTICAST without DATAGRAMS");
        var service = new InetSocketAddress(target().address(), 7174);
        refused(Status.UNSUPPORTED, () -> datagrams(a, DEFAULTS), Capability.DATAGRAMS);
        refused(Status.UNSUPPORTED, () -> a.zone().createAddressHandle(DatagramAddress.fromBytes(new byte[8])));
        refused(
                Status.UNSUPPORTED,
                () -> a.adapter().listenForLookups(service, a.adapter().createServiceDispatcher(1)));
        refused(Status.UNSUPPORTED, () -> a.adapter().lookup(service, new byte[0], arrival()));
    }
}
