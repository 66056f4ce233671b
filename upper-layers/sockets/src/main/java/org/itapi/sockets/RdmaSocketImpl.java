package org.itapi.sockets;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.itapi.ConnectOptions;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.sockets.core.Acceptor;
import org.itapi.sockets.core.Connection;
import org.itapi.sockets.core.Hub;
import org.jspecify.annotations.Nullable;

/** Puts a connection or a listener beneath the JDK's {@code Socket} or {@code ServerSocket}, which check state and arguments. */
final class RdmaSocketImpl extends SocketImpl {
    private final Hub hub;
    private final SocketOptionValues options;
    private final boolean server;
    private volatile @Nullable Connection connection;
    private volatile @Nullable Acceptor acceptor;
    private volatile InetAddress local = new InetSocketAddress(0).getAddress();
    private volatile int timeoutMs;
    private volatile boolean urgentInline;
    private volatile boolean closed;

    RdmaSocketImpl(Hub hub) {
        this(hub, SocketOptionValues.OF_SOCKET);
    }

    RdmaSocketImpl(Hub hub, Set<SocketOption<?>> supported) {
        this.hub = hub;
        server = supported.equals(SocketOptionValues.OF_SERVER);
        options = new SocketOptionValues(supported, hub.settings().receiveBuffer());
    }

    @Nullable
    Connection connectionIfAny() {
        return connection;
    }

    Connection connection() throws SocketException {
        Connection present = connection;
        if (present == null) {
            throw new SocketException(closed ? "Socket closed" : "Socket is not connected");
        }
        return present;
    }

    long timeoutNs() {
        int millis = timeoutMs;
        return millis == 0 ? Connection.FOREVER : TimeUnit.MILLISECONDS.toNanos(millis);
    }

    @Override
    protected void create(boolean stream) {}

    @Override
    protected void bind(InetAddress host, int port) throws IOException {
        if (port != 0 && !server) {
            throw new BindException(
                    "An RDMA socket cannot choose its local port. Bind it to port 0, not " + port + ".");
        }
        local = host;
        address = host;
        localport = port;
    }

    @Override
    protected void listen(int backlog) throws IOException {
        Acceptor made = hub.listen(new InetSocketAddress(local, localport), backlog);
        localport = made.address().getPort();
        acceptor = made;
        applyOptionsOrClose();
    }

    @Override
    protected void accept(SocketImpl other) throws IOException {
        Acceptor listening = acceptor;
        if (listening == null) {
            throw new SocketException("Socket is not bound yet");
        }
        Connection accepted;
        try {
            accepted = listening.take(timeoutNs());
        } catch (InterruptedException e) {
            // ServerSocket closes itself on this.
            throw new InterruptedIOException();
        }
        if (accepted == null) {
            throw new SocketTimeoutException("Accept timed out");
        }
        var child = (RdmaSocketImpl) other;
        child.options.set(StandardSocketOptions.SO_RCVBUF, options.get(StandardSocketOptions.SO_RCVBUF));
        child.connection = accepted;
        child.noteAddresses(accepted);
    }

    @Override
    protected void connect(String host, int port) throws IOException {
        connect(new InetSocketAddress(host, port), 0);
    }

    @Override
    protected void connect(InetAddress host, int port) throws IOException {
        connect(new InetSocketAddress(host, port), 0);
    }

    @Override
    protected void connect(SocketAddress remote, int millis) throws IOException {
        ConnectOptions connect = hub.settings().connect();
        connect = millis > 0 ? connect.withTimeout(Duration.ofMillis(millis)) : connect;
        connect = local.isAnyLocalAddress() ? connect : connect.withLocalAddress(local);
        Connection made = hub.connect(Addresses.toConnect((InetSocketAddress) remote), connect, null);
        connection = made;
        applyOptionsOrClose();
        try {
            made.awaitConnect();
        } catch (InterruptedException e) {
            throw new SocketException("Closed by interrupt");
        } catch (SocketException e) {
            if (millis > 0 && e.getCause() instanceof ItException cause && cause.status() == Status.TIMED_OUT) {
                var timeout = new SocketTimeoutException("Connect timed out");
                timeout.initCause(cause);
                throw timeout;
            }
            throw e;
        }
        noteAddresses(made);
    }

    @Override
    protected InputStream getInputStream() throws IOException {
        return new SocketStreams.Input(this, connection());
    }

    @Override
    protected OutputStream getOutputStream() throws IOException {
        return new SocketStreams.Output(connection());
    }

    @Override
    protected int available() throws IOException {
        return connection().available();
    }

    @Override
    protected void shutdownInput() throws IOException {
        connection().shutdownInput();
    }

    @Override
    protected void shutdownOutput() throws IOException {
        connection().shutdownOutput();
    }

    @Override
    protected void sendUrgentData(int data) throws IOException {
        throw new SocketException("Urgent data not supported");
    }

    @Override
    protected void close() {
        closed = true;
        Acceptor listening = acceptor;
        if (listening != null) {
            listening.close();
        }
        Connection open = connection;
        if (open == null) {
            return;
        }
        int linger = options.get(StandardSocketOptions.SO_LINGER);
        if (linger == 0) {
            open.abort();
            return;
        }
        open.close();
        if (linger > 0) {
            open.linger(TimeUnit.SECONDS.toNanos(linger));
        }
    }

    @Override
    public void setOption(int id, Object value) throws SocketException {
        switch (id) {
            case SO_TIMEOUT -> timeoutMs = (Integer) value;
            case SO_OOBINLINE -> urgentInline = (Boolean) value;
            // Lingering is turned off with a Boolean.
            case SO_LINGER -> options.set(StandardSocketOptions.SO_LINGER, value instanceof Integer ? value : -1);
            default -> set(SocketOptionValues.withId(id), value);
        }
    }

    @Override
    public Object getOption(int id) throws SocketException {
        if (closed) {
            throw new SocketException("Socket closed");
        }
        return switch (id) {
            case SO_TIMEOUT -> timeoutMs;
            case SO_OOBINLINE -> urgentInline;
            case SO_BINDADDR -> local;
            default -> options.get(SocketOptionValues.withId(id));
        };
    }

    @Override
    protected <T> void setOption(SocketOption<T> name, T value) {
        set(name, value);
    }

    @Override
    protected <T> T getOption(SocketOption<T> name) {
        return options.get(name);
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        return options.supported;
    }

    private void set(SocketOption<?> option, Object value) {
        options.set(option, value);
        if (option.equals(StandardSocketOptions.SO_RCVBUF)) {
            applyReceiveBuffer();
        }
    }

    /** Catches up with what was asked before there was a connection or a listener. */
    private void applyOptionsOrClose() {
        applyReceiveBuffer();
        if (closed) {
            close();
        }
    }

    private void applyReceiveBuffer() {
        int bytes = options.get(StandardSocketOptions.SO_RCVBUF);
        Connection open = connection;
        if (open != null) {
            open.setReceiveBuffer(bytes);
        }
        Acceptor listening = acceptor;
        if (listening != null) {
            listening.setReceiveBuffer(bytes);
        }
    }

    private void noteAddresses(Connection connected) {
        address = connected.remoteAddress().getAddress();
        port = connected.remoteAddress().getPort();
        InetSocketAddress own = connected.localAddress();
        if (own != null) {
            local = own.getAddress();
            localport = own.getPort();
        }
    }
}
