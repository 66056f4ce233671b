package org.itapi.it.wire;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.itapi.conformance.wire.codec.FpduReader;
import org.itapi.conformance.wire.codec.FpduWriter;
import org.itapi.conformance.wire.codec.FpduWriter.Quirk;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.codec.Startup;
import org.itapi.spi.Acceptor;
import org.itapi.testing.Relay;

/** Stands in front of a provider's listener, and passes one connection through a mangler. */
final class ManglingAcceptor implements Acceptor {
    private final Acceptor real;
    private final Mangler mangler;
    private final CompletableFuture<Startup> request = new CompletableFuture<>();
    private final CompletableFuture<Startup> reply = new CompletableFuture<>();
    private final Relay relay;

    ManglingAcceptor(Acceptor real, Mangler mangler) throws IOException {
        this.real = real;
        this.mangler = mangler;
        relay = new Relay(real.address(), this::toProvider, this::toTester);
    }

    @Override
    public InetSocketAddress address() {
        return relay.address();
    }

    private void toProvider(InputStream tester, OutputStream out) throws IOException {
        var in = new BufferedInputStream(tester);
        request.complete(Startup.read(in));
        out.write(request.join().octets());
        if (mangler.received() == null) {
            in.transferTo(out);
        } else if (reply.join() != null) {
            reframe(in, out, reply.join(), mangler.received(), Quirk.NONE);
        }
    }

    private void toTester(InputStream provider, OutputStream out) throws IOException {
        var in = new BufferedInputStream(provider);
        try {
            reply.complete(Startup.read(in));
        } finally {
            // The other direction must not wait for a reply that never comes.
            reply.complete(null);
        }
        out.write(mangler.reply().apply(reply.join()).octets());
        reframe(in, out, request.join(), mangler.sent(), mangler.quirk());
    }

    /** {@code receivers} is the start-up frame of the side that these FPDUs go to. */
    private static void reframe(
            InputStream in, OutputStream to, Startup receivers, UnaryOperator<Segment> change, Quirk quirk)
            throws IOException {
        var reader = new FpduReader(in, receivers.has(Startup.MARKERS), 0);
        var writer = new FpduWriter(receivers.has(Startup.MARKERS), 0);
        OutputStream out = new BufferedOutputStream(to);
        while (true) {
            out.write(writer.frame(change.apply(reader.read().segment()), quirk));
            if (in.available() == 0) {
                out.flush();
            }
        }
    }

    @Override
    public void close() {
        try (relay) {
            real.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
