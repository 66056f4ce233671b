package org.itapi.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.netty.Peer.Pair;
import org.itapi.netty.Peer.Server;
import org.itapi.netty.Stack.Loop;
import org.itapi.testing.Deadline;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How channels and event loops come and go. */
@Timeout(120)
@SuppressWarnings("FutureReturnValueIgnored")
class LoopTest {
    @ParameterizedTest
    @EnumSource
    void aLoopThatShutsDownClosesItsChannelsInOrder(Loop loop) throws Exception {
        try (var stack = new Stack("shm", loop)) {
            Server server = Peer.listen(stack.server().childOption(ChannelOption.AUTO_READ, false));
            var pair = new Pair(Peer.connect(stack.client(), server.address()), server.next());
            pair.client()
                    .channel
                    .writeAndFlush(Unpooled.wrappedBuffer(Peer.bytes(2000)))
                    .sync();

            Stack.shutDown(stack.clients);
            assertFalse(pair.client().channel.isOpen());
            pair.server().channel.config().setAutoRead(true);
            pair.server().expect(Peer.bytes(2000));
            pair.server().awaitClose();
            assertFalse(pair.server().failure.isDone());

            Stack.shutDown(stack.servers);
            assertFalse(server.channel().isOpen());
        }
    }

    @ParameterizedTest
    @EnumSource
    void aChannelMovesToAnotherLoopAndOutlivesItsFirst(Loop first) throws Exception {
        try (var stack = new Stack("shm", first)) {
            Pair pair = Peer.pair(stack.server(), stack.client());
            pair.client().channel.deregister().sync();
            pair.server()
                    .channel
                    .writeAndFlush(Unpooled.wrappedBuffer(Peer.bytes(500)))
                    .sync();
            Stack.shutDown(stack.clients);

            stack.servers.register(pair.client().channel).sync();
            pair.client().expect(Peer.bytes(500));
            pair.exchange();
        }
    }

    @Test
    void connectionsBeyondALoopsPlacesAndOnOtherAdaptersWorkToo() throws Exception {
        EventLoopGroup small = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory(2));
        try (var shm = new Stack("shm", Loop.RDMA);
                var iwarp = new Stack("iwarp", Loop.RDMA)) {
            for (int i = 0; i < 6; i++) {
                Stack stack = i % 3 == 2 ? iwarp : shm;
                Peer.pair(stack.server(), stack.client().clone(small)).exchange();
            }
            Stack.shutDown(small);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closingTheSocketsOrTheirAdapterClosesTheChannelsAndSparesTheLoop(boolean adapter) throws Exception {
        try (var stack = new Stack("shm", Loop.RDMA);
                var next = new Stack("shm", Loop.RDMA)) {
            Server server = Peer.listen(stack.server());
            var pair = new Pair(Peer.connect(stack.client(), server.address()), server.next());
            if (adapter) {
                stack.adapter.close();
            } else {
                stack.sockets.close();
            }
            pair.client().awaitClose();
            pair.server().awaitClose();
            server.channel().closeFuture().sync();
            assertInstanceOf(
                    IOException.class,
                    stack.client()
                            .handler(new Peer())
                            .connect(server.address())
                            .await()
                            .cause());

            Peer.pair(next.server(), next.client().clone(stack.clients)).exchange();
            Stack.shutDown(stack.clients);
        }
    }

    /** Our loop has no tick, so a lost wake-up would hang this. */
    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void noTaskOrTimerIsMissed(String adapter) throws Exception {
        try (var stack = new Stack(adapter, Loop.RDMA)) {
            EventLoop loop = stack.clients.next();
            runTasks(loop);
            Pair pair = Peer.pair(stack.server(), stack.client());
            pair.exchange();
            runTasks(loop);
            loop.submit(() -> Thread.currentThread().interrupt()).sync();
            assertFalse(loop.schedule(() -> Thread.currentThread().isInterrupted(), 20, TimeUnit.MILLISECONDS)
                    .get());
            pair.exchange();
        }
    }

    @Test
    void aLoopWithNothingToDoSleeps() throws Exception {
        try (var stack = new Stack("shm", Loop.RDMA)) {
            Peer.pair(stack.server(), stack.client()).exchange();
            Thread thread = stack.servers.submit(Thread::currentThread).get();
            Deadline.await("the loop's sleep", () -> thread.getState() == Thread.State.TIMED_WAITING);
        }
    }

    @Test
    void ourLoopRefusesOtherChannels() throws Exception {
        EventLoopGroup group = Loop.RDMA.group(1);
        var nio = new NioSocketChannel();
        assertInstanceOf(
                IllegalStateException.class, group.register(nio).await().cause());
        nio.unsafe().closeForcibly();
        Stack.shutDown(group);
        var refusal = assertThrows(IllegalArgumentException.class, () -> RdmaIoHandler.newFactory(0));
        assertTrue(refusal.getMessage().contains("Give 1 or more"));
    }

    private static void runTasks(EventLoop loop) throws Exception {
        var random = new Random(17);
        var ran = new AtomicInteger();
        for (int i = 1; i <= 200; i++) {
            // So that tasks meet the loop as it polls, as it falls asleep, and asleep.
            for (long until = System.nanoTime() + random.nextInt(100_000); System.nanoTime() < until; ) {
                Thread.onSpinWait();
            }
            assertEquals(i, loop.submit(ran::incrementAndGet).get());
        }
    }
}
