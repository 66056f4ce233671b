package org.itapi.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.itapi.ConnectOptions;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.sockets.RdmaSockets;
import org.itapi.sockets.core.Connection;
import org.itapi.sockets.core.Hub;
import org.itapi.sockets.core.Hubs;
import org.itapi.sockets.core.Request;
import org.jspecify.annotations.Nullable;

/**
 * A Netty socket channel over RDMA. It works on any event loop, and is fastest on one with an {@link RdmaIoHandler}. Its peer is
 * an {@link RdmaServerSocketChannel} or any other RDMA socket.
 *
 * <p>Manual: {@code it_netty(3)}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A promise's methods return the promise.
public final class RdmaSocketChannel extends AbstractChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    private final Hub hub;
    private final SocketChannelConfig config;
    private final Runnable askForTurn = this::askForTurn;
    private final Reader reader = new Reader(this, askForTurn);
    private final Writer writer = new Writer(this, askForTurn);
    private volatile @Nullable Seat seat;
    private volatile @Nullable Connection connection;

    /** An accepted channel's peer, until the channel is registered and so knows which loop will poll for it. */
    private @Nullable Request request;

    private @Nullable ChannelPromise connecting;
    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable InetSocketAddress remote;
    private volatile boolean open = true;
    private volatile boolean outputShutdown;

    /**
     * Makes a channel on the default adapter: the one that {@code ITAPI_ADAPTER} names, or else the best. The first channel
     * opens it, and it stays open.
     */
    public RdmaSocketChannel() {
        this(DefaultSockets.get());
    }

    /** Makes a channel with the adapter and the options of some sockets. Closing those ends its connection. */
    public RdmaSocketChannel(RdmaSockets sockets) {
        this(null, sockets);
    }

    /** Makes an accepted channel that answers its peer when it is registered. */
    RdmaSocketChannel(RdmaServerSocketChannel parent, RdmaSockets sockets, Request request) {
        this(parent, sockets);
        this.request = request;
        local = request.localAddress();
        remote = request.remoteAddress();
        config.setReceiveBufferSize(parent.config().getReceiveBufferSize());
    }

    private RdmaSocketChannel(@Nullable RdmaServerSocketChannel parent, RdmaSockets sockets) {
        super(parent);
        hub = Hubs.of(Objects.requireNonNull(sockets, "sockets"));
        try {
            config = new Config(sockets.socketFactory().createSocket());
        } catch (IOException e) {
            throw new ChannelException(e);
        }
    }

    @Override
    public @Nullable ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && remote != null;
    }

    @Override
    public boolean isInputShutdown() {
        return reader.isStopped() || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShutdown || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return shutDown(true, false, promise);
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return shutDown(false, true, promise);
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        return shutDown(true, true, promise);
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new Operations();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return true;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return local;
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return remote;
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        var taken = new Seat(this, operations()::turn);
        seat = taken;
        taken.take(this::answerPeer, promise);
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
    protected void doBind(SocketAddress address) throws BindException {
        InetSocketAddress wanted = Addresses.resolved(address);
        if (local != null || connection != null) {
            throw new AlreadyBoundException();
        }
        if (wanted.getPort() != 0) {
            throw new BindException(
                    "An RDMA channel cannot choose its local port. Bind it to port 0, not " + wanted.getPort() + ".");
        }
        local = wanted;
    }

    @Override
    protected void doBeginRead() {
        reader.request();
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException("unsupported message type: "
                + message.getClass().getSimpleName() + " (expected: ByteBuf, FileRegion). Add an encoder for it.");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer messages) throws Exception {
        writer.write(messages, connected());
    }

    @Override
    protected void doShutdownOutput() {
        outputShutdown = true;
        writer.abandon();
        connected().shutdownOutput();
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected void doClose() {
        if (!open) {
            return;
        }
        open = false;
        reader.stop();
        writer.abandon();
        if (request != null) {
            request.reject();
        }
        Connection closing = connection;
        if (closing != null) {
            closing.setListener(null);
            if (config.getSoLinger() == 0) {
                closing.abort();
            } else {
                closing.close();
            }
        }
        if (connecting != null) {
            connecting.tryFailure(new ClosedChannelException());
        }
    }

    /** Accepts the peer, if this is an accepted channel that has not done so. With no loop yet, the connection drives itself. */
    void answerPeer() throws SocketException {
        Request unanswered = request;
        Seat taken = seat;
        if (unanswered != null) {
            request = null;
            adopt(unanswered.accept(taken == null ? null : taken.poller(hub)));
        }
    }

    private void adopt(Connection made) {
        connection = made;
        made.setReceiveBuffer(config.getReceiveBufferSize());
        made.setListener(askForTurn);
    }

    private void askForTurn() {
        Seat taken = seat;
        if (taken != null) {
            taken.askForTurn();
        }
    }

    private Connection connected() {
        return Objects.requireNonNull(connection);
    }

    private Operations operations() {
        return (Operations) unsafe();
    }

    private ChannelFuture shutDown(boolean input, boolean output, ChannelPromise promise) {
        if (!eventLoop().inEventLoop()) {
            eventLoop().execute(() -> shutDown(input, output, promise));
        } else if (!isActive()) {
            promise.tryFailure(open ? new NotYetConnectedException() : new ClosedChannelException());
        } else {
            boolean inputEnds = input && !reader.isStopped();
            if (inputEnds) {
                reader.stop();
                connected().shutdownInput();
            }
            if (output && !(input && outputShutdown)) {
                operations().shutdownOutput(promise);
            } else {
                promise.trySuccess();
            }
            if (inputEnds && config.isAllowHalfClosure()) {
                eventLoop().execute(this::announceLastRead);
            }
        }
        return promise;
    }

    private void announceLastRead() {
        if (open) {
            pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        }
    }

    private final class Operations extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (connection != null) {
                promise.tryFailure(isActive() ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            try {
                if (from != null) {
                    doBind(from);
                }
                Connection made = hub.connect(
                        Addresses.toConnect(to),
                        connectOptions(),
                        Objects.requireNonNull(seat).poller(hub));
                connecting = promise;
                adopt(made);
            } catch (IOException | RuntimeException e) {
                failConnect(promise, annotateConnectException(e, to));
                return;
            }
            if (!promise.isVoid()) {
                promise.addListener(done -> {
                    if (done.isCancelled()) {
                        close(voidPromise());
                    }
                });
            }
        }

        /** Does whatever the connection is ready for. */
        void turn() {
            Connection current = connection;
            if (current == null || !open || (connecting != null && !finishConnect(current, connecting))) {
                return;
            }
            if (writer.isWaiting()) {
                writer.resume();
                flush0();
            }
            if (reader.read(current)) {
                endInput();
            }
        }

        @Override
        protected void flush0() {
            if (!writer.isWaiting()) {
                super.flush0();
            }
        }

        @Override
        protected @Nullable Executor prepareToClose() {
            int seconds = config.getSoLinger();
            if (seconds <= 0 || !isActive() || connection == null) {
                return null;
            }
            doClose();
            return rest -> Thread.startVirtualThread(() -> {
                connected().linger(TimeUnit.SECONDS.toNanos(seconds));
                rest.run();
            });
        }

        private ConnectOptions connectOptions() {
            ConnectOptions options = hub.settings().connect();
            int millis = config.getConnectTimeoutMillis();
            InetSocketAddress from = local;
            options = millis > 0 ? options.withTimeout(Duration.ofMillis(millis)) : options;
            return from == null || from.getAddress().isAnyLocalAddress()
                    ? options
                    : options.withLocalAddress(from.getAddress());
        }

        private boolean finishConnect(Connection made, ChannelPromise promise) {
            try {
                if (!made.finishConnect()) {
                    return false;
                }
            } catch (SocketException e) {
                failConnect(promise, explain(e, made.remoteAddress()));
                return false;
            }
            connecting = null;
            local = made.localAddress();
            remote = made.remoteAddress();
            boolean wanted = promise.trySuccess() || promise.isVoid();
            // Even if a listener has closed the channel, since channelInactive will follow.
            pipeline().fireChannelActive();
            if (!wanted) {
                close(voidPromise());
            }
            return open;
        }

        private Throwable explain(SocketException failure, InetSocketAddress to) {
            if (failure.getCause() instanceof ItException cause && cause.status() == Status.TIMED_OUT) {
                return new ConnectTimeoutException("connection timed out: " + to + ". " + cause.getMessage())
                        .initCause(cause);
            }
            return annotateConnectException(failure, to);
        }

        private void failConnect(ChannelPromise promise, Throwable cause) {
            connecting = null;
            // So that the promise's listeners see a closed channel, as with NIO.
            doClose();
            promise.tryFailure(cause);
            close(voidPromise());
        }

        private void endInput() {
            if (!config.isAllowHalfClosure()) {
                close(voidPromise());
            } else if (!reader.isStopped()) {
                reader.stop();
                pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
                announceLastRead();
            }
        }
    }

    /** The socket is never connected. It checks and keeps the options, so that they are those of any RDMA socket. */
    private final class Config extends DefaultSocketChannelConfig {
        Config(Socket options) {
            super(RdmaSocketChannel.this, options);
        }

        @Override
        public SocketChannelConfig setReceiveBufferSize(int bytes) {
            super.setReceiveBufferSize(bytes);
            Connection current = connection;
            if (current != null) {
                current.setReceiveBuffer(bytes);
            }
            return this;
        }

        @Override
        protected void autoReadCleared() {
            reader.withdraw();
        }
    }
}
