package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.itapi.DatagramAddress;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.Status;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * An unreliable-datagram queue pair.
 *
 * <p>Each receive gets two more gather entries. The first takes the 40-byte header, which the application never sees.
 * The last takes what overruns the application's buffer, because a device that runs out of room drops the datagram in
 * silence or stops the whole pair.
 */
final class DatagramQueues extends Queues implements DatagramPair {
    private static final int HIDDEN_SLICES = 2;
    private static final int LARGEST_MTU = 4096;

    final VerbsDestination.Source source;

    private final DatagramOwner datagramOwner;
    private final Attachment attachment;
    private final DatagramAddress address;
    private final Senders senders;
    private final Groups groups;
    private final long[] sinkLengths;
    private final long headers;
    private final long overrun;
    private final int hiddenKey;

    /** What ties the pair to a local address: made before the pair, and freed after it. */
    private record Attachment(
            CmId id, Owned hidden, long hiddenAddress, GidTable.Entry gid, int lid, boolean ethernet) {}

    private DatagramQueues(VerbsZone zone, DatagramOwner owner, Attachment attachment) {
        super(zone, owner, C.IBV_QPT_UD, HIDDEN_SLICES, null);
        datagramOwner = owner;
        this.attachment = attachment;
        EndpointOptions options = owner.options();
        GidTable.Entry gid = attachment.gid();
        source = new VerbsDestination.Source(
                gid.port(),
                gid.index(),
                options.serviceLevel().orElse(0),
                options.trafficClass().orElse(0));
        address = new UdAddress(gid.gid(), attachment.lid(), qp.number, C.RDMA_UDP_QKEY).toAddress();
        senders = new Senders(attachment.ethernet(), gid.gid());
        groups = new Groups(zone, qp, source);
        sinkLengths = new long[options.receiveDepth()];
        overrun = attachment.hiddenAddress();
        headers = overrun + LARGEST_MTU;
        hiddenKey = Mem.getInt(attachment.hidden().address() + Ibv.Mr.LKEY);
    }

    static DatagramQueues create(VerbsZone zone, InetAddress local, DatagramOwner owner) {
        int most = zone.device.card.limit(Limit.GATHER) - HIDDEN_SLICES;
        if (owner.options().gather() > most) {
            throw new ItException(
                    Status.LIMIT_EXCEEDED,
                    "A datagram buffer on %s may have %d slices, not %d. Ask for fewer."
                            .formatted(
                                    zone.device.card.name, most, owner.options().gather()));
        }
        Attachment attachment = attach(zone, local, owner.options().receiveDepth());
        DatagramQueues pair;
        try {
            pair = new DatagramQueues(zone, owner, attachment);
        } catch (ItException e) {
            attachment.hidden().close();
            attachment.id().close();
            throw e;
        }
        pair.register();
        try {
            pair.start();
        } catch (ItException e) {
            pair.close();
            throw e;
        }
        return pair;
    }

    private static Attachment attach(VerbsZone zone, InetAddress local, int depth) {
        VerbsDevice device = zone.device;
        if (local.isAnyLocalAddress()) {
            throw new ItException(
                    Status.ADDRESS_UNAVAILABLE,
                    "A datagram endpoint needs one address, not the wildcard. " + device.addresses());
        }
        long size = LARGEST_MTU + depth * Ibv.Grh.SIZE;
        CmId id = device.createId(C.RDMA_PS_UDP);
        try (Arena arena = Arena.ofConfined();
                Owned memory = device.c.allocate(size)) {
            device.bind(id, new InetSocketAddress(local, 0));
            int port = id.port();
            Gid own = id.read(address -> Gid.at(address + Rdma.CmId.SGID));
            // Where a GID is listed for both RoCE versions, librdmacm too prefers the second.
            GidTable.Entry gid = GidTable.read(device.card).stream()
                    .filter(entry -> entry.port() == port && entry.gid().equals(own))
                    .max(Comparator.comparing(GidTable.Entry::isRoceV2))
                    .orElseThrow(() -> new ItException(
                            Status.ADDRESS_UNAVAILABLE,
                            "%s has no GID for %s. Check that the address is still set."
                                    .formatted(device.card.name, local.getHostAddress())));
            long attr = device.card.queryPort(arena, port);
            boolean ethernet = Mem.getByte(attr + Ibv.PortAttr.LINK_LAYER) == C.IBV_LINK_LAYER_ETHERNET;
            int lid = Mem.getShort(attr + Ibv.PortAttr.LID);
            return new Attachment(
                    id, VerbsZone.registerOwn(device, zone.pd, memory, size), memory.address(), gid, lid, ethernet);
        } catch (ItException e) {
            id.close();
            throw e;
        }
    }

    private void start() {
        device.events.route(attachment.id(), event -> {
            if (event.type() != C.RDMA_CM_EVENT_DEVICE_REMOVAL) {
                device.notice(event);
            }
        });
        Tuning.move(attachment.id(), qp, C.IBV_QPS_INIT, attr -> {});
        try (Arena arena = Arena.ofConfined()) {
            qp.modify(Qp.attributes(arena, C.IBV_QPS_RTR), C.IBV_QP_STATE);
            qp.modify(Qp.attributes(arena, C.IBV_QPS_RTS), C.IBV_QP_STATE | C.IBV_QP_SQ_PSN);
        }
        zone.datagramPairs.add(this);
    }

    @Override
    public DatagramAddress address() {
        return address;
    }

    @Override
    public CompletableFuture<Destination> join(InetSocketAddress group) {
        return groups.join(attachment.id().local().getAddress(), group);
    }

    @Override
    boolean takeSend(WorkRequest request) {
        var destination = (VerbsDestination) request.destination();
        Owned handle;
        try {
            handle = destination.handle(source);
            handle.hold();
        } catch (ItException e) {
            Status status = e.status() == Status.PROVIDER_ERROR || e.status() == Status.TIMED_OUT
                    ? Status.UNREACHABLE
                    : e.status();
            refuse(request, Failure.of(status, e.failure().message()));
            return true;
        }
        try {
            long entry = append(request, C.IBV_WR_SEND, WorkId.SEND, false);
            if (entry != 0) {
                Mem.putLong(entry + Ibv.SendWr.AH, handle.address());
                Mem.putInt(entry + Ibv.SendWr.REMOTE_QPN, destination.peer.qpNumber());
                Mem.putInt(entry + Ibv.SendWr.REMOTE_QKEY, destination.peer.qpKey());
                ring(); // At once, since the driver follows the handle's pointer.
            }
            return true;
        } finally {
            handle.release();
        }
    }

    @Override
    boolean takeReceive(WorkRequest request) {
        int slot = slot(request.id());
        sinkLengths[slot] = request.length();
        receives.start();
        receives.add(headers + slot * Ibv.Grh.SIZE, Ibv.Grh.SIZE, hiddenKey);
        boolean open = receives.add(request, LARGEST_MTU);
        receives.add(overrun, LARGEST_MTU, hiddenKey);
        postFilledReceive(request, open);
        return true;
    }

    private int slot(long id) {
        return Math.floorMod(id, sinkLengths.length);
    }

    @Override
    void received(long id, long completion) {
        int slot = slot(id);
        long length = Mem.getInt(completion + Ibv.Wc.BYTE_LEN) - Ibv.Grh.SIZE;
        if (length > sinkLengths[slot]) {
            owner.receiveFailed(id, Status.MESSAGE_TOO_LONG, 0);
        } else {
            datagramOwner.receivedFrom(id, length, 0, senders.of(completion, headers + slot * Ibv.Grh.SIZE));
        }
    }

    @Override
    void requestFailed(Failure failure, boolean inDevice) {
        // A failed send stops only the send queue, which can be started again. Anything else stops the pair.
        if (inDevice && !isEnding() && !qp.tryResumeSending()) {
            end(failure);
        }
    }

    @Override
    void stoppedByDevice(@Nullable Failure sign) {
        // Sends behind a failed one are flushed, and that failure has been acted on.
    }

    @Override
    void beforeFlush(boolean orderly) {
        zone.datagramPairs.remove(this);
        groups.leaveAll();
    }

    @Override
    void destroy() {
        qp.close();
        attachment.id().close();
    }

    @Override
    void afterLastCompletion() {
        attachment.hidden().close();
    }

    @Override
    void reportEnd(@Nullable Failure failure) {
        datagramOwner.failed(Objects.requireNonNull(failure));
    }
}
