package org.itapi.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.SocketTestPermutation;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.itapi.InterfaceAdapter;
import org.itapi.netty.Stack.Loop;
import org.itapi.sockets.RdmaSocketOptions;

/** What Netty's suite runs on: {@code iwarp} and {@code shm}, each on our loop and on NIO's. */
final class Stacks implements AutoCloseable {
    static final boolean FULL = Boolean.getBoolean("suite.full");

    private final List<Stack> all = new ArrayList<>();
    private final InetSocketAddress silent;
    private int turns;

    Stacks() {
        for (String adapter : List.of("iwarp", "shm")) {
            for (Loop loop : List.of(Loop.RDMA, Loop.NIO)) {
                all.add(new Stack(InterfaceAdapter.open(adapter), RdmaSocketOptions.defaults(), loop, 2));
            }
        }
        // The suite wants a host that never answers, and its default is not ours to connect to.
        silent = listenSilently(all.getFirst().adapter, Stack.ANY_PORT);
        listenSilently(all.getLast().adapter, silent);
        System.setProperty("io.netty.testsuite.badHost", silent.getAddress().getHostAddress());
        System.setProperty("io.netty.testsuite.badPort", String.valueOf(silent.getPort()));
    }

    InetSocketAddress silentAddress() {
        return silent;
    }

    static InetSocketAddress badHostOfSuite() throws ReflectiveOperationException {
        Field host = SocketTestPermutation.class.getDeclaredField("BAD_HOST");
        Field port = SocketTestPermutation.class.getDeclaredField("BAD_PORT");
        host.setAccessible(true);
        port.setAccessible(true);
        return new InetSocketAddress((String) host.get(null), port.getInt(null));
    }

    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
        return all.stream().map(Stacks::pair).toList();
    }

    /** Returns one pair, and another the next time, for a class with very many cases. A full run takes them all. */
    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairsInTurn() {
        // The cases count through their flags in binary, so a plain rotation would tie a flag to an adapter.
        int turn = turns++;
        return FULL ? pairs() : List.of(pair(all.get((turn + turn / all.size()) % all.size())));
    }

    /** @param chosen is told the stack of each bootstrap */
    List<BootstrapFactory<ServerBootstrap>> servers(Consumer<Stack> chosen) {
        return all.stream()
                .<BootstrapFactory<ServerBootstrap>>map(stack -> () -> {
                    chosen.accept(stack);
                    return stack.server();
                })
                .toList();
    }

    /** Returns clients that reach a test's own TCP server through a {@link TcpRelay}. */
    List<BootstrapFactory<Bootstrap>> relayedClients() {
        return clients((stack, address) -> TcpRelay.to(address, stack.sockets));
    }

    /** Returns clients that try a port which we have just closed, in place of one that the suite takes to be unused. */
    List<BootstrapFactory<Bootstrap>> refusedClients() {
        return clients((stack, address) -> {
            if (address.equals(silent)) {
                return address;
            }
            try (var listener = stack.sockets.listen(Stack.ANY_PORT, 1)) {
                return listener.localAddress();
            }
        });
    }

    @Override
    public void close() {
        all.forEach(Stack::close);
    }

    private interface Detour {
        SocketAddress apply(Stack stack, InetSocketAddress address) throws IOException;
    }

    private List<BootstrapFactory<Bootstrap>> clients(Detour detour) {
        return all.stream()
                .<BootstrapFactory<Bootstrap>>map(stack -> () -> stack.client(() -> detoured(stack, detour)))
                .toList();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static RdmaSocketChannel detoured(Stack stack, Detour detour) {
        var channel = new RdmaSocketChannel(stack.sockets);
        channel.pipeline().addFirst(new ChannelOutboundHandlerAdapter() {
            @Override
            public void connect(
                    ChannelHandlerContext context, SocketAddress to, SocketAddress from, ChannelPromise promise)
                    throws IOException {
                context.connect(detour.apply(stack, (InetSocketAddress) to), from, promise);
            }
        });
        return channel;
    }

    private static BootstrapComboFactory<ServerBootstrap, Bootstrap> pair(Stack stack) {
        return new BootstrapComboFactory<>() {
            @Override
            public ServerBootstrap newServerInstance() {
                return stack.server();
            }

            @Override
            public Bootstrap newClientInstance() {
                return stack.client();
            }
        };
    }

    private static InetSocketAddress listenSilently(InterfaceAdapter adapter, InetSocketAddress address) {
        return adapter.listen(address, adapter.createRequestDispatcher(64)).address();
    }
}
