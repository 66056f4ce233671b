package org.itapi.conformance.api;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.EndpointState;
import org.itapi.EventDispatcher;
import org.itapi.LatencyDomain;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The three-way handshake, and alternate paths. */
final class HandshakeRules extends ApiRules {
    private static final ConnectOptions PLAIN = ConnectOptions.defaults();

    @Test
    @Rule(
            id = "CONNECT-20",
            source = "Endpoint.confirm",
            text = "A three-way connect reports the accept with its data, and is established only by the confirmation.",
            needs = Capability.THREE_WAY_HANDSHAKE)
    void threeWay() {
        open();
        byte[] data = Bytes.pattern(20, 1);
        pair.request(PLAIN.withThreeWay(true)).accept(b.endpoint(), data);
        assertPrivateData(data, a.event(Kind.ACCEPT_ARRIVED).privateData());
        b.staysQuiet();
        assertEquals(EndpointState.ACTIVE_PENDING2, a.endpoint().state());
        assertEquals(EndpointState.PASSIVE_PENDING, b.endpoint().state());
        a.endpoint().confirm();
        pair.established().sync();
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"ABORTED", "TIMED_OUT"})
    @Rule(
            id = "CONNECT-21",
            source = "Endpoint.confirm",
            text =
                    "A three-way connect that is refused, or never confirmed, ends on both sides with no ESTABLISHED event.",
            needs = Capability.THREE_WAY_HANDSHAKE)
    void threeWayUnconfirmed(Status outcome) {
        // On a slow machine a short deadline can pass before the accept arrives.
        Duration timeout = outcome == Status.ABORTED ? arrival() : SHORT;
        while (!acceptArrives(timeout)) {
            timeout = timeout.multipliedBy(3);
        }
        if (outcome == Status.ABORTED) {
            a.endpoint().disconnect();
        }
        assertEquals(outcome, a.event(Kind.FAILED).status());
        b.terminal();
    }

    @Test
    @Rule(
            id = "CONNECT-23",
            source = CONNECTIONS,
            text = "An accept that is never confirmed fails at the deadline of its latency domain.",
            needs = Capability.THREE_WAY_HANDSHAKE)
    void acceptDeadline() {
        open();
        b.adapter().peers().put(PeerMatch.any(), PeerAttributes.defaults().withLatencyDomain(LatencyDomain.NEAR));
        pair.request(PLAIN.withThreeWay(true).withTimeout(arrival().plusMinutes(1)))
                .accept(b.endpoint());
        b.connections().await(LatencyDomain.NEAR.connectTimeout());
        assertEquals(Status.TIMED_OUT, b.event(Kind.FAILED).status());
    }

    @Test
    @Rule(
            id = "CONNECT-30",
            source = "ConnectOptions.withAlternatePath",
            text =
                    "A connection with an alternate path stays on its first while that works. An adapter without migration refuses one.")
    void alternatePath() {
        open();
        ConnectOptions twoPaths = PLAIN.withAlternatePath(a.adapter().path(target().address()));
        assertEquals(target().address(), twoPaths.alternatePath().orElseThrow().destination());
        if (!has(Capability.PATH_MIGRATION)) {
            refused(Status.UNSUPPORTED, () -> a.endpoint().connect(b.address(), twoPaths), Capability.PATH_MIGRATION);
        }
        EventDispatcher<AsyncEvent> events = a.adapter().createAsyncDispatcher(4);
        pair.request(has(Capability.PATH_MIGRATION) ? twoPaths : PLAIN).accept(b.endpoint());
        pair.established().sync();
        a.staysQuiet(events);
    }

    /** Starts a three-way connect between new sides, and tells whether the accept beat its deadline. */
    private boolean acceptArrives(Duration timeout) {
        open();
        a.endpoint().connect(b.address(), PLAIN.withThreeWay(true).withTimeout(timeout));
        if (b.requests().await(timeout)) {
            b.take(b.requests(), "the request").accept(b.endpoint());
        }
        ConnectionEvent event = a.take(a.connections(), "the accept");
        if (event.status() == Status.TIMED_OUT) {
            return false;
        }
        assertEquals(Kind.ACCEPT_ARRIVED, event.kind(), Side.describe(event));
        return true;
    }
}
