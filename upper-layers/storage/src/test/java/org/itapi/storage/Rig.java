package org.itapi.storage;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Random;
import org.itapi.InterfaceAdapter;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.testing.LoggedErrors;
import org.itapi.testing.Node;

/** A target on a {@link MemoryDevice}, and an adapter for its initiators. Closing it checks that it left nothing. */
final class Rig implements AutoCloseable {
    final MemoryDevice device = new MemoryDevice();
    final InterfaceAdapter server;
    final InterfaceAdapter client;
    final DiskTarget target;
    final InetSocketAddress address;
    private final Protocol protocol;

    Rig(Protocol protocol) {
        this(protocol, "iwarp", false);
    }

    Rig(Protocol protocol, String adapter, boolean readOnly) {
        LoggedErrors.watch();
        this.protocol = protocol;
        device.readOnly = readOnly;
        server = InterfaceAdapter.open(adapter);
        client = InterfaceAdapter.open(adapter);
        target = DiskTarget.listen(server, new InetSocketAddress(Node.LOOPBACK, 0), protocol, Initiator.TARGET, device);
        address = target.address();
    }

    static byte[] random(long seed, int length) {
        var bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    Initiator connect(int host) {
        return Initiator.connect(protocol, client, address, host);
    }

    /** Picks the error that this protocol should give. */
    int error(int scsi, int nvme) {
        return protocol == Protocol.NVME ? nvme : scsi;
    }

    @Override
    public void close() {
        try (server;
                client) {
            target.close();
            assertEquals(List.of(), server.handles());
            assertEquals(
                    List.of(),
                    device.calls.stream()
                            .filter(call -> call.startsWith("illegal"))
                            .toList());
            LoggedErrors.assertNone();
        }
    }
}
