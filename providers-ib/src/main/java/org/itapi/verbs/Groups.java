package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.Destination;

/** A datagram pair's multicast groups. Each join has an identifier of its own, whose end leaves the group. */
final class Groups {
    private final VerbsZone zone;
    private final Native c;
    private final Qp qp;
    private final VerbsDestination.Source source;

    // Guarded by this object's monitor.
    private final Map<UdAddress, Integer> attached = new HashMap<>();
    private boolean closed;

    private final Map<CmId, Destination> joined = new ConcurrentHashMap<>();

    Groups(VerbsZone zone, Qp qp, VerbsDestination.Source source) {
        this.zone = zone;
        this.qp = qp;
        this.source = source;
        c = zone.device.c;
    }

    CompletableFuture<Destination> join(InetAddress local, InetSocketAddress group) {
        VerbsDevice device = zone.device;
        var result = new CompletableFuture<Destination>();
        CmId id = device.createId(C.RDMA_PS_UDP);
        var _ = result.whenComplete((_, failure) -> {
            if (failure != null) {
                leave(id, group);
            }
        });
        try (Arena arena = Arena.ofConfined()) {
            device.bind(id, new InetSocketAddress(local, 0));
            device.events.route(id, event -> {
                if (!result.isDone()) {
                    answered(event, id, group, result);
                } else if (event.type() != C.RDMA_CM_EVENT_DEVICE_REMOVAL) {
                    device.notice(event);
                }
            });
            id.call(
                    "join the group " + Sockets.text(group),
                    Call.RDMA_JOIN_MULTICAST,
                    Sockets.toNative(arena, group),
                    0);
        } catch (ItException e) {
            result.completeExceptionally(e);
        }
        return result;
    }

    private void answered(CmEvent event, CmId id, InetSocketAddress group, CompletableFuture<Destination> result) {
        try {
            if (event.type() != C.RDMA_CM_EVENT_MULTICAST_JOIN) {
                throw new ItException(
                        Status.UNREACHABLE,
                        "Cannot join the group %s: librdmacm reported %s. Check the link, and on InfiniBand the subnet manager."
                                .formatted(Sockets.text(group), event.describe(c)));
            }
            UdAddress peer = event.datagramPeer();
            var destination = new VerbsDestination(zone, peer, () -> {
                joined.remove(id);
                detach(peer);
                leave(id, group);
            });
            synchronized (this) {
                attach(peer);
                joined.put(id, destination);
            }
            destination.prepare(source);
            if (!result.complete(destination)) {
                destination.close();
            }
        } catch (ItException e) {
            result.completeExceptionally(e);
        }
    }

    private static void leave(CmId id, InetSocketAddress group) {
        try (id;
                Arena arena = Arena.ofConfined()) {
            // It frees librdmacm's record of the join, and fails if there was none.
            var _ = id.errno(Call.RDMA_LEAVE_MULTICAST, Sockets.toNative(arena, group));
        }
    }

    /** The device attaches a pair to a group once however often it is asked, so joins are counted here. */
    private synchronized void attach(UdAddress group) {
        checkOpen();
        if (!attached.containsKey(group)) {
            try (Arena arena = Arena.ofConfined()) {
                c.call(
                        "join the group " + group.gid(),
                        Call.IBV_ATTACH_MCAST,
                        qp.owned.address(),
                        gid(arena, group),
                        group.lid());
            }
        }
        attached.merge(group, 1, Integer::sum);
    }

    private synchronized void detach(UdAddress group) {
        if (attached.containsKey(group) && attached.merge(group, -1, Integer::sum) == 0) {
            attached.remove(group);
            detachFromDevice(group);
        }
    }

    private void detachFromDevice(UdAddress group) {
        try (Arena arena = Arena.ofConfined()) {
            c.tidy(Call.IBV_DETACH_MCAST, qp.owned.address(), gid(arena, group), group.lid());
        }
    }

    private static long gid(Arena arena, UdAddress group) {
        long gid = Mem.allocate(arena, Ibv.GID_BYTES);
        group.gid().put(gid);
        return gid;
    }

    private void checkOpen() {
        if (closed) {
            throw new ItException(Status.CLOSED, "The datagram endpoint is closed or has failed.");
        }
    }

    /** Leaves every group, since a pair that is in one cannot be destroyed. */
    void leaveAll() {
        synchronized (this) {
            closed = true;
            attached.keySet().forEach(this::detachFromDevice);
            attached.clear();
        }
        joined.values().forEach(Destination::close);
    }
}
