package org.itapi.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.testsuite.transport.TestsuitePermutation;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractSocketReuseFdTest;
import io.netty.testsuite.transport.socket.AbstractSocketShutdownOutputByPeerTest;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketChannelEOFTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import io.netty.testsuite.transport.socket.SocketConnectionAttemptTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputBySelfTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import io.netty.testsuite.transport.socket.TrafficShapingHandlerTest;
import io.netty.testsuite.transport.socket.WriteBeforeRegisteredTest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;

/** Netty's own socket tests, on our channels. {@link SuiteCoverageTest} lists those that are left out. */
@Tag("slow")
@Timeout(120)
class NettySuiteTest {
    /** With {@code -Dsuite.full=true}, each test runs with all three of the suite's allocators. */
    private static final List<ByteBufAllocator> ALLOCATORS =
            Stacks.FULL ? TestsuitePermutation.allocator() : List.of(ByteBufAllocator.DEFAULT);

    private static Stacks stacks;

    @BeforeAll
    static void open() {
        stacks = new Stacks();
    }

    @AfterAll
    static void close() {
        stacks.close();
    }

    @Nested
    class Addresses extends SocketAddressesTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }

        @Override
        protected void assertAddress(SocketAddress address) {
            var inet = (InetSocketAddress) address;
            assertTrue(inet.getPort() > 0 && inet.getAddress().isLoopbackAddress(), inet::toString);
        }
    }

    @Nested
    class AutoRead extends SocketAutoReadTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class BufRelease extends SocketBufReleaseTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class CancelWrite extends SocketCancelWriteTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    @Execution(CONCURRENT)
    class ChannelEOF extends SocketChannelEOFTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return stacks.relayedClients();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    @Execution(CONCURRENT)
    class ChannelNotYetConnected extends SocketChannelNotYetConnectedTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return stacks.relayedClients();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class CloseForcibly extends SocketCloseForciblyTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class CompositeBufferGatheringWrite extends CompositeBufferGatheringWriteTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class ConditionalWritability extends SocketConditionalWritabilityTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class Connect extends SocketConnectTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    @Execution(CONCURRENT)
    class ConnectionAttempt extends SocketConnectionAttemptTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return stacks.refusedClients();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }

        @BeforeEach
        void aimsOnlyAtOurListener() throws ReflectiveOperationException {
            assertEquals(stacks.silentAddress(), Stacks.badHostOfSuite());
        }
    }

    @Nested
    class DataReadInitialState extends SocketDataReadInitialStateTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class Echo extends SocketEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    @Execution(CONCURRENT)
    class ExceptionHandling extends SocketExceptionHandlingTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class FileRegion extends SocketFileRegionTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class FixedLengthEcho extends SocketFixedLengthEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class GatheringWrite extends SocketGatheringWriteTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class HalfClosed extends SocketHalfClosedTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class MultipleConnect extends SocketMultipleConnectTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class ObjectEcho extends SocketObjectEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    @Execution(CONCURRENT)
    class ReadPending extends SocketReadPendingTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class ReuseFd extends AbstractSocketReuseFdTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }

        @Override
        protected SocketAddress newSocketAddress() {
            return Stack.ANY_PORT;
        }
    }

    @Nested
    class Rst extends SocketRstTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class ShutdownOutputBySelf extends SocketShutdownOutputBySelfTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return stacks.relayedClients();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class SpdyEcho extends SocketSpdyEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class SslEcho extends SocketSslEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairsInTurn();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class SslGreeting extends SocketSslGreetingTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class SslSessionReuse extends SocketSslSessionReuseTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class StartTls extends SocketStartTlsTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class StringEcho extends SocketStringEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    @Nested
    class TrafficShapingHandler extends TrafficShapingHandlerTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return stacks.pairsInTurn();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }

        @Override
        protected void configure(ServerBootstrap server, Bootstrap client, ByteBufAllocator allocator) {
            super.configure(server, client, allocator);
            server.handler(new ChannelInboundHandlerAdapter() {
                @Override
                public void channelRead(ChannelHandlerContext context, Object child) {
                    ((Channel) child).pipeline().addFirst(new WholeMessages());
                    context.fireChannelRead(child);
                }
            });
        }
    }

    @Nested
    class WriteBeforeRegistered extends WriteBeforeRegisteredTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return stacks.refusedClients();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return ALLOCATORS;
        }
    }

    /** The suite's own subclass has a TCP peer. */
    @Nested
    class ShutdownOutputByPeer extends AbstractSocketShutdownOutputByPeerTest<Socket> {
        private final AtomicReference<Stack> current = new AtomicReference<>();

        @Override
        protected List<BootstrapFactory<ServerBootstrap>> newFactories() {
            return stacks.servers(current::set);
        }

        @Override
        protected Socket newSocket() {
            try {
                return current.get().sockets.socketFactory().createSocket();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        protected void connect(Socket peer, SocketAddress address) throws IOException {
            peer.connect(address);
        }

        @Override
        protected void write(Socket peer, int data) throws IOException {
            peer.getOutputStream().write(data);
        }

        @Override
        protected void shutdownOutput(Socket peer) throws IOException {
            peer.shutdownOutput();
        }

        @Override
        protected void close(Socket peer) throws IOException {
            peer.close();
        }
    }

    /** The traffic test's server drops a message that is split between reads, which no stream rules out. */
    private static final class WholeMessages extends ByteToMessageDecoder {
        private static final int MESSAGE = 1024;

        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf bytes, List<Object> messages) {
            if (bytes.readableBytes() >= MESSAGE) {
                messages.add(bytes.readRetainedSlice(bytes.readableBytes() / MESSAGE * MESSAGE));
            }
        }
    }
}
