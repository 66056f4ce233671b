package org.itapi.netty;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.AlreadyBoundException;
import java.util.ArrayDeque;
import java.util.Objects;
import org.itapi.sockets.RdmaSockets;
import org.itapi.sockets.core.Acceptor;
import org.itapi.sockets.core.Hubs;
import org.itapi.sockets.core.Request;
import org.jspecify.annotations.Nullable;

/**
 * A Netty server channel that accepts {@link RdmaSocketChannel}s. It works on any event loop.
 *
 * <p>Manual: {@code it_netty(3)}.
 */
public final class RdmaServerSocketChannel extends AbstractServerChannel implements ServerSocketChannel {
    private static final System.Logger LOG = System.getLogger("org.itapi.netty");

    private final RdmaSockets sockets;
    private final ServerSocketChannelConfig config;

    /** As with TCP, peers get connected even while the pipeline accepts none. */
    private final ArrayDeque<RdmaSocketChannel> backlog = new ArrayDeque<>();

    private volatile @Nullable Seat seat;
    private volatile @Nullable Acceptor acceptor;
    private volatile boolean open = true;
    private volatile boolean readRequested;

    /** Makes a channel on the default adapter, as {@link RdmaSocketChannel#RdmaSocketChannel()} does. */
    public RdmaServerSocketChannel() {
        this(DefaultSockets.get());
    }

    /** Makes a channel with the adapter and the options of some sockets. Closing those closes it. */
    public RdmaServerSocketChannel(RdmaSockets sockets) {
        this.sockets = Objects.requireNonNull(sockets, "sockets");
        try {
            config = new Config(sockets.serverSocketFactory().createServerSocket());
        } catch (IOException e) {
            throw new ChannelException(e);
        }
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return localAddress0();
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return null;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && acceptor != null;
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return true;
    }

    @Override
    protected @Nullable InetSocketAddress localAddress0() {
        Acceptor listening = acceptor;
        return listening == null ? null : listening.address();
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        var taken = new Seat(this, this::turn);
        seat = taken;
        taken.take(() -> {}, promise);
    }

    @Override
    protected void doDeregister() {
        Seat taken = seat;
        seat = null;
        if (taken != null) {
            taken.leave();
        }
    }

    @Override
    protected void doBind(SocketAddress address) throws SocketException {
        if (acceptor != null) {
            throw new AlreadyBoundException();
        }
        // No backlog there, so that each connection is made on the loop that will poll for it.
        Acceptor made = Hubs.of(sockets).listen(Addresses.resolved(address), 0);
        acceptor = made;
        made.setListener(this::askForTurn);
    }

    @Override
    protected void doBeginRead() {
        readRequested = true;
        askForTurn();
    }

    @Override
    protected void doClose() {
        open = false;
        Acceptor listening = acceptor;
        if (listening != null) {
            listening.setListener(null);
            listening.close();
        }
        for (RdmaSocketChannel child; (child = backlog.poll()) != null; ) {
            child.config().setSoLinger(0);
            child.unsafe().closeForcibly();
        }
    }

    private void askForTurn() {
        Seat taken = seat;
        if (taken != null) {
            taken.askForTurn();
        }
    }

    private boolean isReading() {
        return readRequested || config.isAutoRead();
    }

    private void turn() {
        Acceptor listening = acceptor;
        if (listening == null || !open) {
            return;
        }
        try {
            if (isReading()) {
                acceptBatch(listening);
            }
            if (open && !isReading()) {
                fillBacklog(listening);
            }
        } catch (SocketException socketsClosed) {
            unsafe().close(unsafe().voidPromise());
        }
    }

    @SuppressWarnings("deprecation") // Netty's own interface still returns this type.
    private void acceptBatch(Acceptor listening) throws SocketException {
        RecvByteBufAllocator.Handle batch = unsafe().recvBufAllocHandle();
        batch.reset(config);
        RdmaSocketChannel child = nextChild(listening);
        if (child == null) {
            return;
        }
        try {
            do {
                batch.incMessagesRead(1);
                readRequested = false;
                pipeline().fireChannelRead(child);
            } while (open && batch.continueReading() && (child = nextChild(listening)) != null);
        } finally {
            batch.readComplete();
            pipeline().fireChannelReadComplete();
        }
        askForTurn();
    }

    private @Nullable RdmaSocketChannel nextChild(Acceptor listening) throws SocketException {
        return backlog.isEmpty() ? newChild(listening) : backlog.remove();
    }

    private @Nullable RdmaSocketChannel newChild(Acceptor listening) throws SocketException {
        Request request = listening.pollRequest();
        return request == null ? null : new RdmaSocketChannel(this, sockets, request);
    }

    private void fillBacklog(Acceptor listening) throws SocketException {
        int room = Math.max(config.getBacklog(), 1);
        for (RdmaSocketChannel child; backlog.size() < room && (child = newChild(listening)) != null; ) {
            try {
                child.answerPeer();
                backlog.add(child);
            } catch (SocketException e) {
                LOG.log(System.Logger.Level.WARNING, "A peer of {0} was not accepted: {1}", this, e.getMessage());
            }
        }
    }

    /** The socket is never bound. It checks and keeps the options, so that they are those of any RDMA server socket. */
    private final class Config extends DefaultServerSocketChannelConfig {
        Config(ServerSocket options) {
            super(RdmaServerSocketChannel.this, options);
        }

        @Override
        protected void autoReadCleared() {
            readRequested = false;
            askForTurn();
        }
    }
}
