package org.itapi.conformance.api;

import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.itapi.AddressHandle;
import org.itapi.DatagramEndpoint;
import org.itapi.EndpointOptions;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Side;

/** What the rules for datagrams, lookups and multicast share. An idle local link is taken to lose nothing. */
@SuppressWarnings("NullAway.Init") // Each rule starts with openDatagrams().
abstract class UdRules extends ApiRules {
    static final String DATAGRAM = "DatagramEndpoint";

    /** The endpoint of side {@code a}. */
    DatagramEndpoint from;
    /** The endpoint of side {@code b}. */
    DatagramEndpoint to;
    /** Side {@code a}'s handle for {@link #to}. */
    AddressHandle route;

    final void openDatagrams() {
        openDatagrams(DEFAULTS);
    }

    final void openDatagrams(EndpointOptions options) {
        open();
        from = datagrams(a, options);
        to = datagrams(b, options);
        route = a.zone().createAddressHandle(to.address());
    }

    final DatagramEndpoint datagrams(Side side, EndpointOptions options) {
        return side.zone().createDatagramEndpoint(target().address(), side.completions(), options);
    }

    /** Sends from {@link #from}, and waits for the send's completion. */
    final void send(LocalBuffer source, AddressHandle destination) {
        from.postSend(source, destination, -6);
        a.succeeded(SEND, -6);
    }

    /** Checks that a datagram from {@link #from} to a destination reaches {@link #to}. */
    final void passes(AddressHandle destination) {
        LocalMemoryRegion source = a.filled(24, 99);
        LocalMemoryRegion sink = b.memory(24);
        to.postReceive(sink.slice(0, 24), -7);
        send(source.slice(0, 24), destination);
        assertEquals(24, b.succeeded(RECEIVE, -7).length(), "The datagram's length");
        Bytes.assertSame(source.segment(), sink.segment(), "The datagram");
    }
}
