package org.itapi.it.tools;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.itapi.Access;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.ProtectionZone;

/** One endpoint with some zeroed memory, for a test that plays a tool's peer badly. */
final class ScriptedPeer implements AutoCloseable {
    private final InterfaceAdapter adapter = InterfaceAdapter.open("shm");
    private final ProtectionZone zone = adapter.createProtectionZone();
    private final CompletionDispatcher completions = adapter.createCompletionDispatcher(16);
    private final EventDispatcher<ConnectionEvent> connections = adapter.createConnectionDispatcher(4);
    private final Endpoint endpoint = zone.createEndpoint(completions, connections);
    private final LocalMemoryRegion memory = zone.allocate(1 << 16, Access.REMOTE_READ, Access.REMOTE_WRITE);

    ConnectionEvent connect(int port, byte[] privateData) {
        endpoint.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), privateData);
        return connections.take(Launched.PATIENCE);
    }

    void send(int length) {
        endpoint.postSend(memory.slice(0, length), 0);
    }

    /** Listens, and returns the port. Each message gets an answer of its own length, but no data is ever moved. */
    int answerWithoutWorking() {
        var requests = adapter.createRequestDispatcher(1);
        endpoint.postReceive(memory.slice(0, 16), 0);
        requests.attachCallback(
                request -> request.accept(endpoint, memory.remoteBuffer().toBytes()));
        completions.attachCallback(done -> {
            if (done.isSuccess() && done.operation() == Operation.RECEIVE) {
                endpoint.postReceive(memory.slice(0, 16), 0);
                send((int) done.length());
            }
        });
        return adapter.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), requests)
                .address()
                .getPort();
    }

    /** Returns a loopback port on which nothing listens now. */
    static int freePort(String adapterName) {
        try (var adapter = InterfaceAdapter.open(adapterName)) {
            var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            return adapter.listen(address, adapter.createRequestDispatcher(1))
                    .address()
                    .getPort();
        }
    }

    @Override
    public void close() {
        adapter.close();
    }
}
