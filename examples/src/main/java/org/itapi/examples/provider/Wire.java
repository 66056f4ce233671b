package org.itapi.examples.provider;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.itapi.ConnectionInfo;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.examples.provider.Frame.Kind;
import org.jspecify.annotations.Nullable;

/**
 * The transport, and the part that a vendor replaces. One thread reads a socket and one writes it, so that the queue
 * pair can exchange frames without blocking. A socket that fails looks like a {@link Kind#BROKEN} frame from the peer.
 */
final class Wire {
    /** How long last words may take. */
    static final Duration LINGER = Duration.ofSeconds(2);

    /** A peer that keeps to the protocol has no more under way than its accept, an operation, an answer and its end. */
    private static final int MOST_UNREAD = 4;

    private record Ends(
            InetSocketAddress localAddress,
            InetSocketAddress remoteAddress,
            int inboundReadDepth,
            int outboundReadDepth)
            implements ConnectionInfo {}

    private final Set<Wire> live;
    private final Socket socket;
    private final Queue<Frame> input = new ConcurrentLinkedQueue<>();
    /** An empty entry ends the output. */
    private final BlockingQueue<Optional<Frame>> output = new LinkedBlockingQueue<>();

    private final Thread reader = thread("reader", this::read);
    private final Thread writer = thread("writer", this::write);
    private @Nullable InetSocketAddress dial;
    private volatile Runnable onArrival = () -> {};
    private volatile boolean finished;

    Wire(Set<Wire> live, Socket socket) {
        this.live = live;
        this.socket = socket;
    }

    /** Starts to exchange frames, after connecting if there is an address. */
    void start(@Nullable InetSocketAddress address) {
        dial = address;
        live.add(this);
        writer.start();
    }

    /** Sets what runs after each frame, on the wire's own thread. */
    void onArrival(Runnable task) {
        onArrival = task;
    }

    @Nullable
    Frame poll() {
        return input.poll();
    }

    void send(Frame frame) {
        if (!finished) {
            output.add(Optional.of(frame));
        }
    }

    /** Has the socket closed once the frames so far have left. */
    void finish() {
        finished = true;
        output.add(Optional.empty());
    }

    /** Waits for a finished wire to close, and cuts it off at the deadline. */
    void closeBy(long deadlineNs) {
        join(writer, Duration.ofNanos(deadlineNs - System.nanoTime()));
        close(socket);
    }

    ConnectionInfo info(int inboundReadDepth, int outboundReadDepth) {
        return new Ends(
                (InetSocketAddress) socket.getLocalSocketAddress(),
                (InetSocketAddress) socket.getRemoteSocketAddress(),
                inboundReadDepth,
                outboundReadDepth);
    }

    private void write() {
        try {
            if (dial != null) {
                socket.connect(dial);
            }
            socket.setTcpNoDelay(true);
            var out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
            reader.start();
            for (Optional<Frame> next = output.take(); next.isPresent(); next = output.take()) {
                next.get().write(out);
            }
            socket.shutdownOutput();
        } catch (IOException | InterruptedException e) {
            // A reader that has started reports the loss itself, after the frames that came before it.
            if (reader.getState() == Thread.State.NEW) {
                lost(socket.isConnected() ? Status.PEER_LOST : Status.NO_LISTENER, e);
            }
        } finally {
            // Closing with unread input would reset the connection, and might drop the last words.
            join(reader, LINGER);
            close(socket);
            live.remove(this);
        }
    }

    private void read() {
        try {
            var in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            while (input.size() <= MOST_UNREAD) {
                arrived(Frame.read(in));
            }
            throw new ProtocolException("Too many frames");
        } catch (IOException e) {
            lost(e instanceof ProtocolException ? Status.PROTOCOL_ERROR : Status.PEER_LOST, e);
        }
    }

    private void lost(Status status, Exception error) {
        arrived(Frame.of(Kind.BROKEN, Failure.of(status, error.toString())));
    }

    private void arrived(Frame frame) {
        if (!finished) {
            input.add(frame);
            onArrival.run();
        }
    }

    static Thread thread(String role, Runnable task) {
        return Thread.ofPlatform().daemon().name("itapi-mini-" + role).unstarted(task);
    }

    static void join(Thread thread, Duration patience) {
        try {
            thread.join(Math.max(1, patience.toMillis()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static void close(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            System.getLogger(Wire.class.getName()).log(System.Logger.Level.DEBUG, "A close failed", e);
        }
    }
}
