package org.itapi.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFactory;
import io.netty.channel.DefaultEventLoopGroup;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.itapi.InterfaceAdapter;
import org.itapi.sockets.RdmaSocketOptions;
import org.itapi.sockets.RdmaSockets;

/** An adapter with its sockets, and a group of one kind of loop for each side. */
final class Stack implements AutoCloseable {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    enum Loop {
        RDMA,
        NIO,
        /** One that does no I/O at all. */
        PLAIN;

        @SuppressWarnings("deprecation") // Applications still use such loops.
        EventLoopGroup group(int threads) {
            return switch (this) {
                case RDMA -> new MultiThreadIoEventLoopGroup(threads, RdmaIoHandler.newFactory(128));
                case NIO -> new MultiThreadIoEventLoopGroup(threads, NioIoHandler.newFactory());
                case PLAIN -> new DefaultEventLoopGroup(threads);
            };
        }
    }

    final InterfaceAdapter adapter;
    final RdmaSockets sockets;
    final EventLoopGroup servers;
    final EventLoopGroup clients;

    Stack(String adapter, Loop loop) {
        this(InterfaceAdapter.open(adapter), RdmaSocketOptions.defaults(), loop, 1);
    }

    Stack(InterfaceAdapter adapter, RdmaSocketOptions options, Loop loop, int threads) {
        this.adapter = adapter;
        sockets = RdmaSockets.on(adapter, options);
        servers = loop.group(threads);
        clients = loop.group(threads);
    }

    ServerBootstrap server() {
        ChannelFactory<RdmaServerSocketChannel> factory = () -> new RdmaServerSocketChannel(sockets);
        return new ServerBootstrap().group(servers).channelFactory(factory);
    }

    Bootstrap client() {
        return client(() -> new RdmaSocketChannel(sockets));
    }

    Bootstrap client(ChannelFactory<RdmaSocketChannel> factory) {
        return new Bootstrap().group(clients).channelFactory(factory);
    }

    static void shutDown(EventLoopGroup group) {
        group.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
    }

    @Override
    public void close() {
        shutDown(clients);
        shutDown(servers);
        sockets.close();
        adapter.close();
    }
}
