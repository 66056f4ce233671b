package org.itapi.bench.own;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.Endpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.tools.support.Connections;

/** A connected endpoint of the real verbs provider, on the stand-in library that {@code nothing.c} builds. */
final class NothingDevice implements AutoCloseable, Consumer<CompletionView> {
    private static final PostFlags IN_BATCH = PostFlags.UNSIGNALLED.with(PostFlags.MORE);

    private final InterfaceAdapter adapter = InterfaceAdapter.open("verbs:nothing");
    private final CompletionDispatcher completions = adapter.createCompletionDispatcher(256);
    private final LocalMemoryRegion memory;
    private final Endpoint endpoint;

    NothingDevice() {
        var zone = adapter.createProtectionZone();
        var connections = adapter.createConnectionDispatcher(4);
        memory = zone.allocate(4096);
        endpoint = zone.createEndpoint(completions, connections);
        endpoint.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), 1));
        connections.take(Connections.PATIENCE).orThrow();
    }

    /** Posts a batch of 8-byte Sends, and polls for its one completion. */
    void send(int batch) {
        for (int i = 1; i <= batch; i++) {
            if (!endpoint.tryPostSend(memory, 0, Long.BYTES, i, i < batch ? IN_BATCH : PostFlags.NONE)) {
                throw new IllegalStateException("The queue is full, though every batch has completed.");
            }
        }
        while (poll() == 0) {
            // The provider may have taken one of its own completions.
        }
    }

    int poll() {
        return completions.poll(this, 1);
    }

    @Override
    public void accept(CompletionView completion) {
        if (!completion.isSuccess()) {
            completion.copy().orThrow();
        }
    }

    @Override
    public void close() {
        adapter.close();
    }
}
