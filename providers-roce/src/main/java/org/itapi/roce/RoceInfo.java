package org.itapi.roce;

import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.Port;
import org.itapi.Transport;
import org.itapi.kit.SoftInfo;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Partition;

/** The adapter's description: a software adapter's, with a port that has GIDs and a partition key. */
record RoceInfo(Set<Capability> capabilities, Map<Limit, Long> limits, List<Port> ports) implements AdapterInfo {
    /** The path MTU of a 1500-byte link. Longer datagrams are received, but not sent. */
    private static final int DATAGRAM_SIZE = 1024;

    private record HostPort(int number, String name, boolean isUp, List<InetAddress> addresses) implements Port {
        @Override
        public List<String> gids() {
            return addresses.stream().map(address -> Gid.of(address).toString()).toList();
        }

        @Override
        public List<Integer> partitionKeys() {
            return List.of(Partition.DEFAULT);
        }
    }

    static RoceInfo now() {
        List<InetAddress> addresses = List.copyOf(SoftInfo.hostAddresses());
        SoftInfo soft = SoftInfo.of(RoceProvider.NAME, Transport.INFINIBAND, addresses)
                .with(
                        Capability.ATOMICS,
                        Capability.IMMEDIATE_DATA,
                        Capability.REMOTE_UNLINK,
                        Capability.THREE_WAY_HANDSHAKE,
                        Capability.CAPTURE,
                        Capability.FABRIC_OPTIONS,
                        Capability.DATAGRAMS,
                        Capability.MULTICAST,
                        Capability.FLUSH,
                        Capability.ATOMIC_WRITE,
                        Capability.VERIFY,
                        Capability.PEER_ACCESS_KEYS,
                        Capability.BREAK_CAUSES,
                        Capability.PATH_MIGRATION)
                .with(Limit.CONNECT_DATA, Mad.REQUEST_DATA - IpHeader.LENGTH)
                .with(Limit.ACCEPT_DATA, Mad.REPLY_DATA)
                .with(Limit.REJECT_DATA, Mad.REJECTION_DATA)
                .with(Limit.DATAGRAM_SIZE, DATAGRAM_SIZE)
                .with(Limit.LOOKUP_DATA, Mad.LOOKUP_ANSWER_DATA);
        return new RoceInfo(
                soft.capabilities(), soft.limits(), List.of(new HostPort(1, RoceProvider.NAME, true, addresses)));
    }

    @Override
    public String name() {
        return RoceProvider.NAME;
    }

    @Override
    public Transport transport() {
        return Transport.INFINIBAND;
    }

    @Override
    public boolean isAvailable() {
        return true;
    }
}
