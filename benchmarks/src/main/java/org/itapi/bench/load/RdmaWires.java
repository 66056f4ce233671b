package org.itapi.bench.load;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;

/** Endpoints on one dispatcher if they are polled, and else with one each. Only receives are signalled. */
final class RdmaWires implements Wires {
    private static final int DEPTH = 16;
    private static final int ROOM = 2 * DEPTH;
    private static final int CACHE_LINE = 64;
    private static final int BURST = 64;
    private static final Duration LIKE_A_SOCKET = Duration.ofDays(1);

    private record Wire(Endpoint endpoint, CompletionDispatcher completions, LocalBuffer source, LocalBuffer sink) {}

    private final Host host;
    private final LocalMemoryRegion memory;
    private final boolean polled;
    private final List<Wire> wires = new ArrayList<>();
    private final Consumer<CompletionView> handler = this::completed;
    private IntConsumer arrived = _ -> {};

    RdmaWires(String adapter, int count, boolean polled) {
        this.polled = polled;
        host = new Host(adapter, polled ? count * ROOM : 1);
        memory = host.zone.allocate((long) count * CACHE_LINE);
    }

    @Override
    public InetSocketAddress address() {
        return host.address;
    }

    @Override
    public void connect(InetSocketAddress peer) {
        host.connect(add(), peer);
        host.awaitEstablished();
    }

    @Override
    public void accept() {
        host.accept(add());
        host.awaitEstablished();
    }

    private Endpoint add() {
        int wire = wires.size();
        long offset = (long) wire * CACHE_LINE;
        CompletionDispatcher completions = polled ? host.completions : host.adapter.createCompletionDispatcher(ROOM);
        Endpoint endpoint = host.endpoint(
                completions, EndpointOptions.defaults().withSendDepth(DEPTH).withReceiveDepth(DEPTH));
        wires.add(new Wire(
                endpoint, completions, memory.slice(offset, MESSAGE), memory.slice(offset + MESSAGE, MESSAGE)));
        postReceive(wire);
        return endpoint;
    }

    private void postReceive(int wire) {
        wires.get(wire).endpoint.postReceive(wires.get(wire).sink, wire);
    }

    @Override
    public void send(int wire) {
        wires.get(wire).endpoint.postSend(wires.get(wire).source, wire, PostFlags.UNSIGNALLED);
    }

    @Override
    public void receive(int wire) {
        wires.get(wire).completions.take(LIKE_A_SOCKET).orThrow();
        postReceive(wire);
    }

    @Override
    public boolean poll(IntConsumer arrived) {
        this.arrived = arrived;
        return host.completions.poll(handler, BURST) > 0;
    }

    private void completed(CompletionView completion) {
        if (!completion.isSuccess()) {
            completion.copy().orThrow();
        }
        int wire = (int) completion.cookie();
        postReceive(wire);
        arrived.accept(wire);
    }
}
