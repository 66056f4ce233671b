package org.itapi.conformance.api;

import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import org.itapi.AddressHandle;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.DatagramEndpoint;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;

/** Multicast groups. Their datagrams leave through the interface of the target's address. */
final class MulticastRules extends UdRules {
    private static final String JOIN = "DatagramEndpoint.join";

    @Test
    @Rule(
            id = "UD-30",
            source = JOIN,
            text = "A datagram to a group reaches each member once, names its sender, and reaches nobody else.",
            needs = {Capability.DATAGRAMS, Capability.MULTICAST})
    void reachesMembers() {
        openDatagrams();
        InetSocketAddress group = group();
        Side member = fixture().side();
        Side outsider = b.sibling();
        DatagramEndpoint second = datagrams(member, DEFAULTS);
        DatagramEndpoint elsewhere = datagrams(outsider, DEFAULTS);
        to.join(group, arrival());
        second.join(group, arrival());
        elsewhere.join(new InetSocketAddress(group().getAddress(), group.getPort()), arrival());
        second.postReceive(member.memory(64).slice(0, 64), 1);
        second.postReceive(EMPTY, 2);
        elsewhere.postReceive(EMPTY, 3);

        passes(from.join(group, arrival()));
        Completion received = member.succeeded(RECEIVE, 1);
        assertEquals(24, received.length());
        assertEquals(from.address(), received.source(), "The source");
        member.staysQuiet();
        outsider.staysQuiet();
    }

    @Test
    @Rule(
            id = "UD-31",
            source = JOIN,
            text =
                    "Closing the handle leaves the group; the endpoint still takes its own datagrams, and can join again.",
            needs = {Capability.DATAGRAMS, Capability.MULTICAST})
    void leave() {
        openDatagrams();
        InetSocketAddress group = group();
        AddressHandle everyone = from.join(group, arrival());
        AddressHandle membership = to.join(group, arrival());
        passes(everyone);
        membership.close();
        to.postReceive(EMPTY, 1);
        send(EMPTY, everyone);
        b.staysQuiet();
        send(EMPTY, route);
        b.succeeded(RECEIVE, 1);
        to.join(group, arrival());
        passes(everyone);
    }

    @Test
    @Rule(
            id = "UD-32",
            source = JOIN,
            text = "An endpoint may be in several groups, whose handles close with it.",
            needs = {Capability.DATAGRAMS, Capability.MULTICAST})
    void severalGroups() {
        openDatagrams();
        List<InetSocketAddress> groups = List.of(group(), group());
        List<AddressHandle> memberships =
                groups.stream().map(group -> to.join(group, arrival())).toList();
        groups.forEach(group -> passes(from.join(group, arrival())));
        to.close();
        assertTrue(memberships.stream().noneMatch(AddressHandle::isOpen), "A handle outlived its endpoint");
        refused(Status.CLOSED, () -> to.join(groups.getFirst(), arrival()));
    }

    @Test
    @Rule(
            id = "UD-33",
            source = JOIN,
            text = "A join of an address that is not a multicast one is refused.",
            needs = {Capability.DATAGRAMS, Capability.MULTICAST})
    void notAGroup() {
        openDatagrams();
        refused(Status.INVALID_ARGUMENT, () -> to.join(new InetSocketAddress(target().address(), 7174), arrival()));
        passes(route);
    }

    /** Draws a group of local scope, so that cases and runs that overlap do not hear each other. */
    private InetSocketAddress group() {
        boolean v6 = target().address() instanceof Inet6Address;
        assumeFalse(v6 && target().address().isLoopbackAddress(), "Linux routes no IPv6 multicast on loopback.");
        var random = ThreadLocalRandom.current();
        String form = v6 ? "ff15::%x:%x" : "239.255.%d.%d";
        String address = String.format(Locale.ROOT, form, random.nextInt(1, 250), random.nextInt(1, 250));
        return new InetSocketAddress(InetAddress.ofLiteral(address), random.nextInt(20_000, 30_000));
    }
}
