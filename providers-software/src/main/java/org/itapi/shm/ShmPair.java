package org.itapi.shm;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import org.itapi.ConnectOptions;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePairOwner;

/** Sets a {@link ShmConnection} up, as either side. */
final class ShmPair extends ShmConnection {
    private ConnectOptions connecting = ConnectOptions.defaults();
    private byte[] acceptData = {};

    ShmPair(ShmDevice device, ShmZone zone, QueuePairOwner owner) {
        super(device, zone, owner);
    }

    @Override
    void setUp(ControlMessages.Message message) {
        ShmInfo known = Objects.requireNonNull(info);
        switch (message) {
            case ControlMessages.Accept accept when phase == Phase.AWAITING_ACCEPT -> accepted(known, accept);
            case ControlMessages.Reject reject
            when phase == Phase.AWAITING_ACCEPT -> {
                shutDown();
                endRejected(known, ControlMessages.bytes(reject.data()));
            }
            case ControlMessages.Refuse refuse
            when phase == Phase.AWAITING_ACCEPT ->
                throw new Fault(
                        refuse.version() == ControlMessages.VERSION
                                ? noListener(known.remoteAddress())
                                : Failure.of(
                                        Status.PROTOCOL_ERROR,
                                        "The listener has version %d of the shm layout, and this side has %d. Use the same release on both."
                                                .formatted(refuse.version(), ControlMessages.VERSION)));
            case ControlMessages.Confirm _ when phase == Phase.AWAITING_CONFIRM -> open(acceptData);
            default -> throw unexpected(message);
        }
    }

    @Override
    public void connect(InetSocketAddress address, ConnectOptions options) {
        InetAddress host =
                address.getAddress().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address.getAddress();
        options.localAddress().ifPresent(ShmDevice::requireLocal);
        connecting = options;
        if (ShmDevice.isLocal(host)) {
            dial(new InetSocketAddress(host, address.getPort()));
        } else {
            fail(new Fault(ShmDevice.unreachable(host)));
        }
    }

    private void dial(InetSocketAddress address) {
        UnixSocket socket = UnixSocket.open(device.epoll);
        try {
            int result = socket.connect(address.getPort());
            if (result == -Libc.EAGAIN) {
                // The listener's backlog is full. The connect's deadline ends the retries.
                after(RETRY, () -> redial(address));
            } else if (result < 0) {
                throw new Fault(
                        result == -Libc.ECONNREFUSED
                                ? noListener(address)
                                : Libc.Call.CONNECT.failure(-result, "connect"));
            } else {
                greet(socket, address);
            }
        } catch (Fault fault) {
            fail(fault);
        } finally {
            if (session == null) {
                socket.close();
            }
        }
    }

    private void redial(InetSocketAddress address) {
        try {
            if (phase == Phase.DIALLING) {
                dial(address);
            }
        } catch (ItException e) {
            fail(new Fault(e.failure()));
        }
    }

    private void greet(UnixSocket socket, InetSocketAddress address) {
        PeerUser user = PeerUser.of(socket, device.user, false);
        sameUser = user.isSame();
        Optional<Failure> denial = owner.identify(user.id(), sameUser);
        if (denial.isPresent()) {
            throw new Fault(denial.get());
        }
        var source =
                new InetSocketAddress(connecting.localAddress().orElse(address.getAddress()), ShmListener.anyPort());
        ShmInfo own = ShmInfo.of(source, address, user.id()).settle(owner.options());
        info = own;
        int file = SharedFile.create("channel", Channel.SIZE);
        try {
            attach(socket, file, true);
            phase = Phase.AWAITING_ACCEPT;
            tell(
                    new ControlMessages.Hello(
                            connecting.threeWay(),
                            connecting.readDepthNegotiation(),
                            own.inboundReadDepth(),
                            own.outboundReadDepth(),
                            owner.peer().accessKey(),
                            source,
                            address.getAddress(),
                            ByteBuffer.wrap(connecting.privateData())),
                    file);
        } finally {
            Libc.close(file);
        }
    }

    @Override
    public void accept(IncomingConnection incoming, byte[] privateData) {
        var request = (ShmRequest) incoming;
        sameUser = request.isSameUser();
        ShmInfo own = request.info().settle(owner.options());
        info = own;
        try {
            attach(request.socket(), request.file(), false);
            phase = Phase.AWAITING_CONFIRM;
            tell(
                    new ControlMessages.Accept(
                            own.inboundReadDepth(), own.outboundReadDepth(), ByteBuffer.wrap(privateData)),
                    -1);
            if (!request.hello().threeWay()) {
                open(acceptData);
            }
        } catch (ItException e) {
            request.socket().close();
            fail(new Fault(e.failure()));
        } catch (Fault fault) {
            fail(fault);
        } finally {
            Libc.close(request.file());
        }
    }

    @Override
    public void confirm() {
        try {
            tell(new ControlMessages.Confirm(), -1);
            open(acceptData);
        } catch (Fault fault) {
            fail(fault);
        }
    }

    private void tell(ControlMessages.Message message, int file) {
        int result = session().socket().send(ControlMessages.encode(message), file);
        if (result < 0) {
            throw new Fault(
                    result == -Libc.EPIPE || result == -Libc.ECONNRESET
                            ? Failure.of(
                                    Status.PEER_LOST,
                                    "The peer gave up before the connection was established. Answer sooner, or raise its timeout.")
                            : Libc.Call.SENDMSG.failure(-result, "set up the connection"));
        }
    }

    @Override
    Failure gaveUp() {
        return phase == Phase.AWAITING_CONFIRM && session().channel().peerState() != Channel.OPEN
                ? Failure.of(
                        Status.REJECTED, "The peer did not confirm the connection after this side had accepted it.")
                : Failure.of(
                        Status.PEER_LOST,
                        "The peer closed or died before the connection was established. Check that it still runs.");
    }

    private void accepted(ShmInfo known, ControlMessages.Accept accept) {
        ShmInfo settled = connecting.readDepthNegotiation()
                ? known.withPeerDepths(accept.inbound(), accept.outbound()).settle(owner.options())
                : known;
        info = settled;
        acceptData = ControlMessages.bytes(accept.data());
        if (connecting.threeWay()) {
            phase = Phase.CONFIRMING;
            owner.acceptArrived(settled, acceptData);
        } else {
            open(acceptData);
        }
    }

    private static Failure noListener(InetSocketAddress address) {
        return Failure.of(
                Status.NO_LISTENER,
                "No shm listener is on " + address
                        + " in this network namespace. Start the server first, on the same adapter, address and port. If it is in another container, share its network namespace or use the iwarp adapter.");
    }
}
