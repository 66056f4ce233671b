package org.itapi.it.wire;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.itapi.conformance.wire.codec.Startup;
import org.itapi.testing.Relay;

/** Makes a provider act on the tester's start-up frame too soon, by making up the last octet of its private data. */
final class HastyRelay {
    static final String NAME = "hasty";

    private HastyRelay() {}

    /** Returns an address that passes one connection on to the target. */
    static InetSocketAddress before(InetSocketAddress target, boolean targetIsTester) {
        try {
            Relay relay = targetIsTester
                    ? new Relay(target, Relay.UNCHANGED, HastyRelay::hasten)
                    : new Relay(target, HastyRelay::hasten, Relay.UNCHANGED);
            return relay.address();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void hasten(InputStream tester, OutputStream provider) throws IOException {
        byte[] header = new byte[Startup.HEADER];
        new DataInputStream(tester).readFully(header);
        provider.write(header);
        int length = ByteBuffer.wrap(header).getChar(Startup.HEADER - 2);
        // Frames with no more than the enhanced words belong to connections that must work.
        if (length > 4) {
            provider.write(tester.readNBytes(length - 1));
            provider.write(0);
            tester.skipNBytes(1);
        }
        tester.transferTo(provider);
    }
}
