package org.itapi.kit;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.Port;
import org.itapi.Transport;

/** The description of a software adapter, which starts from what the kit provides. Immutable. */
public final class SoftInfo implements AdapterInfo {
    /** The most bytes in one operation, unless a transport sets less. */
    public static final long MESSAGE_SIZE = 1L << 31;

    private record SoftPort(int number, String name, boolean isUp, List<InetAddress> addresses) implements Port {}

    private final String name;
    private final Transport transport;
    private final Set<Capability> capabilities;
    private final Map<Limit, Long> limits;
    private final List<Port> ports;
    private final List<String> problems;

    private SoftInfo(
            String name,
            Transport transport,
            Set<Capability> capabilities,
            Map<Limit, Long> limits,
            List<Port> ports,
            List<String> problems) {
        this.name = name;
        this.transport = transport;
        this.capabilities = Collections.unmodifiableSet(capabilities);
        this.limits = Collections.unmodifiableMap(limits);
        this.ports = ports;
        this.problems = problems;
    }

    /** Describes an adapter with one port, and the capabilities and limits that need nothing of its transport. */
    public static SoftInfo of(String name, Transport transport, List<InetAddress> addresses) {
        var limits = new EnumMap<Limit, Long>(Limit.class);
        limits.put(Limit.MESSAGE_SIZE, MESSAGE_SIZE);
        limits.put(Limit.REGION_SIZE, 1L << 46);
        limits.put(Limit.REGIONS, KeyTable.MOST_KEYS / 2L);
        limits.put(Limit.WINDOWS, KeyTable.MOST_KEYS / 2L);
        limits.put(Limit.ENDPOINTS, 1L << 16);
        limits.put(Limit.QUEUE_DEPTH, 1L << 16);
        limits.put(Limit.SHARED_QUEUE_DEPTH, 1L << 18);
        limits.put(Limit.DISPATCHER_SIZE, 1L << 20);
        limits.put(Limit.GATHER, 32L);
        limits.put(Limit.READ_GATHER, 32L);
        limits.put(Limit.INBOUND_READ_DEPTH, 128L);
        limits.put(Limit.OUTBOUND_READ_DEPTH, 128L);
        limits.put(Limit.CONNECT_DATA, 256L);
        limits.put(Limit.ACCEPT_DATA, 256L);
        limits.put(Limit.REJECT_DATA, 256L);
        var capabilities = EnumSet.of(
                Capability.NARROW_WINDOWS,
                Capability.WIDE_WINDOWS,
                Capability.LINKABLE_REGIONS,
                Capability.ZERO_BASED_REGIONS,
                Capability.ZERO_BASED_WINDOWS,
                Capability.REGION_MODIFY,
                Capability.SHARED_RECEIVE_QUEUES,
                Capability.SHARED_QUEUE_RESIZE,
                Capability.PEER_OPERATIONS,
                Capability.RECEIVER_WAIT,
                Capability.DETECTS_CLOSED_MEMORY,
                Capability.RANDOM_KEYS);
        return new SoftInfo(
                name,
                transport,
                capabilities,
                limits,
                List.of(new SoftPort(1, name, true, List.copyOf(addresses))),
                List.of());
    }

    /** Describes an adapter that cannot work here, with the reason and the remedy. */
    public static SoftInfo unavailable(String name, Transport transport, String problem) {
        return new SoftInfo(name, transport, Set.of(), Map.of(), List.of(), List.of(problem));
    }

    /** Returns the addresses of this host's network interfaces that are up; the loopback address if they cannot be listed. */
    public static List<InetAddress> hostAddresses() {
        try {
            var addresses = new ArrayList<InetAddress>();
            for (NetworkInterface each : NetworkInterface.networkInterfaces().toList()) {
                if (each.isUp()) {
                    each.inetAddresses().forEach(addresses::add);
                }
            }
            return addresses;
        } catch (SocketException e) {
            return List.of(InetAddress.getLoopbackAddress());
        }
    }

    /** Adds capabilities. */
    public SoftInfo with(Capability... more) {
        var all = EnumSet.noneOf(Capability.class);
        all.addAll(capabilities);
        all.addAll(List.of(more));
        return new SoftInfo(name, transport, all, limits, ports, problems);
    }

    /** Sets a limit. */
    public SoftInfo with(Limit limit, long value) {
        var all = new TreeMap<>(limits);
        all.put(limit, value);
        return new SoftInfo(name, transport, capabilities, all, ports, problems);
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Transport transport() {
        return transport;
    }

    @Override
    public boolean isAvailable() {
        return problems.isEmpty();
    }

    @Override
    public List<String> problems() {
        return problems;
    }

    @Override
    public List<Port> ports() {
        return ports;
    }

    @Override
    public Set<Capability> capabilities() {
        return capabilities;
    }

    @Override
    public Map<Limit, Long> limits() {
        return limits;
    }

    @Override
    public String toString() {
        return "AdapterInfo[" + name + ", " + transport + (isAvailable() ? "" : ", unavailable")
                + (problems.isEmpty() ? "" : ", " + problems) + "]";
    }
}
