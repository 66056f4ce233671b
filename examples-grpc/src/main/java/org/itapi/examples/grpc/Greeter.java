package org.itapi.examples.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.netty.RdmaIoHandler;
import org.itapi.netty.RdmaServerSocketChannel;
import org.itapi.netty.RdmaSocketChannel;
import org.itapi.sockets.RdmaSockets;

/**
 * A gRPC service and its client over RDMA, with a unary call and streams. Only {@link #serve} and {@link #connect} know of
 * RDMA. The messages are plain strings, so that no code need be generated; generated stubs work the same way.
 */
public final class Greeter {
    private static final String USAGE = """
            Usage:
              Greeter both ADAPTER
              Greeter server ADAPTER HOST PORT
              Greeter client ADAPTER HOST PORT""";

    static final MethodDescriptor<String, String> GREET = method("Greet", MethodType.UNARY);
    static final MethodDescriptor<String, String> SPELL = method("Spell", MethodType.SERVER_STREAMING);
    static final MethodDescriptor<String, String> GREET_EACH = method("GreetEach", MethodType.BIDI_STREAMING);

    private Greeter() {}

    public static void main(String[] args) throws InterruptedException {
        boolean both = args.length == 2 && args[0].equals("both");
        if (!both && !(args.length == 4 && args[0].matches("server|client") && isPort(args[3]))) {
            System.err.println(USAGE);
            System.exit(2);
        }
        var address = both
                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)
                : new InetSocketAddress(args[2], Integer.parseInt(args[3]));
        try (var adapter = InterfaceAdapter.open(args[1]);
                var rdma = RdmaSockets.on(adapter)) {
            EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory());
            try {
                run(args[0], rdma, group, address);
            } finally {
                group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
            }
        } catch (ItException | IOException | StatusException | StatusRuntimeException e) {
            System.err.println("Failed: " + e.getMessage() + (e.getCause() == null ? "" : ": " + e.getCause()));
            System.exit(1);
        }
    }

    static Server serve(RdmaSockets rdma, EventLoopGroup group, InetSocketAddress address) throws IOException {
        return NettyServerBuilder.forAddress(address)
                .channelFactory(() -> new RdmaServerSocketChannel(rdma))
                .bossEventLoopGroup(group)
                .workerEventLoopGroup(group)
                .addService(service())
                .build()
                .start();
    }

    static ManagedChannel connect(RdmaSockets rdma, EventLoopGroup group, InetSocketAddress address) {
        return NettyChannelBuilder.forAddress(address)
                .channelFactory(() -> new RdmaSocketChannel(rdma), InetSocketAddress.class)
                .eventLoopGroup(group)
                .usePlaintext()
                .build();
    }

    private static void run(String role, RdmaSockets rdma, EventLoopGroup group, InetSocketAddress address)
            throws IOException, InterruptedException, StatusException {
        if (role.equals("client")) {
            ManagedChannel channel = connect(rdma, group, address);
            try {
                call(channel);
            } finally {
                channel.shutdownNow().awaitTermination(10, TimeUnit.SECONDS);
            }
            return;
        }
        Server server = serve(rdma, group, address);
        try {
            if (role.equals("both")) {
                run("client", rdma, group, new InetSocketAddress(address.getAddress(), server.getPort()));
            } else {
                System.out.println("Listening on port " + server.getPort());
                server.awaitTermination();
            }
        } finally {
            server.shutdownNow().awaitTermination(10, TimeUnit.SECONDS);
        }
    }

    private static void call(Channel channel) throws InterruptedException, StatusException {
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES);
        System.out.println(ClientCalls.blockingUnaryCall(channel, GREET, options, "world"));

        ClientCalls.blockingServerStreamingCall(channel, SPELL, options, "RDMA")
                .forEachRemaining(letter -> System.out.print(letter + "."));
        System.out.println();

        BlockingClientCall<String, String> stream = ClientCalls.blockingBidiStreamingCall(channel, GREET_EACH, options);
        for (String name : List.of("left", "right")) {
            stream.write(name);
            System.out.println(stream.read());
        }
        stream.halfClose();
        // Waits for the call's status, and throws unless it is OK.
        stream.read();
    }

    private static ServerServiceDefinition service() {
        return ServerServiceDefinition.builder("Greeter")
                .addMethod(GREET, ServerCalls.asyncUnaryCall((name, replies) -> {
                    replies.onNext("Hello, " + name);
                    replies.onCompleted();
                }))
                .addMethod(SPELL, ServerCalls.asyncServerStreamingCall((word, replies) -> {
                    word.codePoints().mapToObj(Character::toString).forEach(replies::onNext);
                    replies.onCompleted();
                }))
                .addMethod(GREET_EACH, ServerCalls.asyncBidiStreamingCall(Greetings::new))
                .build();
    }

    private record Greetings(StreamObserver<String> replies) implements StreamObserver<String> {
        @Override
        public void onNext(String name) {
            replies.onNext("Hello, " + name);
        }

        @Override
        public void onError(Throwable cause) {
            System.err.println("A client left: " + cause.getMessage());
        }

        @Override
        public void onCompleted() {
            replies.onCompleted();
        }
    }

    private static boolean isPort(String text) {
        return text.matches("[0-9]{1,5}") && Integer.parseInt(text) < 65_536;
    }

    private static MethodDescriptor<String, String> method(String name, MethodType type) {
        return MethodDescriptor.newBuilder(new Text(), new Text())
                .setFullMethodName("Greeter/" + name)
                .setType(type)
                .build();
    }

    private static final class Text implements MethodDescriptor.Marshaller<String> {
        @Override
        public InputStream stream(String text) {
            return new ByteArrayInputStream(text.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream bytes) {
            try {
                return new String(bytes.readAllBytes(), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
