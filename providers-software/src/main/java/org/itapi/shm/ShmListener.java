package org.itapi.shm;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.ProgressThread;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;

/** Accepts sockets, and reads each one's hello. Its monitor guards the sockets until they are reported. */
final class ShmListener implements Acceptor {
    private static final int FIRST_FREE_PORT = 32768;
    private static final Duration PAUSE = Duration.ofMillis(50);

    private final ShmDevice device;
    private final ListenOptions options;
    private final AcceptorOwner owner;
    private final UnixSocket socket;
    private final InetSocketAddress address;
    private final LinkedHashMap<UnixSocket, ProgressThread.Timer> handshakes = new LinkedHashMap<>();

    ShmListener(ShmDevice device, InetSocketAddress asked, ListenOptions options, AcceptorOwner owner) {
        ShmDevice.requireLocal(asked.getAddress());
        this.device = device;
        this.options = options;
        this.owner = owner;
        socket = UnixSocket.open(device.epoll);
        try {
            address = new InetSocketAddress(asked.getAddress(), bind(socket, asked.getPort()));
            resume();
        } catch (ItException e) {
            socket.close();
            throw e;
        }
    }

    static int anyPort() {
        return ThreadLocalRandom.current().nextInt(FIRST_FREE_PORT, 65536);
    }

    private static int bind(UnixSocket socket, int asked) {
        for (int tries = 0; tries < (asked == 0 ? 1000 : 1); tries++) {
            int port = asked == 0 ? anyPort() : asked;
            if (socket.listen(port)) {
                return port;
            }
        }
        throw new ItException(
                Status.ADDRESS_IN_USE,
                "Another shm listener has port %d, on this or another address. Close it, or use another port; 0 picks a free one."
                        .formatted(asked));
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public synchronized void close() {
        socket.close();
        List.copyOf(handshakes.keySet()).forEach(peer -> forget(peer).close());
    }

    private synchronized void resume() {
        if (socket.isOpen()) {
            socket.watch(this::accept);
        }
    }

    private synchronized void accept() {
        try {
            UnixSocket peer;
            for (int i = 0; i < 16 && socket.isOpen() && (peer = socket.accept()) != null; i++) {
                greet(peer);
            }
        } catch (ItException e) {
            // The connection stays queued, so without a pause the thread would spin.
            socket.unwatch();
            device.progress().schedule(PAUSE, this::resume);
            owner.handshakeFailed(e.failure());
        }
    }

    private void greet(UnixSocket peer) {
        if (handshakes.size() == options.handshakeLimit()) {
            drop(
                    handshakes.firstEntry().getKey(),
                    Failure.of(
                            Status.LISTENER_BUSY,
                            "%d peers were part way through their requests, so the oldest was dropped. Raise the handshake limit if they are real."
                                    .formatted(handshakes.size())));
        }
        handshakes.put(
                peer,
                device.progress()
                        .schedule(
                                options.handshakeTimeout(),
                                () -> drop(
                                        peer,
                                        Failure.of(
                                                Status.TIMED_OUT,
                                                "A peer sent no request within %s. Raise the handshake timeout if it is real."
                                                        .formatted(options.handshakeTimeout())))));
        peer.watch(() -> read(peer));
        read(peer);
    }

    private synchronized void read(UnixSocket peer) {
        UnixSocket.Arrival arrival = handshakes.containsKey(peer)
                ? peer.receive(UnixSocket.Envelope.ofThisThread())
                : UnixSocket.Arrival.NOTHING;
        if (arrival == UnixSocket.Arrival.END) {
            drop(peer, Failure.of(Status.PEER_LOST, "A peer hung up before it sent its request."));
        } else if (arrival == UnixSocket.Arrival.MESSAGE) {
            int file = UnixSocket.Envelope.ofThisThread().descriptor();
            try {
                ShmRequest request = parse(peer, file);
                forget(peer);
                file = -1;
                owner.requested(request);
            } catch (Fault fault) {
                drop(peer, fault.failure());
            } catch (ItException e) {
                drop(peer, e.failure());
            } finally {
                Libc.close(file);
            }
        }
    }

    private ShmRequest parse(UnixSocket peer, int file) {
        ControlMessages.Message message =
                ControlMessages.decode(UnixSocket.Envelope.ofThisThread().bytes());
        if (message instanceof ControlMessages.Foreign foreign) {
            peer.send(ControlMessages.encode(new ControlMessages.Refuse(ControlMessages.VERSION)), -1);
            throw ControlMessages.violation("a request of version " + foreign.version() + " to a listener of version "
                    + ControlMessages.VERSION);
        }
        if (!(message instanceof ControlMessages.Hello hello)) {
            throw ControlMessages.violation("something other than a request");
        }
        if (!address.getAddress().isAnyLocalAddress() && !address.getAddress().equals(hello.destination())) {
            peer.send(ControlMessages.encode(new ControlMessages.Refuse(ControlMessages.VERSION)), -1);
            throw new Fault(
                    Status.NO_LISTENER,
                    "A peer asked for this port on %s, but the listener is on %s."
                            .formatted(hello.destination().getHostAddress(), address));
        }
        if (file < 0) {
            throw new Fault(
                    Status.NO_RESOURCES,
                    "A request came without its shared memory, most likely for want of a descriptor here. Raise 'ulimit -n'.");
        }
        // As with TCP, a local process may take any of this host's addresses, but no other.
        if (SharedFile.sealedSize(file) != Channel.SIZE
                || !ShmDevice.isLocal(hello.source().getAddress())) {
            throw ControlMessages.violation(
                    "a request with unsealed or wrongly sized memory, or from an address that is not this host's");
        }
        PeerUser user = PeerUser.of(peer, device.user, true);
        var info = ShmInfo.of(new InetSocketAddress(hello.destination(), address.getPort()), hello.source(), user.id());
        return new ShmRequest(
                peer,
                file,
                hello,
                hello.negotiate() ? info.withPeerDepths(hello.inbound(), hello.outbound()) : info,
                user.isSame());
    }

    private synchronized void drop(UnixSocket peer, Failure why) {
        if (handshakes.containsKey(peer)) {
            forget(peer).close();
            owner.handshakeFailed(why);
        }
    }

    private UnixSocket forget(UnixSocket peer) {
        Objects.requireNonNull(handshakes.remove(peer)).cancel();
        peer.unwatch();
        return peer;
    }
}
