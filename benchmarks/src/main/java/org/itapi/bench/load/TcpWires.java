package org.itapi.bench.load;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** The JDK's socket channels, with direct buffers: on one selector if they are polled, and else blocking. */
final class TcpWires implements Wires {
    private record Wire(SocketChannel socket, ByteBuffer source, ByteBuffer sink) {}

    private final ServerSocketChannel listener;
    private final Selector selector;
    private final boolean polled;
    private final List<Wire> wires = new ArrayList<>();
    private final Consumer<SelectionKey> handler = this::ready;
    private IntConsumer arrived = _ -> {};

    TcpWires(int count, boolean polled) throws IOException {
        this.polled = polled;
        listener = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), count);
        selector = Selector.open();
    }

    @Override
    public InetSocketAddress address() {
        return (InetSocketAddress) listener.socket().getLocalSocketAddress();
    }

    @Override
    public void connect(InetSocketAddress peer) throws IOException {
        add(SocketChannel.open(peer));
    }

    @Override
    public void accept() throws IOException {
        add(listener.accept());
    }

    private void add(SocketChannel socket) throws IOException {
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
        if (polled) {
            socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, wires.size());
        }
        wires.add(new Wire(socket, ByteBuffer.allocateDirect(MESSAGE), ByteBuffer.allocateDirect(MESSAGE)));
    }

    @Override
    public void send(int wire) {
        ByteBuffer source = wires.get(wire).source.clear();
        try {
            while (source.hasRemaining()) {
                wires.get(wire).socket.write(source);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void receive(int wire) {
        while (!read(wires.get(wire))) {
            // A stream may split a message.
        }
    }

    @Override
    public boolean poll(IntConsumer arrived) {
        this.arrived = arrived;
        try {
            return selector.selectNow(handler) > 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void ready(SelectionKey key) {
        int wire = (Integer) key.attachment();
        if (read(wires.get(wire))) {
            arrived.accept(wire);
        }
    }

    /** Reads once, and tells whether the message is whole. */
    private static boolean read(Wire wire) {
        try {
            if (wire.socket.read(wire.sink) < 0) {
                throw new EOFException("The peer closed its socket.");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (wire.sink.hasRemaining()) {
            return false;
        }
        wire.sink.clear();
        return true;
    }
}
