package org.itapi.iwarp;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.ListenOptions;
import org.itapi.Status;
import org.itapi.cm.IwarpMachines;
import org.itapi.cm.IwarpMachines.Action;
import org.itapi.cm.IwarpMachines.Event;
import org.itapi.cm.IwarpMachines.State;
import org.itapi.cm.StateTable;
import org.itapi.runtime.jvm.Daemons;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.jspecify.annotations.Nullable;

/** A listener, or the passive side of one conversion. It never waits for a client, so a slow one delays nobody. */
final class IwarpAcceptor implements Acceptor {
    private static final int BACKLOG = 4096;
    private static final int ACCEPTS_PER_TURN = 64;
    private static final Duration RETRY = Duration.ofMillis(100);

    final IwarpDevice device;
    final IwarpOptions iwarp;
    final ListenOptions options;
    final AcceptorOwner owner;

    private final InetSocketAddress address;
    private final @Nullable ServerSocketChannel server;
    // Only the progress thread uses these.
    private final LinkedHashSet<Handshake> incomplete = new LinkedHashSet<>();
    private boolean closed;

    private IwarpAcceptor(
            IwarpDevice device,
            InetSocketAddress address,
            @Nullable ServerSocketChannel server,
            ListenOptions options,
            AcceptorOwner owner) {
        this.device = device;
        this.address = address;
        this.server = server;
        this.options = options;
        this.owner = owner;
        iwarp = options.iwarp().orElse(device.defaults);
    }

    static Acceptor listen(IwarpDevice device, InetSocketAddress address, ListenOptions options, AcceptorOwner owner) {
        ServerSocketChannel server = null;
        try {
            server = ServerSocketChannel.open(Sockets.family(address));
            // The window's scale is settled before a socket is accepted.
            int receiveBuffer = options.iwarp().orElse(device.defaults).receiveBufferSize();
            if (receiveBuffer > 0) {
                server.setOption(StandardSocketOptions.SO_RCVBUF, receiveBuffer);
            }
            server.bind(address, BACKLOG).configureBlocking(false);
            var acceptor =
                    new IwarpAcceptor(device, (InetSocketAddress) server.getLocalAddress(), server, options, owner);
            SelectionKey key = device.reactor.register(server, () -> {});
            key.attach((Runnable) () -> acceptor.acceptSome(key));
            key.interestOps(SelectionKey.OP_ACCEPT);
            device.reactor.wakeUp();
            return acceptor;
        } catch (IOException | UnsupportedOperationException e) {
            if (server != null) {
                Sockets.close(server);
            }
            throw new ItException(Sockets.failure(
                    "listen on " + address, e, server == null ? Status.NO_RESOURCES : Status.ADDRESS_UNAVAILABLE));
        }
    }

    static Acceptor convert(IwarpDevice device, SocketChannel socket, ListenOptions options, AcceptorOwner owner) {
        var acceptor = new IwarpAcceptor(device, Sockets.requireConnected(socket), null, options, owner);
        try {
            // Here, so that the progress thread never waits for a read that the application has left blocked.
            socket.configureBlocking(false);
        } catch (IOException e) {
            throw new ItException(Sockets.failure("convert the socket", e, Status.PEER_LOST));
        }
        device.progress().execute(() -> acceptor.start(socket, IwarpMachines.IETF_PASSIVE));
        return acceptor;
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    private void acceptSome(SelectionKey key) {
        try {
            SocketChannel socket;
            for (int i = 0;
                    i < ACCEPTS_PER_TURN && (socket = ((ServerSocketChannel) key.channel()).accept()) != null;
                    i++) {
                start(socket, IwarpMachines.ACCEPT);
            }
        } catch (IOException e) {
            // Most likely out of descriptors. The socket stays ready, so pause rather than spin.
            owner.handshakeFailed(Sockets.failure("accept a connection on " + address, e, Status.NO_RESOURCES));
            key.interestOps(0);
            device.progress().schedule(RETRY, () -> {
                if (key.isValid()) {
                    key.interestOps(SelectionKey.OP_ACCEPT);
                }
            });
        }
    }

    private void start(SocketChannel socket, StateTable<State, Event, Action> machine) {
        if (closed) {
            Sockets.close(socket);
            return;
        }
        if (incomplete.size() >= options.handshakeLimit()) {
            incomplete
                    .getFirst()
                    .drop(
                            Event.TIMEOUT,
                            Status.LISTENER_BUSY,
                            "it was the oldest of %d unfinished handshakes; raise the listener's handshake limit"
                                    .formatted(incomplete.size()));
        }
        try {
            var handshake = new Handshake(this, socket, machine);
            incomplete.add(handshake);
            handshake.start();
        } catch (IOException e) {
            owner.handshakeFailed(Sockets.failure("start a handshake on " + address, e, Status.PEER_LOST));
        }
    }

    /** Notes that a handshake has its whole Request, or has failed. */
    void settled(Handshake handshake) {
        incomplete.remove(handshake);
    }

    /** Returns once the port is free, which takes a turn of the selector. */
    @Override
    public void close() {
        if (device.progress().isCurrent()) {
            stop();
            return;
        }
        var done = new CountDownLatch(1);
        device.progress().execute(() -> {
            stop();
            device.reactor.await(0);
            done.countDown();
        });
        if (!Daemons.awaitEnd(done, Duration.ofSeconds(5))) {
            Sockets.LOG.log(
                    System.Logger.Level.WARNING, "The progress thread is busy, so {0} is not free yet", address);
        }
    }

    private void stop() {
        closed = true;
        if (server != null) {
            Sockets.close(server);
        }
        List.copyOf(incomplete).forEach(Handshake::abandon);
    }
}
