package org.itapi.verbs;

import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.Port;
import org.itapi.Transport;

/** An adapter as it was when queried. */
record Description(
        String name,
        Transport transport,
        boolean isAvailable,
        List<String> problems,
        List<Port> ports,
        Set<Capability> capabilities,
        Map<Limit, Long> limits,
        OptionalInt numaNode)
        implements AdapterInfo {
    record PortDescription(
            int number,
            String name,
            boolean isUp,
            List<InetAddress> addresses,
            int mtu,
            List<String> gids,
            List<Integer> partitionKeys,
            long bitsPerSecond,
            int lanes)
            implements Port {}

    static Description unavailable(String name, String problem) {
        return new Description(
                name, Transport.OTHER, false, List.of(problem), List.of(), Set.of(), Map.of(), OptionalInt.empty());
    }
}
