package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.itapi.Completion;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.ListenOptions;
import org.itapi.LocalBuffer;
import org.itapi.testing.Background;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Stops a process for longer than its timeouts, while each of them runs. None may fire. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs SIGSTOP and /proc")
class OwnPauseTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(3);

    @Test
    void noTimeoutCountsThePause() throws Exception {
        try (var child = new Child(List.of(), List.of("-XX:TieredStopAtLevel=1"), OwnPauseTest.class)) {
            assertEquals("waiting", child.awaitReply());
            child.signal(Child.SIGSTOP);
            Deadline.await("the stop", () -> isStopped(child));
            Thread.sleep(TIMEOUT);
            child.signal(Child.SIGCONT);
            child.tell("go on");
            assertEquals("nothing fired", child.awaitReply(), child::log);
        }
    }

    public static void main(String[] arguments) throws Exception {
        try (var shm = new Waits("shm");
                var iwarp = new Waits("iwarp")) {
            shm.begin();
            iwarp.begin();
            Child.reply("waiting");
            assertTrue(System.in.read() >= 0);
            // Whatever counted the pause has fired by now.
            Thread.sleep(100);
            shm.end();
            iwarp.end();
        }
        Child.reply("nothing fired");
    }

    private static boolean isStopped(Child child) {
        try {
            return Files.readString(Path.of("/proc/" + child.pid() + "/stat")).contains(") T ");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A message that waits for a receive, a connect that waits for its answer, and a thread in {@code take}. */
    private static final class Waits implements AutoCloseable {
        private final Node client;
        private final Node server;
        private final Endpoint sender;
        private final Endpoint receiver;
        private final InetSocketAddress address;
        private ConnectionRequest request;
        private Background<Completion> taken;

        Waits(String adapter) {
            client = new Node(adapter);
            server = new Node(adapter);
            sender = client.endpoint(Node.patient());
            receiver = server.endpoint(Node.patient().withReceiverTimeout(TIMEOUT));
            client.connect(sender, server, server.listen(), receiver);
            address = server.adapter
                    .listen(
                            new InetSocketAddress(Node.LOOPBACK, 0),
                            server.requests,
                            ListenOptions.defaults().withAnswerTimeout(TIMEOUT))
                    .address();
        }

        void begin() {
            taken = Background.call(() -> server.completions.take(TIMEOUT));
            sender.postSend(LocalBuffer.EMPTY, 0);
            Deadline.await("the message", () -> receiver.statistics().count(Counter.RECEIVER_WAITS) > 0);
            client.endpoint(Node.patient())
                    .connect(address, ConnectOptions.defaults().withTimeout(TIMEOUT));
            request = server.requests.take(Node.WAIT);
        }

        void end() {
            receiver.postReceive(LocalBuffer.EMPTY, 0);
            taken.join().orThrow();
            request.accept(server.endpoint(Node.patient()));
            client.expect(Kind.ESTABLISHED);
            server.expect(Kind.ESTABLISHED);
        }

        @Override
        public void close() {
            client.close();
            server.close();
        }
    }
}
