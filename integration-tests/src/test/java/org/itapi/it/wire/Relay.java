package org.itapi.it.wire;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.function.UnaryOperator;
import org.itapi.conformance.wire.codec.FpduReader;
import org.itapi.conformance.wire.codec.FpduWriter;
import org.itapi.conformance.wire.codec.FpduWriter.Quirk;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.codec.Startup;
import org.itapi.spi.Acceptor;

/** Stands in front of a provider's listener, and passes one connection through a mangler. */
final class Relay implements Acceptor {
    private interface Pump {
        void run() throws IOException;
    }

    private final Acceptor real;
    private final Mangler mangler;
    private final ServerSocket front;
    private final Socket provider = new Socket();

    Relay(Acceptor real, Mangler mangler) throws IOException {
        this.real = real;
        this.mangler = mangler;
        front = new ServerSocket(0, 1, real.address().getAddress());
        Thread.startVirtualThread(this::serve);
    }

    @Override
    public InetSocketAddress address() {
        return (InetSocketAddress) front.getLocalSocketAddress();
    }

    private void serve() {
        try (Socket tester = front.accept()) {
            provider.connect(real.address());
            provider.setTcpNoDelay(true);
            tester.setTcpNoDelay(true);
            var fromTester = new BufferedInputStream(tester.getInputStream());
            var fromProvider = new BufferedInputStream(provider.getInputStream());
            Startup request = Startup.read(fromTester);
            provider.getOutputStream().write(request.octets());
            Startup reply = Startup.read(fromProvider);
            tester.getOutputStream().write(mangler.reply().apply(reply).octets());

            Thread inbound = Thread.startVirtualThread(() -> pump(provider, () -> {
                if (mangler.received() == null) {
                    fromTester.transferTo(provider.getOutputStream());
                } else {
                    reframe(fromTester, provider, reply, mangler.received(), Quirk.NONE);
                }
            }));
            pump(tester, () -> reframe(fromProvider, tester, request, mangler.sent(), mangler.quirk()));
            inbound.join();
        } catch (IOException | InterruptedException e) {
            // One side has gone, which the other learns from the close.
        }
    }

    /** Runs one direction until its source ends, and passes the end on. */
    private static void pump(Socket to, Pump pump) {
        try {
            try {
                pump.run();
            } finally {
                to.shutdownOutput();
            }
        } catch (IOException e) {
            // The end of the stream.
        }
    }

    /** {@code receivers} is the start-up frame of the side that these FPDUs go to. */
    private static void reframe(
            InputStream in, Socket to, Startup receivers, UnaryOperator<Segment> change, Quirk quirk)
            throws IOException {
        var reader = new FpduReader(in, receivers.has(Startup.MARKERS), 0);
        var writer = new FpduWriter(receivers.has(Startup.MARKERS), 0);
        OutputStream out = new BufferedOutputStream(to.getOutputStream());
        while (true) {
            out.write(writer.frame(change.apply(reader.read().segment()), quirk));
            if (in.available() == 0) {
                out.flush();
            }
        }
    }

    @Override
    public void close() {
        try (front;
                provider) {
            real.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
