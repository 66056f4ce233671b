package org.itapi.roce;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.Status;
import org.itapi.kit.SoftInfo;
import org.itapi.roce.mad.Guid;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.mad.Message.Rejection;
import org.itapi.roce.net.Attachment;
import org.itapi.roce.net.Frame;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.net.Station;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Partition;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.jspecify.annotations.Nullable;

/** A listener, for connections or for lookups. It checks each request, and bounds those that await their answer. */
final class Service implements Acceptor {
    private static final int DRAWS = 32;

    final RoceDevice device;
    /** Requests that are neither rejected nor established. */
    final AtomicInteger pending = new AtomicInteger();

    private final long space;
    private final ListenOptions options;
    private final AcceptorOwner owner;
    private final List<Attachment> attachments = new ArrayList<>();
    private volatile InetSocketAddress address = new InetSocketAddress(0);

    Service(RoceDevice device, long space, ListenOptions options, AcceptorOwner owner) {
        this.device = device;
        this.space = space;
        this.options = options;
        this.owner = owner;
    }

    Service bind(InetSocketAddress asked) {
        if (asked.getAddress().isMulticastAddress()) {
            throw new ItException(
                    Status.ADDRESS_UNAVAILABLE,
                    "%s is a multicast group. Listen on an address of this host: %s."
                            .formatted(asked.getAddress().getHostAddress(), SoftInfo.hostAddresses()));
        }
        for (int draws = 1; ; draws++) {
            address = new InetSocketAddress(
                    asked.getAddress(), asked.getPort() != 0 ? asked.getPort() : RoceDevice.anyPort());
            boolean bound = false;
            try {
                bound = asked.getAddress().isAnyLocalAddress() ? bindAll() : bindOne(asked.getAddress());
            } finally {
                if (!bound) {
                    close();
                }
            }
            if (bound) {
                return this;
            }
            if (asked.getPort() != 0 || draws == DRAWS) {
                throw new ItException(
                        Status.ADDRESS_IN_USE,
                        "Something already listens on port %d of %s. Close it, or use another port."
                                .formatted(address.getPort(), asked.getAddress().getHostAddress()));
            }
        }
    }

    /** The ICRC needs each packet's destination, so the wildcard is a socket for each address. */
    private boolean bindAll() {
        boolean free = bindOne(Loopback.ADDRESS);
        for (InetAddress each : SoftInfo.hostAddresses()) {
            try {
                if (free
                        && !each.equals(Loopback.ADDRESS)
                        && !(each instanceof Inet6Address && each.isLinkLocalAddress())) {
                    free = bindOne(each);
                }
            } catch (ItException e) {
                String warning = "The listener on port %d does not hear %s. %s"
                        .formatted(
                                address.getPort(),
                                each.getHostAddress(),
                                e.failure().message());
                Station.LOG.log(
                        each.isLoopbackAddress() ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING, warning);
                device.owner.notice(Failure.of(e.status(), warning));
            }
        }
        return free;
    }

    /** Returns false if the port is taken. */
    private boolean bindOne(InetAddress local) {
        if (Loopback.hasStandIns(local)) {
            // If this works, then no socket has the wildcard, and only a listener can be in the stand-in's way.
            device.station.attach(local).release();
            try {
                if (!add(device.station.attach(Loopback.standIn(space, address.getPort())))) {
                    return false;
                }
            } catch (ItException e) {
                if (e.status() == Status.ADDRESS_IN_USE) {
                    return false;
                }
                throw e;
            }
        }
        Attachment attachment = device.station.tryAttach(local);
        return attachment == null || add(attachment);
    }

    private boolean add(Attachment attachment) {
        attachments.add(attachment);
        return Directory.of(attachment.socket).addService(space + address.getPort(), this);
    }

    boolean isForLookups() {
        return space == IpHeader.LOOKUPS;
    }

    /** Takes a request or a lookup that is no repeat, and returns the refusal to send, if there is one. */
    @Nullable
    Mad take(Frame frame, Mad mad, Directory.Caller caller) {
        Message.Request request = mad.message() instanceof Message.Request connect ? connect : null;
        IpHeader header = IpHeader.parse(
                request != null ? request.privateData() : ((Message.Lookup) mad.message()).privateData());
        if (header == null) {
            return fail(
                    frame,
                    mad,
                    Rejection.APPLICATION,
                    Status.PROTOCOL_ERROR,
                    "has no IP header of librdmacm's version 0. Connect through librdmacm.");
        }
        if (request != null) {
            if (!request.reliable() || !Partition.isValid(request.partition()) || request.mtu() < Packet.SMALLEST_MTU) {
                return fail(
                        frame,
                        mad,
                        Rejection.TRANSPORT,
                        Status.PROTOCOL_ERROR,
                        "is not for a reliable connection with a valid MTU and partition key. Check its RoCE stack.");
            }
            if (!request.primary().active().equals(frame.source())
                    || !request.primary().passive().equals(frame.socket.local.gid())) {
                return fail(
                        frame,
                        mad,
                        Rejection.GID,
                        Status.PROTOCOL_ERROR,
                        "names other addresses than its packet has. RoCE does not pass through NAT.");
            }
            int mtu = Math.min(frame.socket.mtu, device.mostMtu);
            if (request.mtu() > mtu) {
                // An adapter of ours tries the next smaller one by itself.
                return Guid.isItapi(request.end().guid())
                        ? Manager.refusal(mad, Rejection.MTU)
                        : fail(
                                frame,
                                mad,
                                Rejection.MTU,
                                Status.LIMIT_EXCEEDED,
                                "asks for the path MTU %d, and this side has %d. Give both links the same MTU."
                                        .formatted(request.mtu(), mtu));
            }
        }
        if (pending.get() >= options.handshakeLimit()) {
            return fail(
                    frame,
                    mad,
                    Rejection.NO_RESOURCES,
                    Status.LISTENER_BUSY,
                    "came while %d others were unfinished. Answer sooner, or raise the handshake limit."
                            .formatted(options.handshakeLimit()));
        }
        try {
            var origin = new Origin(this, frame, mad.transaction(), caller, header.sourcePort());
            if (request != null) {
                IncomingRequest.open(origin, request).ifPresent(owner::requested);
            } else {
                IncomingServiceLookup.open(origin, (Message.Lookup) mad.message())
                        .ifPresent(owner::lookedUp);
            }
            return null;
        } catch (ItException closedOrFull) {
            return Manager.refusal(mad, Rejection.NO_RESOURCES);
        }
    }

    private Mad fail(Frame frame, Mad mad, int reason, Status status, String why) {
        owner.handshakeFailed(Failure.of(status, "A request from " + frame.origin() + " " + why));
        return Manager.refusal(mad, reason);
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        for (Attachment attachment : attachments) {
            Directory.of(attachment.socket).removeService(space + address.getPort(), this);
            attachment.release();
        }
        attachments.clear();
        device.station.awaitReleases();
    }
}
