package org.itapi.netty;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.List;
import org.itapi.netty.Stack.Loop;
import org.itapi.testing.Child;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A peer in another process, which names only its channel class. */
@Tag("slow")
@Timeout(120)
class ProcessTest {
    @ParameterizedTest
    @CsvSource({"shm, RDMA", "iwarp, RDMA", "shm, NIO"})
    void aPeerOnTheDefaultAdapterEchoesAndItsDeathIsAReset(String adapter, Loop loop) throws Exception {
        try (var stack = new Stack(adapter, loop)) {
            Peer client;
            try (var child = new Child(
                    List.of("env", "ITAPI_ADAPTER=" + adapter), List.of("-XX:TieredStopAtLevel=1"), Echo.class, loop)) {
                int port = Integer.parseInt(child.awaitReply());
                client = Peer.connect(stack.client(), new InetSocketAddress(Stack.ANY_PORT.getAddress(), port));
                client.sendTo(client, 10);
                client.sendTo(client, 3 << 20);
            }
            client.awaitClose();
            Throwable cause = client.failure.getNow(null);
            assertInstanceOf(SocketException.class, cause);
            assertTrue(cause.getMessage().startsWith("Connection reset"), cause::toString);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    static final class Echo extends ChannelInboundHandlerAdapter {
        public static void main(String[] arguments) throws InterruptedException {
            var address = (InetSocketAddress) new ServerBootstrap()
                    .group(Loop.valueOf(arguments[0]).group(1))
                    .channel(RdmaServerSocketChannel.class)
                    .childHandler(new Echo())
                    .bind(Stack.ANY_PORT)
                    .sync()
                    .channel()
                    .localAddress();
            Child.reply(address.getPort());
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            context.writeAndFlush(message);
        }
    }
}
