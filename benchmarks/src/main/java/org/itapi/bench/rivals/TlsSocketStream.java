package org.itapi.bench.rivals;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import org.itapi.TlsOptions;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.Json;
import org.itapi.tools.support.Jvm;

/**
 * The bulk rate of the JDK's {@code SSLSocket} between two processes, in 1 MiB writes, with the context that the adapter
 * uses. Arguments: {@code FOLDER SECONDS CPU CPU}, or for its own second process {@code FOLDER serve CPU}.
 */
public final class TlsSocketStream {
    private static final int MIB = 1 << 20;

    private static long total;

    private TlsSocketStream() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        SSLContext context = TlsOptions.ofPem(
                        folder.resolve("cert.pem"), folder.resolve("key.pem"), folder.resolve("ca.pem"))
                .context();
        if (arguments[1].equals("serve")) {
            serve(context, Integer.parseInt(arguments[2]));
            return;
        }
        try (var server = ChildJvm.start(TlsSocketStream.class, List.of(arguments[0], "serve", arguments[3]));
                Socket socket = context.getSocketFactory()
                        .createSocket(InetAddress.getLoopbackAddress(), Integer.parseInt(server.awaitAnnouncement()))) {
            socket.setTcpNoDelay(true);
            Affinity.pin(Integer.parseInt(arguments[2]));
            byte[] message = new byte[MIB];
            Jvm.warmUp(
                    Duration.ofSeconds(15),
                    () -> {
                        stream(socket, message, Jvm.WARM_UP_PASS.toNanos());
                        return Jvm.compileMillis();
                    },
                    () -> total >= Jvm.TLS_WARM_UP_BYTES);
            long nanos = (long) (Double.parseDouble(arguments[1]) * 1e9);
            System.out.println(Json.of(Map.of("mib_per_s", stream(socket, message, nanos))));
        }
    }

    /** A message that starts with 1 is answered, so the rate counts only what has arrived. */
    private static double stream(Socket socket, byte[] message, long nanos) {
        try {
            long start = System.nanoTime();
            long sent = 0;
            do {
                message[0] = (byte) (System.nanoTime() - start < nanos ? 0 : 1);
                socket.getOutputStream().write(message);
                sent++;
                total += message.length;
            } while (message[0] == 0);
            if (socket.getInputStream().read() < 0) {
                throw new EOFException("The other side has gone.");
            }
            return sent * 1e9 / (System.nanoTime() - start);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void serve(SSLContext context, int cpu) throws IOException {
        ChildJvm.exitWithParent();
        try (var listener = (SSLServerSocket)
                context.getServerSocketFactory().createServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            listener.setNeedClientAuth(true);
            ChildJvm.announce(Integer.toString(listener.getLocalPort()));
            try (Socket socket = listener.accept()) {
                socket.setTcpNoDelay(true);
                Affinity.pin(cpu);
                InputStream in = socket.getInputStream();
                byte[] message = new byte[MIB];
                while (in.readNBytes(message, 0, MIB) == MIB) {
                    if (message[0] == 1) {
                        socket.getOutputStream().write(1);
                    }
                }
            }
        }
    }
}
