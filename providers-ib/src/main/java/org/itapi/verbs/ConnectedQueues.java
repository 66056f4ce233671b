package org.itapi.verbs;

import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import org.itapi.ConnectOptions;
import org.itapi.Failure;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.Resource;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** The data path of a reliable connection. Its {@link Handshake} brings it up and down. */
final class ConnectedQueues extends Queues implements QueuePair {
    private final QueuePairOwner connectionOwner;
    private final Handshake handshake;
    /** On iWARP, the Reads in flight, oldest first: each as its sink's first region, or as the zone if it has none. */
    private final ArrayDeque<Resource> reads;

    private boolean takesReceives;
    private volatile boolean hasLinked;

    @SuppressWarnings("ConstructorLeaksThis") // The handshake only stores it.
    ConnectedQueues(VerbsZone zone, QueuePairOwner owner) {
        super(zone, owner, C.IBV_QPT_RC, 0, (VerbsSharedQueue)
                owner.sharedQueue().orElse(null));
        connectionOwner = owner;
        handshake = new Handshake(this, owner);
        reads = new ArrayDeque<>(device.card.isIwarp() ? handshake.outboundReadDepth() : 0);
    }

    /** Called once the native pair has left the reset state. */
    void takeReceives() {
        takesReceives = true;
        connectionOwner.resume();
    }

    @Override
    boolean takeReceive(WorkRequest request) {
        if (!takesReceives) {
            return false;
        }
        receives.start();
        postFilledReceive(request, receives.add(request, Integer.MAX_VALUE));
        return true;
    }

    @Override
    boolean takeSend(WorkRequest request) {
        boolean fenced = request.flags().has(PostFlags.READ_FENCE);
        switch (request.operation()) {
            case SEND -> send(request, fenced);
            case WRITE -> write(request, fenced);
            case READ -> {
                return read(request, fenced);
            }
            case FETCH_ADD, COMPARE_SWAP -> atomic(request, fenced);
            case LINK -> link(request, fenced);
            case UNLINK -> unlink(request, fenced);
            default ->
                refuse(
                        request,
                        Failure.of(
                                Status.UNSUPPORTED, "Verbs has no " + request.operation() + ". Use another adapter."));
        }
        return true;
    }

    private void send(WorkRequest request, boolean fenced) {
        boolean unlinks = request.unlinksRemoteKey();
        long entry = append(
                request,
                unlinks ? C.IBV_WR_SEND_WITH_INV : C.IBV_WR_SEND,
                unlinks ? WorkId.OTHER : WorkId.SEND,
                fenced);
        if (entry != 0) {
            if (unlinks) {
                Mem.putInt(entry + Ibv.SendWr.INVALIDATE_RKEY, request.key());
            }
            ringOrDefer(request);
        }
    }

    private void write(WorkRequest request, boolean fenced) {
        boolean immediate = request.hasImmediate();
        long entry =
                append(request, immediate ? C.IBV_WR_RDMA_WRITE_WITH_IMM : C.IBV_WR_RDMA_WRITE, WorkId.OTHER, fenced);
        if (entry != 0) {
            if (immediate) {
                Mem.putInt(entry + Ibv.SendWr.IMM_DATA, Mem.network32(request.immediate()));
            }
            aim(entry, request);
        }
    }

    private boolean read(WorkRequest request, boolean fenced) {
        if (!mayRead(request)) {
            return true;
        }
        // siw breaks on a fenced Read, and raises the outbound depth to the peer's inbound one: so both are kept here.
        boolean holdsHere = device.card.isIwarp();
        if (holdsHere && reads.size() >= (fenced ? 1 : handshake.outboundReadDepth())) {
            ring();
            return false;
        }
        long entry = append(request, C.IBV_WR_RDMA_READ, WorkId.READ, fenced && !holdsHere);
        if (entry != 0) {
            if (holdsHere) {
                reads.add(request.sliceCount() == 0 ? zone : request.region(0));
                if (request.sliceCount() > 0 && device.card.has(Quirk.READS_OUTLIVE_THEIR_SINK)) {
                    ((VerbsRegion) request.region(0)).usedAsSink();
                }
            }
            aim(entry, request);
        }
        return true;
    }

    @Override
    void readCompleted() {
        reads.poll();
    }

    @Override
    @Nullable
    Failure conflictWithClosing(VerbsRegion region) {
        return device.card.has(Quirk.READS_OUTLIVE_THEIR_SINK) && reads.contains(region)
                ? VerbsRegion.CLOSED
                : super.conflictWithClosing(region);
    }

    private void aim(long entry, WorkRequest request) {
        Mem.putLong(entry + Ibv.SendWr.REMOTE_ADDR, request.remoteAddress());
        Mem.putInt(entry + Ibv.SendWr.RKEY, request.key());
        ringOrDefer(request);
    }

    private void atomic(WorkRequest request, boolean fenced) {
        boolean adds = request.operation() == Operation.FETCH_ADD;
        int opcode = adds ? C.IBV_WR_ATOMIC_FETCH_AND_ADD : C.IBV_WR_ATOMIC_CMP_AND_SWP;
        long entry = mayRead(request) ? append(request, opcode, WorkId.READ, fenced) : 0;
        if (entry != 0) {
            Mem.putLong(entry + Ibv.SendWr.ATOMIC_ADDR, request.remoteAddress());
            Mem.putLong(entry + Ibv.SendWr.COMPARE_ADD, adds ? request.operand() : request.expected());
            Mem.putLong(entry + Ibv.SendWr.SWAP, request.operand());
            Mem.putInt(entry + Ibv.SendWr.ATOMIC_RKEY, request.key());
            ringOrDefer(request);
        }
    }

    /** With no room for Reads, a device would hold one for ever. */
    private boolean mayRead(WorkRequest request) {
        if (handshake.outboundReadDepth() > 0) {
            return true;
        }
        refuse(
                request,
                Failure.of(
                        Status.LIMIT_EXCEEDED,
                        "This connection's outbound read depth is 0. Raise it, and the peer's inbound depth, to read or use atomics."));
        return false;
    }

    private void link(WorkRequest request, boolean fenced) {
        var region = (VerbsRegion) request.region(0);
        MemoryOptions options = request.linkOptions();
        int access = VerbsZone.remoteFlags(options.access()) | (options.zeroBased() ? C.IBV_ACCESS_ZERO_BASED : 0);
        hasLinked = true;
        Owned mw = ((VerbsWindow) request.target()).holdFor(this, request);
        if (mw == null
                || !bind(
                        request,
                        fenced,
                        mw,
                        region.mr,
                        region.address + request.offset(0),
                        request.sliceLength(0),
                        access)) {
            refuse(
                    request,
                    Failure.of(
                            Status.LOCAL_ACCESS,
                            "A link's window or region went before it could run. "
                                    + WorkId.remedy(Status.LOCAL_ACCESS)));
        }
    }

    private void unlink(WorkRequest request, boolean fenced) {
        var window = (VerbsWindow) request.target();
        hasLinked = true;
        Owned mw = window.holdFor(this, request);
        if (mw == null) {
            ring();
            owner.sendCompleted(request.id());
        } else if (window.isNarrow()) {
            mw.release();
            Mem.putInt(
                    append(request, C.IBV_WR_LOCAL_INV, WorkId.OTHER, fenced) + Ibv.SendWr.INVALIDATE_RKEY,
                    request.key());
            ringOrDefer(request);
        } else if (!bind(request, fenced, mw, zone.blank, 0, 0, 0)) {
            refuse(request, Failure.of(Status.CLOSED, "The zone is closed."));
        }
    }

    /** Posts a bind at once, since the driver follows both pointers, and releases the window. False if the region is closed. */
    private boolean bind(
            WorkRequest request, boolean fenced, Owned mw, Owned mr, long address, long length, int access) {
        if (!mr.tryHold()) {
            mw.release();
            return false;
        }
        try {
            int key = request.key();
            long entry = append(request, C.IBV_WR_BIND_MW, WorkId.OTHER, fenced);
            Mem.putLong(entry + Ibv.SendWr.MW, mw.address());
            Mem.putInt(entry + Ibv.SendWr.MW_RKEY, key);
            long info = entry + Ibv.SendWr.BIND_INFO;
            Mem.putLong(info + Ibv.BindInfo.MR, mr.address());
            Mem.putLong(info + Ibv.BindInfo.ADDR, address);
            Mem.putLong(info + Ibv.BindInfo.LENGTH, length);
            Mem.putInt(info + Ibv.BindInfo.ACCESS, access);
            ring();
            // The next bind names the window by the key that it has then.
            Mem.putInt(mw.address() + Ibv.Mw.RKEY, key);
            return true;
        } finally {
            mr.release();
            mw.release();
        }
    }

    @Override
    void received(long id, long completion) {
        int wcFlags = Mem.getInt(completion + Ibv.Wc.FLAGS);
        int flags = 0;
        int data = 0;
        if ((wcFlags & C.IBV_WC_WITH_IMM) != 0) {
            flags = WorkOwner.IMMEDIATE;
            data = Mem.network32(Mem.getInt(completion + Ibv.Wc.IMM_DATA));
        } else if ((wcFlags & device.card.invalidatedFlag) != 0) {
            flags = WorkOwner.UNLINKED;
            data = Mem.getInt(completion + Ibv.Wc.INVALIDATED_RKEY);
        }
        owner.received(id, Integer.toUnsignedLong(Mem.getInt(completion + Ibv.Wc.BYTE_LEN)), flags, data);
    }

    @Override
    void requestFailed(Failure failure, boolean inDevice) {
        end(failure);
    }

    @Override
    void stoppedByDevice(@Nullable Failure sign) {
        handshake.stoppedByDevice(sign);
    }

    @Override
    public void handleAsync(int type) {
        if (type == C.IBV_EVENT_COMM_EST) {
            handshake.trafficArrived();
        } else {
            super.handleAsync(type);
        }
    }

    @Override
    public void connect(InetSocketAddress address, ConnectOptions options) {
        handshake.connect(address, options);
    }

    @Override
    public void accept(IncomingConnection request, byte[] privateData) {
        handshake.accept((VerbsAcceptor.Request) request, privateData);
    }

    @Override
    public void confirm() {
        handshake.confirm();
    }

    @Override
    public void disconnect() {
        handshake.disconnect();
    }

    @Override
    public void abort(Failure cause) {
        end(cause);
    }

    @Override
    void beforeFlush(boolean orderly) {
        handshake.hangUp(orderly);
    }

    @Override
    void destroy() {
        if (hasLinked) {
            // A device may refuse to destroy a pair that has windows bound through it.
            zone.windows.forEach(window -> window.revokeIfLeftBy(this, lastCompleted()));
        }
        handshake.destroy();
    }

    @Override
    void reportEnd(@Nullable Failure failure) {
        handshake.reportEnd(failure);
    }
}
