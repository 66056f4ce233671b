package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.Destination;

/**
 * A destination for a zone's datagram endpoints. A verbs address handle also fixes where a datagram leaves from and its
 * class, so this keeps one for each such {@link Source} that has been used with it.
 */
final class VerbsDestination implements Destination {
    private static final int HOP_LIMIT = 64;

    /** The sending side's part of an address handle. */
    record Source(int port, int gidIndex, int serviceLevel, int trafficClass) {}

    final UdAddress peer;

    private final VerbsZone zone;
    private final Runnable afterClose;
    private final Map<Source, Owned> handles = new ConcurrentHashMap<>();
    private boolean closed;

    VerbsDestination(VerbsZone zone, UdAddress peer, Runnable afterClose) {
        this.zone = zone;
        this.peer = peer;
        this.afterClose = afterClose;
    }

    /** Makes a source's handle ahead of its first send, since on RoCE that waits for the neighbour's address. */
    void prepare(Source source) {
        try {
            var _ = handle(source);
        } catch (ItException e) {
            // That endpoint may never send here. If it does, its send fails with the cause.
            Native.LOG.log(System.Logger.Level.DEBUG, e.getMessage());
        }
    }

    Owned handle(Source source) {
        Owned handle = handles.get(source);
        return handle != null ? handle : create(source);
    }

    private synchronized Owned create(Source source) {
        if (closed) {
            throw new ItException(Status.CLOSED, "The address handle is closed.");
        }
        Native c = zone.device.c;
        try (Arena arena = Arena.ofConfined()) {
            long attr = Mem.allocate(arena, Ibv.AhAttr.SIZE);
            long route = attr + Ibv.AhAttr.GRH;
            peer.gid().put(route + Ibv.GlobalRoute.DGID);
            Mem.putByte(route + Ibv.GlobalRoute.SGID_INDEX, source.gidIndex());
            Mem.putByte(route + Ibv.GlobalRoute.HOP_LIMIT, HOP_LIMIT);
            Mem.putByte(route + Ibv.GlobalRoute.TRAFFIC_CLASS, source.trafficClass());
            Mem.putShort(attr + Ibv.AhAttr.DLID, peer.lid());
            Mem.putByte(attr + Ibv.AhAttr.SL, source.serviceLevel());
            Mem.putByte(attr + Ibv.AhAttr.IS_GLOBAL, peer.gid().isZero() ? 0 : 1);
            Mem.putByte(attr + Ibv.AhAttr.PORT, source.port());
            String purpose = "make an address handle for " + peer.gid();
            return handles.computeIfAbsent(
                    source,
                    _ -> c.own(
                            () -> c.call(purpose, Call.IBV_CREATE_AH, zone.pd.address(), attr),
                            Call.IBV_DESTROY_AH,
                            zone.pd));
        }
    }

    @Override
    public DatagramAddress address() {
        return peer.toAddress();
    }

    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        handles.values().forEach(Owned::close);
        afterClose.run();
    }
}
