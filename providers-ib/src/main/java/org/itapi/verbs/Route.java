package org.itapi.verbs;

import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.itapi.PathInfo;

/** The way to a peer. */
record Route(
        int port,
        InetAddress source,
        InetAddress destination,
        int mtu,
        OptionalInt serviceLevel,
        OptionalInt trafficClass,
        OptionalInt partitionKey,
        Optional<String> sourceGid,
        Optional<String> destinationGid)
        implements PathInfo {

    /** Reads the route of an identifier that has been resolved, or that came with a request. */
    static Route of(CmId id, Card card) {
        int port = id.port();
        InetAddress source = id.local().getAddress();
        InetAddress destination = id.remote().getAddress();
        OptionalInt none = OptionalInt.empty();
        return id.read(address -> {
            long path = Mem.getLong(address + Rdma.CmId.PATH);
            if (card.isIwarp() || path == 0) {
                return new Route(port, source, destination, 0, none, none, none, Optional.empty(), Optional.empty());
            }
            return new Route(
                    port,
                    source,
                    destination,
                    Card.mtuBytes(Mem.getByte(path + Rdma.PathRecord.MTU)),
                    OptionalInt.of(Mem.getByte(path + Rdma.PathRecord.SL)),
                    OptionalInt.of(Mem.getByte(path + Rdma.PathRecord.TRAFFIC_CLASS)),
                    OptionalInt.of(Mem.network16(Mem.getShort(path + Rdma.PathRecord.PKEY))),
                    Optional.of(Gid.at(path + Rdma.PathRecord.SGID).toString()),
                    Optional.of(Gid.at(path + Rdma.PathRecord.DGID).toString()));
        });
    }

    /** Returns this route with what a queue pair was given in its {@code struct ibv_ah_attr}. */
    Route with(long ah, int pathMtu) {
        return new Route(
                port,
                source,
                destination,
                pathMtu,
                OptionalInt.of(Mem.getByte(ah + Ibv.AhAttr.SL)),
                OptionalInt.of(Mem.getByte(ah + Ibv.AhAttr.GRH + Ibv.GlobalRoute.TRAFFIC_CLASS)),
                partitionKey,
                sourceGid,
                destinationGid);
    }
}
