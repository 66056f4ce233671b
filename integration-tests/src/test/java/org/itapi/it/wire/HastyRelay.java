package org.itapi.it.wire;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import org.itapi.conformance.wire.codec.Startup;

/** Makes a provider act on the tester's start-up frame too soon, by making up the last octet of its private data. */
final class HastyRelay {
    static final String NAME = "hasty";

    private HastyRelay() {}

    /** Returns an address that passes one connection on to the target. */
    static InetSocketAddress before(InetSocketAddress target, boolean targetIsTester) {
        try {
            var front = new ServerSocket(0, 1, target.getAddress());
            front.setSoTimeout(60_000);
            Thread.startVirtualThread(() -> serve(front, target, targetIsTester));
            return (InetSocketAddress) front.getLocalSocketAddress();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void serve(ServerSocket front, InetSocketAddress target, boolean targetIsTester) {
        try (front;
                Socket near = front.accept();
                Socket far = new Socket(target.getAddress(), target.getPort())) {
            Socket tester = targetIsTester ? far : near;
            Socket provider = targetIsTester ? near : far;
            Thread.startVirtualThread(() -> copy(provider, tester));
            var in = new DataInputStream(tester.getInputStream());
            byte[] header = new byte[Startup.HEADER];
            in.readFully(header);
            provider.getOutputStream().write(header);
            int length = ByteBuffer.wrap(header).getChar(Startup.HEADER - 2);
            // Frames with no more than the enhanced words belong to connections that must work.
            if (length > 4) {
                provider.getOutputStream().write(in.readNBytes(length - 1));
                provider.getOutputStream().write(0);
                in.skipNBytes(1);
            }
            copy(tester, provider);
        } catch (IOException e) {
            // One side has gone, which the other learns from the close.
        }
    }

    private static void copy(Socket from, Socket to) {
        try (to) {
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException e) {
            // The end of the stream.
        }
    }
}
