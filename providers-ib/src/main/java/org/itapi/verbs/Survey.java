package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.itapi.ItException;
import org.itapi.Port;

/** Finds out what a device's ports are like now, which addresses are on RDMA devices, and what is set up wrongly. */
final class Survey {
    // Enough for the examples and a few hundred endpoints' buffers; distributions default to 8 MiB or less.
    private static final long COMFORTABLE_LOCK_LIMIT = 256L << 20;

    /** One of the host's addresses, and the device and port that librdmacm puts it on. */
    record Binding(InetAddress address, String networkInterface, String device, int port) {}

    private Survey() {}

    static Description describe(Card card, Owned channel) {
        List<Binding> bindings = bindings(card.c, channel);
        var problems = new ArrayList<String>();
        var ports = new ArrayList<Port>();
        try {
            card.context.hold();
            try {
                List<GidTable.Entry> gids = card.isIwarp() ? List.of() : GidTable.read(card);
                for (int number = 1; number <= card.portCount; number++) {
                    ports.add(port(card, number, bindings, gids, problems));
                }
            } finally {
                card.context.release();
            }
        } catch (ItException e) {
            problems.add(e.failure().message());
        }
        OptionalLong limit = card.c.lockLimit();
        if (limit.isPresent() && limit.getAsLong() < COMFORTABLE_LOCK_LIMIT) {
            problems.add(("This process may lock only %d bytes of memory, and every region counts against that."
                            + " Raise the limit ('ulimit -l'; LimitMEMLOCK under systemd; --ulimit memlock=-1 in a container).")
                    .formatted(limit.getAsLong()));
        }
        return new Description(
                VerbsProvider.PREFIX + card.name,
                card.transport,
                true,
                List.copyOf(problems),
                List.copyOf(ports),
                card.capabilities,
                card.limits,
                card.sysfs.numaNode());
    }

    private static Port port(
            Card card, int number, List<Binding> all, List<GidTable.Entry> table, List<String> problems) {
        String name = card.name + "/" + number;
        var addresses = new ArrayList<InetAddress>();
        for (Binding binding : all) {
            if (binding.device().equals(card.name) && binding.port() == number) {
                name = addresses.isEmpty() ? binding.networkInterface() : name;
                addresses.add(binding.address());
            }
        }
        var gids = new LinkedHashSet<String>();
        for (GidTable.Entry entry : table) {
            if (entry.port() == number) {
                gids.add(entry.gid().toString());
            }
        }
        try (Arena arena = Arena.ofConfined()) {
            long attr = card.queryPort(arena, number);
            int state = Mem.getInt(attr + Ibv.PortAttr.STATE);
            if (state == C.IBV_PORT_INIT) {
                problems.add("Port %d of %s has a link but no subnet manager has set it up. Start one, such as opensm."
                        .formatted(number, card.name));
            } else if (state != C.IBV_PORT_ACTIVE) {
                problems.add(
                        "Port %d of %s is down. Check its cable, and bring its network interface up ('rdma link' names it)."
                                .formatted(number, card.name));
            } else if (addresses.stream().allMatch(InetAddress::isLinkLocalAddress)) {
                problems.add(
                        "Port %d of %s has no IP address%s, which connections need. Give its network interface one (IPoIB on InfiniBand). %s"
                                .formatted(
                                        number,
                                        card.name,
                                        addresses.isEmpty() ? "" : " beyond its own link",
                                        list(all)));
            }
            Sysfs.Rate rate = state == C.IBV_PORT_DOWN ? Sysfs.Rate.NONE : card.sysfs.rate(number);
            return new Description.PortDescription(
                    number,
                    name,
                    state == C.IBV_PORT_ACTIVE,
                    List.copyOf(addresses),
                    Card.mtuBytes(Mem.getInt(attr + Ibv.PortAttr.ACTIVE_MTU)),
                    List.copyOf(gids),
                    partitionKeys(card, number, Mem.getShort(attr + Ibv.PortAttr.PKEY_COUNT), arena),
                    rate.bitsPerSecond(),
                    rate.lanes());
        }
    }

    private static List<Integer> partitionKeys(Card card, int port, int count, Arena arena) {
        var keys = new ArrayList<Integer>();
        long out = Mem.allocate(arena, Short.BYTES);
        for (int index = 0; index < count; index++) {
            if (card.c.errno(Call.IBV_QUERY_PKEY, card.context.address(), port, index, out) == 0) {
                int key = Mem.network16(Mem.getShort(out));
                // The top bit is the kind of membership; an entry with nothing else is unused.
                if ((key & 0x7fff) != 0) {
                    keys.add(key);
                }
            }
        }
        return List.copyOf(keys);
    }

    /** Binds each of the host's addresses for a moment: the one way to ask that works on every kind of link. */
    static List<Binding> bindings(Native c, Owned channel) {
        var found = new ArrayList<Binding>();
        try {
            for (NetworkInterface network : Collections.list(NetworkInterface.getNetworkInterfaces())) {
                for (InetAddress address : Collections.list(network.getInetAddresses())) {
                    try (CmId id = CmId.create(c, channel, C.RDMA_PS_TCP)) {
                        if (id.bind(new InetSocketAddress(address, 0)) == 0
                                && !id.device().isEmpty()) {
                            found.add(new Binding(id.local().getAddress(), network.getName(), id.device(), id.port()));
                        }
                    }
                }
            }
        } catch (SocketException | ItException e) {
            Native.LOG.log(System.Logger.Level.DEBUG, "Cannot list this host's addresses", e);
        }
        // The first is what a program should get if it does not care.
        found.sort(Comparator.comparingInt(binding -> (binding.address().isLinkLocalAddress() ? 2 : 0)
                + (binding.address() instanceof Inet6Address ? 1 : 0)));
        return found;
    }

    static String list(List<Binding> bindings) {
        return bindings.isEmpty()
                ? "No address of this host is on an RDMA device."
                : bindings.stream()
                        .map(binding -> binding.address().getHostAddress() + " (" + VerbsProvider.PREFIX
                                + binding.device() + ")")
                        .collect(Collectors.joining(", ", "These addresses are on RDMA devices: ", "."));
    }

    /** Says why libibverbs lists no device, given the folder in which the kernel lists its own. */
    static String whyNoDevice(Path kernelDevices) {
        String[] devices = kernelDevices.toFile().list();
        if (devices == null || devices.length == 0) {
            return "This host has no RDMA device. Load the card's driver, or make one in software:"
                    + " 'rdma link add rxe0 type rxe netdev eth0'. The iwarp adapter needs none.";
        }
        Arrays.sort(devices);
        return "The kernel has the RDMA devices " + String.join(", ", devices) + ", but libibverbs can use none."
                + " Install their drivers (ibverbs-providers), load ib_uverbs, and in a container pass /dev/infiniband in.";
    }
}
