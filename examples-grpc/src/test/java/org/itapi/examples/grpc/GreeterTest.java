package org.itapi.examples.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.itapi.InterfaceAdapter;
import org.itapi.Operation;
import org.itapi.netty.RdmaIoHandler;
import org.itapi.sockets.RdmaSockets;
import org.itapi.testing.Child;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
@Timeout(180)
class GreeterTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void callsAndStreamsGoByRdma(String name) throws Exception {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory());
        try (var adapter = InterfaceAdapter.open(name);
                var rdma = RdmaSockets.on(adapter)) {
            Server server = Greeter.serve(rdma, group, new InetSocketAddress(LOOPBACK, 0));
            String log = Child.run(
                    List.of(),
                    List.of("-XX:TieredStopAtLevel=1"),
                    Greeter.class,
                    "client",
                    name,
                    LOOPBACK.getHostAddress(),
                    server.getPort());
            assertTrue(log.endsWith("Hello, world\nR.D.M.A.\nHello, left\nHello, right"), log);

            ManagedChannel channel = Greeter.connect(rdma, group, new InetSocketAddress(LOOPBACK, server.getPort()));
            var stream = ClientCalls.blockingBidiStreamingCall(channel, Greeter.GREET_EACH, CallOptions.DEFAULT);
            long sent = 0;
            // Past HTTP/2's windows and the connection's buffers.
            for (int length = 1; length < 4 << 20; length *= 3) {
                String text = "x".repeat(length);
                stream.write(text);
                assertEquals("Hello, " + text, stream.read());
                sent += length;
            }
            stream.halfClose();
            assertNull(stream.read());
            assertTrue(adapter.statistics().bytes(Operation.WRITE) >= 2 * sent);

            server.shutdownNow().awaitTermination();
            var failure = assertThrows(
                    StatusRuntimeException.class,
                    () -> ClientCalls.blockingUnaryCall(channel, Greeter.GREET, CallOptions.DEFAULT, "nobody"));
            assertEquals(Status.Code.UNAVAILABLE, failure.getStatus().getCode());
            channel.shutdownNow();
        } finally {
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }
}
