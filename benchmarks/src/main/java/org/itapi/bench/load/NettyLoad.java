package org.itapi.bench.load;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.itapi.InterfaceAdapter;
import org.itapi.netty.RdmaIoHandler;
import org.itapi.netty.RdmaServerSocketChannel;
import org.itapi.netty.RdmaSocketChannel;
import org.itapi.sockets.RdmaSockets;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.Json;
import org.itapi.tools.support.Jvm;

/**
 * One Netty program on any transport, with its client in a second process. Arguments: {@code TRANSPORT SAMPLES TEST SECONDS
 * CPU CPU}. The transport is {@code epoll}, an adapter, or an adapter and {@link #ON_EPOLL}; the test is {@code bulk}, or the
 * number of connections that echo.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failure reaches exceptionCaught.
public final class NettyLoad {
    /** Puts our channels on epoll's loop. */
    public static final String ON_EPOLL = "+epoll";

    private static final int ARGUMENTS = 6;
    private static final int MESSAGE = 64;
    private static final int BLOCK = 64 << 10;
    private static final int MIB = 1 << 20;

    private final EventLoopGroup group;
    private final ChannelFactory<? extends ServerChannel> servers;
    private final ChannelFactory<? extends Channel> clients;
    private final int samples;
    private final boolean bulk;

    /** Round trips, or bytes that have arrived. */
    private final AtomicLong done = new AtomicLong();

    private NettyLoad(String[] arguments, String cpu) {
        // First, so that the JDK, Netty and the SDK see the one CPU that they have.
        Affinity.pin(Integer.parseInt(cpu));
        String transport = arguments[0];
        if (transport.equals("epoll")) {
            servers = EpollServerSocketChannel::new;
            clients = EpollSocketChannel::new;
        } else {
            var rdma = RdmaSockets.on(InterfaceAdapter.open(transport.replace(ON_EPOLL, "")));
            servers = () -> new RdmaServerSocketChannel(rdma);
            clients = () -> new RdmaSocketChannel(rdma);
        }
        group = new MultiThreadIoEventLoopGroup(
                1,
                new DefaultThreadFactory("loop", true),
                transport.endsWith("epoll") ? EpollIoHandler.newFactory() : RdmaIoHandler.newFactory());
        samples = Integer.parseInt(arguments[1]);
        bulk = arguments[2].equals("bulk");
    }

    public static void main(String[] arguments) {
        if (arguments.length == ARGUMENTS) {
            new NettyLoad(arguments, arguments[5]).serve(arguments);
        } else {
            ChildJvm.exitWithParent();
            new NettyLoad(arguments, arguments[4]).measure(arguments);
        }
    }

    private void serve(String[] arguments) {
        var address = (InetSocketAddress) new ServerBootstrap()
                .group(group)
                .channelFactory(servers)
                .childHandler(each(bulk ? Source::new : Mirror::new))
                .bind(InetAddress.getLoopbackAddress(), 0)
                .syncUninterruptibly()
                .channel()
                .localAddress();
        List<String> withPort = Stream.concat(Stream.of(arguments), Stream.of(String.valueOf(address.getPort())))
                .toList();
        try (var client = ChildJvm.start(NettyLoad.class, withPort)) {
            for (int i = 0; i < samples; i++) {
                System.out.println(client.awaitAnnouncement());
            }
        }
    }

    private void measure(String[] arguments) {
        Bootstrap bootstrap =
                new Bootstrap().group(group).channelFactory(clients).handler(each(bulk ? Sink::new : Asker::new));
        for (int i = bulk ? 1 : Integer.parseInt(arguments[2]); i > 0; i--) {
            bootstrap
                    .connect(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[ARGUMENTS]))
                    .syncUninterruptibly();
        }
        Jvm.warmUp(Duration.ofSeconds(10), () -> {
            Harness.pause(Jvm.WARM_UP_PASS.multipliedBy(3));
            return Jvm.compileMillis();
        });
        for (int i = 0; i < samples; i++) {
            long start = System.nanoTime();
            long before = done.get();
            Harness.pause(Duration.ofNanos((long) (Double.parseDouble(arguments[3]) * 1e9)));
            double rate = (done.get() - before) * 1e9 / (System.nanoTime() - start);
            ChildJvm.announce(Json.of(bulk ? Map.of("mib_per_s", rate / MIB) : Map.of("round_trips_per_s", rate)));
        }
        // The server ends this process.
        Harness.pause(Duration.ofMinutes(1));
    }

    private static ChannelHandler each(Supplier<ChannelHandler> handler) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(handler.get());
            }
        };
    }

    private static ByteBuf constant(int length) {
        return Unpooled.unreleasableBuffer(Unpooled.directBuffer(length).writeZero(length));
    }

    private static int consume(Object message) {
        var bytes = (ByteBuf) message;
        int length = bytes.readableBytes();
        bytes.release();
        return length;
    }

    /** Its peer is killed at the end, so a failure is no news. */
    private static class ServerSide extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    /** Ends the program with any connection, so that no figure comes from a part of the load. */
    private static class ClientSide extends ChannelInboundHandlerAdapter {
        @Override
        public void channelInactive(ChannelHandlerContext context) {
            System.exit(1);
        }
    }

    private static final class Mirror extends ServerSide {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            context.writeAndFlush(message, context.voidPromise());
        }
    }

    private final class Asker extends ClientSide {
        private final ByteBuf question = constant(MESSAGE);
        private int received;

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.writeAndFlush(question.duplicate(), context.voidPromise());
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            received += consume(message);
            if (received == MESSAGE) {
                received = 0;
                done.setRelease(done.getPlain() + 1);
                channelActive(context);
            }
        }
    }

    private static final class Source extends ServerSide {
        private final ByteBuf block = constant(BLOCK);

        @Override
        public void channelActive(ChannelHandlerContext context) {
            while (context.channel().isWritable()) {
                context.write(block.duplicate(), context.voidPromise());
            }
            context.flush();
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (context.channel().isWritable()) {
                channelActive(context);
            }
        }
    }

    /** The receiver counts, since a loop that always has more to write may not read an answer for a second. */
    private final class Sink extends ClientSide {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            done.setRelease(done.getPlain() + consume(message));
        }
    }
}
