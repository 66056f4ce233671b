package org.itapi.conformance.api;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.itapi.Capability;
import org.itapi.Counter;
import org.itapi.DatagramEndpoint;
import org.itapi.EventDispatcher;
import org.itapi.Limit;
import org.itapi.Listener;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.ServiceReply;
import org.itapi.ServiceRequest;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Service lookup: side {@code a} asks, and side {@code b} serves. */
@SuppressWarnings("NullAway.Init") // Each rule starts with serve().
final class LookupRules extends UdRules {
    private static final String LOOKUP = "InterfaceAdapter.lookup";
    private static final byte[] NONE = {};

    private EventDispatcher<ServiceRequest> requests;
    private Listener listener;

    @ParameterizedTest(name = "{0} bytes")
    @ValueSource(ints = {0, 5, Integer.MAX_VALUE})
    @Rule(
            id = "UD-20",
            source = LOOKUP,
            text = "A lookup carries private data each way, up to the limit, and names an endpoint that works.",
            needs = Capability.DATAGRAMS)
    void answered(int wanted) {
        serve(4);
        int size = Math.min(wanted, fixture().limit(Limit.LOOKUP_DATA));
        Future<ServiceReply> asking = background(() -> lookup(Bytes.pattern(size, 1)));
        ServiceRequest request = request();
        assertEquals(listener, request.listener());
        assertEquals(target().address(), request.remoteAddress().getAddress());
        assertPrivateData(Bytes.pattern(size, 1), request.privateData());
        request.reply(to, Bytes.pattern(size, 2));
        ServiceReply reply = join(asking);
        assertPrivateData(Bytes.pattern(size, 2), reply.privateData());
        assertEquals(to.address(), reply.address());
        passes(a.zone().createAddressHandle(reply.address()));
    }

    @Test
    @Rule(
            id = "UD-21",
            source = "ServiceRequest",
            text = "A rejected lookup fails with that cause, and a request is answered only once.",
            needs = Capability.DATAGRAMS)
    void rejected() {
        serve(4);
        Future<?> asking = failing(Status.REJECTED);
        ServiceRequest request = request();
        request.reject();
        join(asking);
        refused(Status.INVALID_STATE, () -> request.reply(to, NONE));
        refused(Status.INVALID_STATE, request::reject);
    }

    @Test
    @Rule(
            id = "UD-22",
            source = LOOKUP,
            text = "A lookup of an address where nothing listens fails with that cause.",
            needs = Capability.DATAGRAMS)
    void noListener() {
        serve(4);
        listener.close();
        refused(Status.NO_LISTENER, () -> lookup(NONE));
    }

    @Test
    @Rule(
            id = "UD-23",
            source = LOOKUP,
            text =
                    "An unanswered lookup times out, is one request however often it was sent, and a late answer harms nothing.",
            needs = Capability.DATAGRAMS)
    void unanswered() {
        serve(4);
        Duration timeout = fixture().scaled(Duration.ofSeconds(1));
        refused(Status.TIMED_OUT, () -> a.adapter().lookup(listener.address(), NONE, timeout));
        ServiceRequest late = request();
        b.staysQuiet(requests);
        late.reject();
        assertServes();
    }

    @Test
    @Rule(
            id = "UD-24",
            source = LOOKUP,
            text = "Lookups that overlap each get their own answer.",
            needs = Capability.DATAGRAMS)
    void overlapping() {
        serve(4);
        List<Future<ServiceReply>> asking = IntStream.range(0, 3)
                .mapToObj(i -> background(() -> lookup(new byte[] {(byte) i})))
                .toList();
        for (ServiceRequest request : List.of(request(), request(), request()).reversed()) {
            request.reply(to, new byte[] {(byte) (request.privateData()[0] + 10)});
        }
        for (int i = 0; i < 3; i++) {
            assertPrivateData(new byte[] {(byte) (i + 10)}, join(asking.get(i)).privateData());
        }
    }

    @Test
    @Rule(
            id = "UD-25",
            source = NO_LOST_EVENTS,
            text = "A lookup beyond the dispatcher's size is rejected and counted, and the one that waits is unharmed.",
            needs = Capability.DATAGRAMS)
    void fullDispatcher() {
        serve(1);
        Future<ServiceReply> first = background(() -> lookup(NONE));
        ServiceRequest waiting = request();
        refused(Status.REJECTED, () -> lookup(NONE));
        assertEquals(1, b.adapter().statistics().count(Counter.REFUSED_REQUESTS), "The refusals counted");
        waiting.reply(to, NONE);
        assertEquals(to.address(), join(first).address());
    }

    @Test
    @Rule(
            id = "UD-26",
            source = "PeerTable",
            text = "A denied address's lookup is rejected unseen and counted, and is served once the entry goes.",
            needs = Capability.DATAGRAMS)
    void denied() {
        serve(4);
        PeerMatch asker = PeerMatch.address(target().address());
        b.adapter().peers().put(asker, PeerAttributes.defaults().withAdmission(PeerAttributes.Admission.DENY));
        refused(Status.REJECTED, () -> lookup(NONE));
        b.staysQuiet(requests);
        assertEquals(1, b.adapter().statistics().count(Counter.DENIED_PEERS), "The denials counted");
        b.adapter().peers().remove(asker);
        assertServes();
    }

    @Test
    @Rule(
            id = "UD-27",
            source = "Limit.LOOKUP_DATA",
            text = "Too much private data, or a closed endpoint, is refused, and the request can still be answered.",
            needs = Capability.DATAGRAMS)
    void badArguments() {
        serve(4);
        int limit = fixture().limit(Limit.LOOKUP_DATA);
        refused(Status.LIMIT_EXCEEDED, () -> lookup(new byte[limit + 1]), limit, limit + 1);
        refused(Status.INVALID_ARGUMENT, () -> a.adapter().lookup(listener.address(), NONE, Duration.ZERO));
        Future<ServiceReply> asking = background(() -> lookup(NONE));
        ServiceRequest request = request();
        DatagramEndpoint closed = datagrams(b, DEFAULTS);
        closed.close();
        refused(Status.LIMIT_EXCEEDED, () -> request.reply(to, new byte[limit + 1]), limit, limit + 1);
        refused(Status.CLOSED, () -> request.reply(closed, NONE));
        request.reply(to, NONE);
        assertEquals(to.address(), join(asking).address());
    }

    @Test
    @Rule(
            id = "UD-28",
            source = "Listener",
            text = "A service's address is taken while it listens; closing rejects what is unanswered, and frees it.",
            needs = Capability.DATAGRAMS)
    void listenerCloses() {
        serve(4);
        refused(Status.ADDRESS_IN_USE, () -> b.adapter().listenForLookups(listener.address(), requests));
        Future<?> asking = failing(Status.REJECTED);
        ServiceRequest request = request();
        listener.close();
        join(asking);
        refused(Status.CLOSED, () -> request.reply(to, NONE));
        listener = b.adapter().listenForLookups(listener.address(), requests);
        assertServes();
    }

    @Test
    @Rule(
            id = "UD-29",
            source = CLOSE,
            text = "Closing the adapter ends a lookup that waits.",
            needs = Capability.DATAGRAMS)
    void adapterCloses() {
        serve(4);
        Future<?> asking = failing(Status.CLOSED);
        request();
        a.adapter().close();
        join(asking);
    }

    private void serve(int size) {
        openDatagrams();
        requests = b.adapter().createServiceDispatcher(size);
        listener = b.adapter().listenForLookups(fixture().anyPort(), requests);
    }

    private ServiceReply lookup(byte[] privateData) {
        return a.adapter().lookup(listener.address(), privateData, arrival());
    }

    private Future<?> failing(Status status) {
        return background(() -> refused(status, () -> lookup(NONE)));
    }

    private ServiceRequest request() {
        return b.take(requests, "a service request");
    }

    private void assertServes() {
        Future<ServiceReply> asking = background(() -> lookup(NONE));
        request().reply(to, NONE);
        assertEquals(to.address(), join(asking).address());
    }
}
