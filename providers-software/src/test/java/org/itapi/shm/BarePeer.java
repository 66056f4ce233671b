package org.itapi.shm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.itapi.Endpoint;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;

/** The socket and the shared memory of an shm peer, with no provider behind them: a test says what they carry. */
public final class BarePeer implements AutoCloseable {
    private final Epoll epoll = new Epoll();
    private final Arena arena = Arena.ofShared();
    private final UnixSocket.Envelope envelope = new UnixSocket.Envelope(arena);
    private final List<Integer> files = new ArrayList<>();
    private UnixSocket socket = UnixSocket.open(epoll);

    /** Connects to a listener, and says nothing. */
    public static BarePeer dial(InetSocketAddress listener) {
        var peer = new BarePeer();
        Libc.Call.CONNECT.check(peer.socket.connect(listener.getPort()), "connect");
        return peer;
    }

    /** Tells whether the other side has hung up, and drops what it said before. */
    public boolean isDropped() {
        UnixSocket.Arrival arrival;
        while ((arrival = socket.receive(envelope)) == UnixSocket.Arrival.MESSAGE) {
            Libc.close(envelope.descriptor());
        }
        return arrival == UnixSocket.Arrival.END;
    }

    static ControlMessages.Hello hello(boolean threeWay, int inbound, int outbound, int privateData) {
        return new ControlMessages.Hello(
                threeWay,
                true,
                inbound,
                outbound,
                0,
                new InetSocketAddress(Node.LOOPBACK, 1),
                Node.LOOPBACK,
                ByteBuffer.allocate(privateData));
    }

    /** Makes a proper request, has the node accept it, and returns this side of the channel. */
    Channel establish(Node node, Endpoint endpoint) {
        int file = file(Channel.SIZE);
        send(ControlMessages.encode(hello(false, 16, 4, 0)), file);
        node.requests.take(Node.WAIT).accept(endpoint);
        return channel(map(file), true);
    }

    static Channel channel(MemorySegment memory, boolean connector) {
        return new Channel(memory, memory, connector);
    }

    /** Connects properly, asks for Reads, and takes none of their answers. */
    public void askForReads(Node node, Endpoint endpoint, RemoteBuffer source, int count) {
        read(establish(node, endpoint), source, count);
    }

    /** Starts a channel's traffic with Reads. */
    void read(Channel channel, RemoteBuffer source, int count) {
        var out = new Outbox(channel);
        for (int i = 0; i < count; i++) {
            out.fields(source.key(), i, source.address(), source.length(), 0);
            out.publish(Cell.READ, 0, 0);
        }
        socket.ring();
    }

    /** Listens, has an endpoint connect, and from then on is that connection. */
    void answer(Consumer<InetSocketAddress> connect) {
        int port;
        do {
            port = ShmListener.anyPort();
        } while (!socket.listen(port));
        connect.accept(new InetSocketAddress(Node.LOOPBACK, port));
        UnixSocket listener = socket;
        Deadline.await("the connect", () -> (socket = listener.accept()) != null);
        listener.close();
    }

    /** Waits for a message of one kind, and returns the descriptor that came with it, or -1. */
    int await(Class<? extends ControlMessages.Message> kind) {
        Deadline.await("a " + kind.getSimpleName() + " message", () -> {
            if (socket.receive(envelope) != UnixSocket.Arrival.MESSAGE || envelope.isBell()) {
                return false;
            }
            files.add(envelope.descriptor());
            return kind.isInstance(ControlMessages.decode(envelope.bytes()));
        });
        return envelope.descriptor();
    }

    /** Makes a sealed file, which is closed with this peer. */
    int file(long size) {
        files.add(SharedFile.create("test", size));
        return files.getLast();
    }

    /** Makes a file that could shrink under whoever maps it. */
    int unsealedFile(long size) {
        files.add(Libc.Call.MEMFD_CREATE.run(arena.allocateFrom("test").address(), 1, 0));
        Libc.Call.FTRUNCATE.check(Libc.Call.FTRUNCATE.run(files.getLast(), size, 0), "size a file");
        return files.getLast();
    }

    MemorySegment map(int file) {
        return SharedFile.map(file, SharedFile.sealedSize(file), SharedFile.Mode.WRITABLE, arena, _ -> {});
    }

    void send(byte[] message, int file) {
        socket.send(Arrays.copyOf(message, Math.min(message.length, ControlMessages.LONGEST)), file);
    }

    UnixSocket socket() {
        return socket;
    }

    @Override
    public void close() {
        socket.close();
        files.forEach(Libc::close);
        arena.close();
        epoll.close();
    }
}
