package org.itapi.examples;

import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.EndpointOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.itapi.util.BufferPool;
import org.itapi.util.CompletionRouter;

/**
 * A server that runs each call on a virtual thread, and a load of clients for it. A call's answer is its text in upper case.
 *
 * <p>All clients draw on one shared receive queue. Each gets a few credits at its accept and spends one on a call until the
 * answer comes, and the server takes no more clients than the queue can cover. So no call waits for a receive.
 */
public final class Rpc {
    private static final int MOST_CLIENTS = 256;
    private static final int CREDITS = 4;
    private static final int RECEIVES = MOST_CLIENTS * CREDITS;
    private static final int MESSAGE = 1024;

    private Rpc() {}

    public static void main(String[] args) {
        Program.run(
                args,
                "  Rpc serve ADAPTER HOST PORT\n  Rpc call ADAPTER HOST PORT CLIENTS CALLS_EACH",
                Map.of(
                        "serve",
                        (adapter, address, _) -> new Server(adapter).serve(adapter, address),
                        "call",
                        Rpc::load));
    }

    /** A message is the number of the client's credit, and then text. */
    private static LocalBuffer write(BufferPool.Buffer buffer, byte credit, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        int length = Math.min(bytes.length, MESSAGE - 1);
        buffer.segment().asByteBuffer().put(credit).put(bytes, 0, length);
        return buffer.first(1 + length);
    }

    private static String text(BufferPool.Buffer buffer, long length) {
        return new String(
                buffer.segment().asSlice(1, Math.max(0, length - 1)).toArray(ValueLayout.JAVA_BYTE),
                StandardCharsets.UTF_8);
    }

    private static byte credit(BufferPool.Buffer buffer) {
        return buffer.segment().get(ValueLayout.JAVA_BYTE, 0);
    }

    private static final class Server {
        private final ProtectionZone zone;
        private final SharedReceiveQueue queue;
        private final CompletionDispatcher completions;
        private final BufferPool calls;
        private final BufferPool answers;
        private final CompletionRouter router;
        private int clients;

        Server(InterfaceAdapter adapter) {
            zone = adapter.createProtectionZone();
            queue = zone.createSharedReceiveQueue(RECEIVES);
            completions = adapter.createCompletionDispatcher(2 * RECEIVES);
            calls = BufferPool.allocate(zone, RECEIVES, MESSAGE);
            answers = BufferPool.allocate(zone, RECEIVES, MESSAGE);
            router = CompletionRouter.attach(completions, call -> Thread.startVirtualThread(() -> answer(call)));
            for (int i = 0; i < RECEIVES; i++) {
                queue.postReceive(calls.get(i).whole(), i);
            }
        }

        void serve(InterfaceAdapter adapter, InetSocketAddress address) {
            var connections = adapter.createConnectionDispatcher(16);
            var events = adapter.createAggregateDispatcher(Program.listen(adapter, address), connections);
            var options =
                    EndpointOptions.defaults().withSharedReceiveQueue(queue).withSendDepth(CREDITS);
            while (true) {
                switch (events.take(Program.FOREVER)) {
                    case ConnectionRequest request when clients == MOST_CLIENTS -> request.reject();
                    case ConnectionRequest request -> {
                        var endpoint = zone.createEndpoint(completions, connections, options);
                        // Cuts off a client that ignores its credits.
                        endpoint.setHighWatermarks(0, CREDITS);
                        request.accept(endpoint, new byte[] {CREDITS});
                        clients++;
                    }
                    case ConnectionEvent event
                    when event.isTerminal() -> {
                        event.endpoint().close();
                        clients--;
                    }
                    default -> {}
                }
            }
        }

        // tag::answer[]
        private void answer(Completion call) {
            var buffer = calls.get(call.cookie());
            byte credit = credit(buffer);
            String text = text(buffer, call.length());
            // Before the answer, which gives the client its credit back.
            queue.postReceive(buffer.whole(), buffer.index());
            if (call.isSuccess()) {
                try (var answer = answers.acquire(Program.FOREVER)) {
                    LocalBuffer message = write(answer, credit, text.toUpperCase(Locale.ROOT));
                    router.call(Program.TIMEOUT, cookie -> call.endpoint().postSend(message, cookie));
                } catch (ItException e) {
                    System.err.println("A client lost an answer: " + e.getMessage());
                    if (e.status() == Status.TIMED_OUT) {
                        call.endpoint().close();
                    }
                }
            }
        }
        // end::answer[]
    }

    private static void load(InterfaceAdapter adapter, InetSocketAddress address, List<String> rest)
            throws InterruptedException, ExecutionException {
        Program.require(rest.size() == 2);
        int clients = Integer.parseInt(rest.get(0));
        int calls = Integer.parseInt(rest.get(1));
        Program.require(clients >= 1 && clients <= MOST_CLIENTS && calls >= 1);
        long start = System.nanoTime();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var results = IntStream.range(0, clients)
                    .mapToObj(_ -> threads.submit(() -> client(adapter, address, calls)))
                    .toList();
            for (Future<?> result : results) {
                result.get();
            }
        }
        System.out.printf(
                "%d calls answered correctly in %.2f s%n", (long) clients * calls, (System.nanoTime() - start) / 1e9);
    }

    /** Keeps as many calls in flight as it has credits. Answers may come in any order. */
    private static void client(InterfaceAdapter adapter, InetSocketAddress address, int calls) {
        try (var zone = adapter.createProtectionZone();
                var completions = adapter.createCompletionDispatcher(256);
                var connections = adapter.createConnectionDispatcher(1)) {
            var endpoint = zone.createEndpoint(completions, connections);
            endpoint.connect(address);
            int credits = Math.clamp(
                    Arrays.copyOf(connections.take(Program.TIMEOUT).orThrow().privateData(), 1)[0], 1, 64);
            var questions = BufferPool.allocate(zone, credits, MESSAGE);
            var answers = BufferPool.allocate(zone, credits, MESSAGE);
            for (int i = 0; i < credits; i++) {
                endpoint.postReceive(answers.get(i).whole(), i);
            }
            int[] asked = new int[credits];
            for (int sent = 0, answered = 0; answered < calls; answered++) {
                for (; sent < calls && questions.available() > 0; sent++) {
                    var question = questions.acquire(Program.TIMEOUT);
                    asked[question.index()] = sent;
                    // The answer shows that the buffer is free, so the Send needs no completion.
                    endpoint.postSend(
                            write(question, (byte) question.index(), "call " + sent), 0, PostFlags.UNSIGNALLED);
                }
                var arrived = completions.take(Program.TIMEOUT).orThrow();
                var answer = answers.get(arrived.cookie());
                var question = questions.get(credit(answer));
                if (!text(answer, arrived.length()).equals("CALL " + asked[question.index()])) {
                    throw new IllegalStateException("Call " + asked[question.index()] + " got a wrong answer.");
                }
                endpoint.postReceive(answer.whole(), answer.index());
                question.close();
            }
        }
    }
}
