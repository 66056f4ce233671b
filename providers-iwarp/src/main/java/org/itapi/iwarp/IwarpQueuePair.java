package org.itapi.iwarp;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.Optional;
import org.itapi.ConnectOptions;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.PeerIdentity;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.cm.IwarpMachines;
import org.itapi.cm.IwarpMachines.Action;
import org.itapi.cm.IwarpMachines.Event;
import org.itapi.cm.IwarpMachines.State;
import org.itapi.cm.StateTable;
import org.itapi.iwarp.mpa.Agreement;
import org.itapi.iwarp.mpa.Fpdu;
import org.itapi.iwarp.mpa.Offer;
import org.itapi.iwarp.mpa.StartupException;
import org.itapi.iwarp.mpa.StartupFrame;
import org.itapi.iwarp.mpa.StartupFrame.Kind;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.iwarp.rdmap.Cause;
import org.itapi.iwarp.tls.TlsLayer;
import org.itapi.kit.Fault;
import org.itapi.kit.SoftZone;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePairOwner;
import org.jspecify.annotations.Nullable;

/** The ways that a connection starts: connect, accept and the conversions. Its state machine says what happens next. */
final class IwarpQueuePair extends Connection {
    private static final byte[] NOTHING = {};

    private Offer offer;
    private ConnectOptions connectOptions = ConnectOptions.defaults();
    private @Nullable InetSocketAddress target;
    private @Nullable Terms terms;
    /** The Reply or the last streaming message, until the machine sends it. */
    private byte[] lastBytes = NOTHING;

    private byte[] peerData = NOTHING;
    /** What a raw conversion does once TLS has verified the peer. */
    private @Nullable Runnable onVerified;

    IwarpQueuePair(IwarpDevice device, SoftZone zone, QueuePairOwner owner) {
        super(device, zone, owner);
        offer = offer(true, false);
    }

    private Offer offer(boolean negotiateDepths, boolean tls) {
        return Terms.offer(
                tls ? options.withCrc(options.crcOverTls()) : options,
                owner.options().inboundReadDepth().orElseThrow(),
                owner.options().outboundReadDepth().orElseThrow(),
                negotiateDepths);
    }

    @Override
    public void connect(InetSocketAddress address, ConnectOptions connect) {
        prepareRequest(connect);
        target = address;
        start(() -> fire(Event.CONVERT));
    }

    @Override
    public void convert(SocketChannel socket, ConnectOptions connect) {
        Sockets.requireConnected(socket);
        prepareRequest(connect);
        start(() -> {
            TcpStream tcp = adopt(socket, IwarpMachines.IETF_ACTIVE, true);
            secure(tcp, true, tcp.remote());
            fire(Event.CONVERT);
        });
    }

    @Override
    public void convertRaw(SocketChannel socket, byte[] lastStreamingMessage) {
        Sockets.requireConnected(socket);
        // Options that turn CRC or markers off are refused here.
        options = options.withRevision(IwarpOptions.Revision.RDMAC);
        if (lastStreamingMessage.length > Fpdu.MAX_ULPDU) {
            throw new ItException(
                    Status.LIMIT_EXCEEDED,
                    "The last streaming message has %d bytes, and may have %d. Write the rest to the socket first."
                            .formatted(lastStreamingMessage.length, Fpdu.MAX_ULPDU));
        }
        boolean active = lastStreamingMessage.length > 0;
        lastBytes = lastStreamingMessage;
        start(() -> {
            TcpStream tcp = adopt(socket, active ? IwarpMachines.RDMAC_ACTIVE : IwarpMachines.RDMAC_PASSIVE, active);
            Runnable begin = () -> {
                settle(tcp, Agreement.rdmac(offer.ird(), offer.ord()), null, !active);
                if (life.state() == State.QUIESCED) {
                    fire(Event.CONVERT);
                }
            };
            // The side that would send the first FPDU starts TLS, after the last streaming message.
            secure(tcp, !active, tcp.remote());
            if (tcp.usesTls()) {
                onVerified = begin;
                if (active) {
                    fire(Event.CONVERT);
                }
            } else {
                begin.run();
            }
        });
    }

    /** Starts TLS if the options ask for it. A last streaming message goes before it. */
    private void secure(TcpStream tcp, boolean client, InetSocketAddress peer) {
        TlsOptions tls = device.tls(connectOptions.tls()).orElse(null);
        if (tls != null) {
            tcp.secure(new TlsLayer.Role(tls, client, identity -> verify(tcp, identity, client)), peer, lastBytes);
            lastBytes = NOTHING;
        }
    }

    private Optional<Failure> verify(TcpStream tcp, PeerIdentity identity, boolean isServer) {
        Optional<Failure> refusal = owner.authenticate(identity, isServer);
        // The peer's name may have given it another timeout.
        configure(tcp);
        return refusal;
    }

    @Override
    public void accept(IncomingConnection incoming, byte[] privateData) {
        var handshake = (Handshake) incoming;
        options = owner.options().iwarp().orElse(handshake.options);
        offer = offer(true, handshake.stream.usesTls());
        StartupFrame request = handshake.request();
        StartupFrame reply = offer.reply(request, Kind.REPLY, privateData);
        Terms.requireFit(reply);
        lastBytes = reply.toBytes();
        start(() -> {
            handshake.take().ifPresent(gone -> {
                throw new Fault(gone);
            });
            TcpStream tcp = handshake.stream;
            life = handshake.life;
            stream = tcp;
            tcp.handOver(onReady);
            configure(tcp);
            if (reply.revision() > request.revision()) {
                tcp.send(lastBytes);
                throw new Fault(
                        Status.PROTOCOL_ERROR,
                        "The peer speaks only RDMAC. Make this endpoint's iWARP options permissive.");
            }
            settle(tcp, offer.asResponder(request, reply), request, false);
            fire(Event.CONVERT);
        });
    }

    private void prepareRequest(ConnectOptions connect) {
        connectOptions = connect;
        offer = offer(connect.readDepthNegotiation(), device.tls(connect.tls()).isPresent());
        Terms.requireFit(offer.request(connect.privateData()));
    }

    /** Runs a start that has passed its checks: from here on, a failure is reported rather than thrown. */
    private void start(Runnable start) {
        try {
            start.run();
        } catch (Fault fault) {
            fail(fault);
        }
        step(true);
    }

    private TcpStream adopt(SocketChannel socket, StateTable<State, Event, Action> machine, boolean initiator) {
        life = new Lifecycle(machine);
        try {
            var tcp = new TcpStream(device, socket, onReady);
            stream = tcp;
            tcp.opened(initiator);
            configure(tcp);
            return tcp;
        } catch (IOException e) {
            throw new Fault(Sockets.failure("convert the socket", e, Status.PEER_LOST));
        }
    }

    private void configure(TcpStream tcp) {
        try {
            Sockets.configure(tcp.socket, options, owner.peerTimeout());
        } catch (IOException e) {
            throw new Fault(Sockets.failure("set the socket's options", e, Status.PEER_LOST));
        }
    }

    /** Fixes the terms. {@code sendsFirst} says that this side may send before it has received an FPDU. */
    private void settle(TcpStream tcp, Agreement agreement, @Nullable StartupFrame peer, boolean sendsFirst) {
        terms = new Terms(
                tcp.local(),
                tcp.remote(),
                agreement,
                peer == null ? null : peer.enhanced(),
                !sendsFirst && agreement.readyKinds() == 0,
                tcp.identity());
        startRdmap(agreement, sendsFirst, terms.peerInboundReadDepth().orElse(0) > 0);
    }

    @Override
    void perform(Action action) {
        switch (action) {
            case OPEN_STREAM -> openStream();
            case SEND_REQUEST ->
                send(offer.request(connectOptions.privateData()).toBytes());
            case SEND_LAST_MESSAGE, SEND_REPLY -> send(lastBytes);
            case SEND_REPLY_AND_ESTABLISH -> {
                send(lastBytes);
                owner.established(Objects.requireNonNull(terms), NOTHING);
            }
            case REPORT_ACCEPT -> owner.acceptArrived(Objects.requireNonNull(terms), peerData);
            case ESTABLISH -> owner.established(Objects.requireNonNull(terms), peerData);
            default -> throw new IllegalStateException(action + " in " + life.state());
        }
    }

    private void send(byte[] bytes) {
        Objects.requireNonNull(stream).send(bytes);
        lastBytes = NOTHING;
    }

    private void openStream() {
        if (stream != null) {
            stream.close();
            stream = null;
        }
        InetSocketAddress address = Objects.requireNonNull(target);
        Status cause = Status.NO_RESOURCES;
        try {
            var tcp = new TcpStream(device, SocketChannel.open(Sockets.family(address)), onReady);
            cause = Status.UNREACHABLE;
            stream = tcp;
            configure(tcp);
            InetAddress local = connectOptions.localAddress().orElse(null);
            if (local != null) {
                tcp.socket.bind(new InetSocketAddress(local, 0));
            }
            tcp.socket.connect(address);
        } catch (IOException | UnsupportedOperationException | IllegalArgumentException e) {
            throw new Fault(Sockets.failure("connect to " + address, e, cause));
        }
        step(true);
    }

    @Override
    void startUp(TcpStream tcp) {
        if (life.state() == State.TCP_CONNECTING) {
            finishConnect(tcp);
            return;
        }
        WireBuffer in = tcp.input.open();
        StartupFrame reply;
        try {
            reply = tcp.read(in) > 0 ? StartupFrame.parse(in, Kind.REPLY) : null;
        } catch (StartupException e) {
            throw TlsLayer.startsLikeTls(in.window(in.start(), in.length()))
                    ? new Fault(
                            Status.NOT_AUTHENTICATED,
                            tcp.remote() + " speaks only TLS. Give this side TLS options, with a certificate.")
                    : malformed(e);
        }
        if (reply != null) {
            tcp.input.clear();
            takeReply(tcp, reply);
            return;
        }
        tcp.input.park(false);
        if (onVerified != null && !tcp.isUnverified()) {
            onVerified.run();
        } else if ((tcp.error() != null || tcp.isPeerClosed()) && tcp.tlsFailure() == null) {
            hungUp(tcp);
        }
    }

    private void hungUp(TcpStream tcp) {
        if (tcp.isUnverified()) {
            throw new Fault(
                    Status.PEER_LOST,
                    "%s hung up during the TLS handshake. Check that it uses TLS on that port, and its log."
                            .formatted(tcp.remote()));
        }
        if (offer.revision() == 2 && tcp.input.isEmpty() && life.reactsTo(Event.REVISION_REFUSED)) {
            Sockets.LOG.log(
                    System.Logger.Level.DEBUG,
                    "{0} hung up on MPA revision 2 from {1}; trying revision 1",
                    tcp.remote(),
                    tcp.local());
            offer = offer.plain();
            fire(Event.REVISION_REFUSED);
        } else {
            finish(
                    tcp.isPeerClosed() ? Event.PEER_CLOSED : Event.STREAM_LOST,
                    new Fault(
                            Status.PEER_LOST,
                            "%s hung up without an MPA Reply. Check that it speaks iWARP on that port, in revision %d."
                                    .formatted(tcp.remote(), offer.revision())));
        }
    }

    private void finishConnect(TcpStream tcp) {
        try {
            if (!tcp.socket.finishConnect()) {
                return;
            }
            tcp.opened(true);
        } catch (IOException e) {
            throw new Fault(Sockets.failure("connect to " + target, e, Status.UNREACHABLE));
        }
        // TCP joins a socket to itself when its own port happens to be the one that it calls.
        if (tcp.local().equals(tcp.remote())) {
            throw new Fault(
                    Status.NO_LISTENER,
                    "Nothing listens on " + target + ". Start a listener there, or check the port.");
        }
        secure(tcp, true, Objects.requireNonNull(target));
        fire(Event.STREAM_OPENED);
    }

    private void takeReply(TcpStream tcp, StartupFrame reply) {
        if (reply.kind() == Kind.REJECTION) {
            letGo(life.on(Event.REJECT_IN));
            endRejected(Terms.of(tcp, reply), reply.privateData());
            return;
        }
        Agreement framing;
        try {
            framing = offer.framing(reply);
        } catch (StartupException e) {
            throw malformed(e);
        }
        try {
            settle(tcp, offer.asInitiator(reply), reply, true);
        } catch (StartupException e) {
            Cause cause = e.code() == StartupException.INSUFFICIENT_IRD
                    ? Cause.INSUFFICIENT_IRD
                    : Cause.NO_MATCHING_READY_KIND;
            finish(Event.UNUSABLE_REPLY_IN, startRdmap(framing, false, false).raise(cause, malformed(e)));
            return;
        }
        peerData = reply.privateData();
        fire(Event.REPLY_IN);
    }

    private static Fault malformed(StartupException e) {
        return new Fault(Status.PROTOCOL_ERROR, "MPA start-up failed: " + e.getMessage() + ".");
    }
}
