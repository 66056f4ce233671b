package org.itapi.it.tls;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.lang.foreign.MemorySegment;
import java.util.Random;
import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.Endpoint;
import org.itapi.LocalMemoryRegion;
import org.itapi.TlsOptions;
import org.itapi.testing.Node;

/** An iwarp adapter with one endpoint and some memory. */
final class TlsNode extends Node {
    static final String ADDRESS = "IP:" + LOOPBACK.getHostAddress();
    static final int SIZE = 1 << 20;

    final LocalMemoryRegion memory = zone.allocate(2 * SIZE, Access.REMOTE_READ, Access.REMOTE_WRITE);
    final Endpoint endpoint = endpoint(patient());

    TlsNode(AdapterOptions options) {
        super("iwarp", options);
    }

    TlsNode(TlsOptions tls) {
        this(AdapterOptions.defaults().withTls(tls));
    }

    byte[] fill(int length, long seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        memory.segment().copyFrom(MemorySegment.ofArray(bytes));
        return bytes;
    }

    byte[] bytes(long offset, long length) {
        return memory.segment().asSlice(offset, length).toArray(JAVA_BYTE);
    }

    /** Writes bytes to a peer, reads them back, and returns them. */
    byte[] echo(TlsNode peer, int length, long seed) {
        byte[] sent = fill(length, seed);
        endpoint.postWrite(memory.slice(0, length), peer.memory.remoteBuffer(), 1);
        endpoint.postRead(memory.slice(SIZE, length), peer.memory.remoteBuffer(), 2);
        completions.take(WAIT).orThrow();
        completions.take(WAIT).orThrow();
        assertArrayEquals(sent, bytes(SIZE, length));
        return sent;
    }
}
