package org.itapi.netty;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.ByteArrayOutputStream;
import java.net.SocketAddress;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.itapi.testing.Deadline;

/** One channel, and what its pipeline has been given. */
final class Peer extends SimpleChannelInboundHandler<ByteBuf> {
    /** A server channel and the peers that it has accepted. */
    record Server(Channel channel, BlockingQueue<Peer> accepted) {
        Peer next() throws InterruptedException {
            Peer peer = accepted.poll(60, TimeUnit.SECONDS);
            assertNotNull(peer, "No peer was accepted");
            return peer;
        }

        SocketAddress address() {
            return channel.localAddress();
        }
    }

    record Pair(Peer client, Peer server) {
        void exchange() {
            client.sendTo(server, 100);
            server.sendTo(client, 20_000);
        }
    }

    final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    volatile RdmaSocketChannel channel;
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();

    static Server listen(ServerBootstrap bootstrap) {
        var accepted = new LinkedBlockingQueue<Peer>();
        bootstrap.childHandler(new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel child) {
                var peer = new Peer();
                child.pipeline().addLast(peer);
                accepted.add(peer);
            }
        });
        return new Server(bootstrap.bind(Stack.ANY_PORT).syncUninterruptibly().channel(), accepted);
    }

    static Peer connect(Bootstrap bootstrap, SocketAddress address) {
        var peer = new Peer();
        bootstrap.handler(peer).connect(address).syncUninterruptibly();
        return peer;
    }

    static Pair pair(ServerBootstrap server, Bootstrap client) throws InterruptedException {
        Server listening = listen(server);
        return new Pair(connect(client, listening.address()), listening.next());
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    int count() {
        return received.size();
    }

    void sendTo(Peer other, int length) {
        channel.writeAndFlush(Unpooled.wrappedBuffer(bytes(length))).syncUninterruptibly();
        other.expect(bytes(length));
    }

    /** Waits for exactly these bytes, and forgets them. */
    void expect(byte[] bytes) {
        Deadline.await(bytes.length + " bytes", () -> count() >= bytes.length);
        assertArrayEquals(bytes, received.toByteArray());
        received.reset();
    }

    void awaitClose() {
        Deadline.await("the channel's close", () -> channel.closeFuture().isDone());
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        channel = (RdmaSocketChannel) context.channel();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        received.writeBytes(ByteBufUtil.getBytes(bytes));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        failure.complete(cause);
    }
}
