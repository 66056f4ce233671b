package org.itapi.netty;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.DefaultFileRegion;
import java.io.ByteArrayOutputStream;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Random;
import org.itapi.netty.Peer.Pair;
import org.itapi.netty.Peer.Server;
import org.itapi.netty.Stack.Loop;
import org.itapi.testing.Deadline;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** What a channel does on each adapter and each kind of loop, beyond what Netty's own suite asks. */
@ParameterizedClass
@CsvSource({"shm, RDMA", "iwarp, RDMA", "shm, PLAIN", "iwarp, NIO"})
@Timeout(120)
@SuppressWarnings("FutureReturnValueIgnored")
record ChannelTest(String adapter, Loop loop) {
    private static Stack stack;

    @BeforeParameterizedClassInvocation
    static void open(String adapter, Loop loop) {
        stack = new Stack(adapter, loop);
    }

    @AfterParameterizedClassInvocation
    static void close() {
        stack.close();
    }

    @Test
    void everyKindOfMessageArrivesInOrder(@TempDir Path folder) throws Exception {
        Pair pair = Peer.pair(stack.server(), stack.client());
        byte[] pool = Peer.bytes(300_000);
        Path file = Files.write(folder.resolve("region"), pool);
        var random = new Random(17);
        var sent = new ByteArrayOutputStream();
        var writes = new ArrayList<ChannelFuture>();
        for (int i = 0; i < 120; i++) {
            int length = i % 7 == 0 ? 0 : random.nextInt(1 << random.nextInt(19));
            int at = random.nextInt(pool.length - length);
            Object message = switch (random.nextInt(5)) {
                case 0 -> Unpooled.wrappedBuffer(pool, at, length);
                case 1 -> Unpooled.wrappedBuffer(pool, at, length).asReadOnly();
                case 2 -> pair.client().channel.alloc().directBuffer().writeBytes(pool, at, length);
                case 3 ->
                    Unpooled.wrappedBuffer(
                            Unpooled.wrappedBuffer(pool, at, length / 2),
                            Unpooled.wrappedBuffer(pool, at + length / 2, length - length / 2));
                default -> new DefaultFileRegion(file.toFile(), at, length);
            };
            sent.write(pool, at, length);
            writes.add(pair.client().channel.write(message));
            if (random.nextInt(4) == 0) {
                pair.client().channel.flush();
            }
        }
        pair.client().channel.flush();
        pair.server().expect(sent.toByteArray());
        writes.forEach(ChannelFuture::syncUninterruptibly);
    }

    @Test
    void oneBufferMayBeWrittenManyTimes() throws Exception {
        Pair pair = Peer.pair(stack.server(), stack.client());
        ByteBuf shared = pair.client().channel.alloc().directBuffer().writeBytes(Peer.bytes(3000));
        var sent = new ByteArrayOutputStream();
        for (int i = 0; i < 20; i++) {
            sent.writeBytes(ByteBufUtil.getBytes(shared));
            pair.client().channel.write(shared.retain());
        }
        pair.client().channel.writeAndFlush(Unpooled.EMPTY_BUFFER).sync();
        pair.server().expect(sent.toByteArray());
        assertTrue(shared.release());
    }

    @Test
    void aReaderThatStopsHoldsTheWriterBack() throws Exception {
        Pair pair = Peer.pair(
                stack.server().childOption(ChannelOption.AUTO_READ, false).childOption(ChannelOption.SO_RCVBUF, 65_536),
                stack.client());
        byte[] bytes = Peer.bytes(1 << 20);
        ChannelFuture write = pair.client().channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));

        assertFalse(write.await(30));
        assertFalse(pair.client().channel.isWritable());
        assertEquals(0, pair.server().count());
        pair.server().channel.read();
        Deadline.await("one read", () -> pair.server().count() > 0);
        assertFalse(write.isDone());

        pair.server().channel.config().setAutoRead(true);
        pair.server().expect(bytes);
        write.sync();
        Deadline.await("writability", pair.client().channel::isWritable);
    }

    @Test
    void bytesThatWereNotAskedForOutlastThePeersClose() throws Exception {
        Pair pair = Peer.pair(
                stack.server().childOption(ChannelOption.AUTO_READ, false),
                stack.client().option(ChannelOption.SO_LINGER, 30));
        pair.client().channel.writeAndFlush(Unpooled.wrappedBuffer(Peer.bytes(3000)));
        pair.client().channel.close().sync();

        assertTrue(pair.server().channel.isActive());
        pair.server().channel.config().setAutoRead(true);
        pair.server().expect(Peer.bytes(3000));
        pair.server().awaitClose();
        assertFalse(pair.server().failure.isDone());
    }

    @Test
    void aCloseFailsAndReleasesWhatIsUnsent(@TempDir Path folder) throws Exception {
        Pair pair = Peer.pair(
                stack.server().childOption(ChannelOption.AUTO_READ, false).option(ChannelOption.SO_RCVBUF, 8192),
                stack.client());
        Path file = Files.write(folder.resolve("region"), new byte[200_000]);
        var region = new DefaultFileRegion(file.toFile(), 0, 200_000);
        ChannelFuture write = pair.client().channel.writeAndFlush(region);
        pair.client().channel.close();

        assertInstanceOf(ClosedChannelException.class, write.await().cause());
        assertEquals(0, region.refCnt());
    }

    @Test
    void aResetFailsAWriteThatWaitsForRoom() throws Exception {
        Pair pair = Peer.pair(
                stack.server()
                        .childOption(ChannelOption.AUTO_READ, false)
                        .childOption(ChannelOption.SO_LINGER, 0)
                        .childOption(ChannelOption.SO_RCVBUF, 8192),
                stack.client());
        ChannelFuture write = pair.client().channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1 << 20]));
        pair.server().channel.close();

        Throwable cause = write.await().cause();
        assertTrue(cause instanceof SocketException || cause instanceof ClosedChannelException, "" + cause);
        pair.client().awaitClose();
    }

    @Test
    void aServerThatDoesNotAcceptKeepsABacklog() throws Exception {
        Server server = Peer.listen(
                stack.server().option(ChannelOption.AUTO_READ, false).option(ChannelOption.SO_BACKLOG, 1));
        Peer first = Peer.connect(stack.client(), server.address());
        first.channel.writeAndFlush(Unpooled.wrappedBuffer(Peer.bytes(10))).sync();
        var second = new Peer();
        ChannelFuture beyond = stack.client().handler(second).connect(server.address());
        assertFalse(beyond.await(30));
        assertNull(server.accepted().peek());

        server.channel().read();
        server.next().expect(Peer.bytes(10));
        beyond.sync();

        server.channel().close().sync();
        assertInstanceOf(SocketException.class, second.failure.get());
        assertTrue(first.channel.isActive());
    }

    @Test
    void aConnectThatFailsSaysWhyAndClosesTheChannel() throws Exception {
        InetSocketAddress silent;
        try (var requests = stack.adapter.createRequestDispatcher(4)) {
            silent = stack.adapter.listen(Stack.ANY_PORT, requests).address();
            assertInstanceOf(ConnectTimeoutException.class, failureOfConnect(silent, null, 30));

            ChannelFuture cancelled = stack.client().handler(new Peer()).connect(silent);
            Deadline.await("the registration", cancelled.channel()::isRegistered);
            // Twice, since the bootstrap starts the connect in a task of its own.
            cancelled.channel().eventLoop().submit(() -> {}).sync();
            cancelled.channel().eventLoop().submit(() -> {}).sync();
            assertTrue(cancelled.cancel(false));
            cancelled.channel().closeFuture().sync();
        }
        Throwable refused = failureOfConnect(silent, null, 60_000);
        assertInstanceOf(ConnectException.class, refused);
        assertTrue(refused.getMessage().startsWith("Connection refused"), refused::toString);
        Throwable port = failureOfConnect(silent, silent, 60_000);
        assertInstanceOf(BindException.class, port.getCause());
        assertTrue(port.getMessage().contains("Bind it to port 0"), port::toString);
    }

    @Test
    void mistakesAreRefused() throws Exception {
        Server server = Peer.listen(stack.server());
        var second = stack.server().childHandler(new Peer());
        assertInstanceOf(
                BindException.class, second.bind(server.address()).await().cause());
        assertInstanceOf(
                UnresolvedAddressException.class,
                second.bind(InetSocketAddress.createUnresolved("localhost", 0))
                        .await()
                        .cause());

        var pair = new Pair(Peer.connect(stack.client(), server.address()), server.next());
        assertInstanceOf(
                UnsupportedOperationException.class,
                pair.client().channel.writeAndFlush("text").await().cause());
        pair.exchange();
    }

    @Test
    void aBlockingSocketIsAPeer() throws Exception {
        Server server = Peer.listen(stack.server().childOption(ChannelOption.ALLOW_HALF_CLOSURE, true));
        try (Socket socket = stack.sockets.socketFactory().createSocket()) {
            socket.connect(server.address());
            Peer peer = server.next();
            assertEquals(socket.getLocalSocketAddress(), peer.channel.remoteAddress());
            socket.getOutputStream().write(Peer.bytes(50_000));
            socket.shutdownOutput();
            peer.expect(Peer.bytes(50_000));
            Deadline.await("the half close", peer.channel::isInputShutdown);

            peer.channel
                    .writeAndFlush(Unpooled.wrappedBuffer(Peer.bytes(60_000)))
                    .addListener(_ -> peer.channel.close());
            assertArrayEquals(Peer.bytes(60_000), socket.getInputStream().readAllBytes());
        }
    }

    private static Throwable failureOfConnect(SocketAddress to, SocketAddress from, int timeoutMs) throws Exception {
        ChannelFuture connect = stack.client()
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, timeoutMs)
                .handler(new Peer())
                .connect(to, from);
        Throwable cause = connect.await().cause();
        assertFalse(connect.channel().isOpen());
        return cause;
    }
}
