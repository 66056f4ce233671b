package org.itapi.examples.provider;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.itapi.ConnectionInfo;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.Status;
import org.itapi.examples.provider.Frame.Kind;
import org.itapi.kit.ProgressThread;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.IncomingConnection;

/** A listener. It reports a peer once that peer's first frame has arrived. */
final class MiniAcceptor implements Acceptor {
    /** A peer that waits for its answer. */
    record Request(Wire wire, ConnectionInfo info, Frame hello) implements IncomingConnection {
        @Override
        public byte[] privateData() {
            return hello.data();
        }

        @Override
        public void reject(byte[] privateData) {
            wire.send(Frame.of(Kind.REJECT, privateData));
            wire.finish();
        }
    }

    private final MiniDevice device;
    private final AcceptorOwner owner;
    private final ServerSocket server;
    private final Thread thread;

    MiniAcceptor(MiniDevice device, InetSocketAddress address, ListenOptions options, AcceptorOwner owner) {
        this.device = device;
        this.owner = owner;
        try {
            server = new ServerSocket(address.getPort(), options.handshakeLimit(), address.getAddress());
        } catch (IOException e) {
            throw new ItException(
                    Status.ADDRESS_IN_USE,
                    "Cannot listen on port %d (%s). Pick another.".formatted(address.getPort(), e.getMessage()),
                    e);
        }
        thread = Wire.thread("listener", () -> acceptAll(options.handshakeTimeout()));
        thread.start();
    }

    @Override
    public InetSocketAddress address() {
        return (InetSocketAddress) server.getLocalSocketAddress();
    }

    @Override
    public void close() {
        Wire.close(server);
        // The port is free only when the thread has left its accept.
        Wire.join(thread, Wire.LINGER);
    }

    private void acceptAll(Duration patience) {
        while (!server.isClosed()) {
            try {
                Socket socket = server.accept();
                var wire = new Wire(device.wires, socket);
                ProgressThread.Timer timer = device.progress().schedule(patience, () -> Wire.close(socket));
                wire.onArrival(() -> {
                    timer.cancel();
                    greet(wire);
                });
                wire.start(null);
            } catch (IOException e) {
                if (!server.isClosed()) {
                    owner.handshakeFailed(Failure.of(Status.NO_RESOURCES, "Cannot accept a peer: " + e.getMessage()));
                    LockSupport.parkNanos(Wire.LINGER.toNanos());
                }
            }
        }
    }

    private void greet(Wire wire) {
        wire.onArrival(() -> {});
        Frame first = wire.poll();
        if (first != null && first.kind() == Kind.CONNECT) {
            owner.requested(new Request(wire, wire.info(0, 0), first));
        } else {
            wire.finish();
            owner.handshakeFailed(Failure.of(Status.PROTOCOL_ERROR, "A peer connected, but sent no request in time."));
        }
    }
}
