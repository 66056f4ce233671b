package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_ATOMIC;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.itapi.Access;
import org.itapi.AggregateDispatcher;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.Event;
import org.itapi.LocalMemoryRegion;
import org.itapi.conformance.Target;
import org.itapi.conformance.harness.Fixture;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.itapi.conformance.harness.TargetText;

/** The program of a {@link Child}. */
final class ChildMain {
    static final String REPORT = "report: ";
    /** The size of the server's region, which starts out as pattern 1. */
    static final int SIZE = 1 << 20;

    private final Fixture fixture;

    private ChildMain(Fixture fixture) {
        this.fixture = fixture;
    }

    public static void main(String[] args) throws Exception {
        Thread.ofPlatform().daemon().start(ChildMain::endWithTheParent);
        Target target = TargetText.parse(List.of(args).subList(1, args.length));
        var child = new ChildMain(Fixture.of(target));
        try {
            switch (args[0]) {
                case "serve" -> child.serve();
                case "race" -> report(new CloseRace(target).run());
                default -> report(leftovers(target));
            }
        } catch (RuntimeException | AssertionError | ExecutionException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    /** Accepts connections, gives each the region's key, and echoes their messages. */
    private void serve() {
        Side side = fixture.side();
        Access atomic = fixture.has(Capability.ATOMICS) ? REMOTE_ATOMIC : REMOTE_READ;
        byte[] key = side.filled(SIZE, 1, REMOTE_READ, REMOTE_WRITE, atomic)
                .remoteBuffer()
                .toBytes();
        AggregateDispatcher all = side.adapter().createAggregateDispatcher(side.requests(), side.completions());
        report(Integer.toString(side.address().getPort()));
        while (true) {
            Event event = all.take(Duration.ofDays(1));
            if (event instanceof ConnectionRequest request) {
                Endpoint endpoint = side.use(EndpointOptions.defaults());
                LocalMemoryRegion inbox = side.memory(SIZE);
                endpoint.attach(inbox);
                endpoint.postReceive(inbox.buffer(), 0);
                request.accept(endpoint, key);
            } else if (event instanceof Completion done && done.isSuccess() && done.operation() == RECEIVE) {
                // The peer sends again only after the echo, so one buffer serves both ways.
                var inbox = (LocalMemoryRegion)
                        Objects.requireNonNull(done.endpoint().attachment());
                done.endpoint().postReceive(inbox.buffer(), 0);
                done.endpoint().postSend(inbox.slice(0, done.length()), 0);
            }
        }
    }

    /** Opens, uses and closes adapters, and names the threads and descriptors that outlive them. */
    private static String leftovers(Target target) throws IOException {
        Set<Thread> threads = Thread.getAllStackTraces().keySet();
        // The JDK opens some descriptors once, on first use.
        use(target);
        long descriptors = descriptors();
        for (int i = 0; i < 3; i++) {
            use(target);
        }
        long deadline = System.nanoTime() + Fixture.of(target).arrival().toNanos();
        while (true) {
            List<String> alive = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> !threads.contains(thread) && !isTheJdks(thread))
                    .map(Thread::getName)
                    .toList();
            long leaked = Math.max(0, descriptors() - descriptors);
            if ((alive.isEmpty() && leaked == 0) || System.nanoTime() - deadline > 0) {
                return "threads %s, descriptors %d".formatted(alive, leaked);
            }
            LockSupport.parkNanos(10_000_000);
        }
    }

    private static void use(Target target) {
        try (Fixture fixture = Fixture.of(target)) {
            Pair pair = fixture.connect();
            Side passive = pair.passive();
            ApiRules.write(
                    pair,
                    pair.active().memory(8).buffer(),
                    passive.memory(8, REMOTE_WRITE).remoteBuffer());
            passive.endpoint().postReceive(EMPTY, 1);
            passive.completions().channel();
            passive.connections().attachCallback(event -> {});
            pair.active().completions().notifyWhenReady(() -> {});
            pair.sibling().request();
        }
    }

    private static boolean isTheJdks(Thread thread) {
        return thread.getClass().getName().startsWith("jdk.internal.")
                || thread.getClass().getName().startsWith("java.util.concurrent.");
    }

    /** Counts open descriptors, where the system lists them. */
    private static long descriptors() throws IOException {
        Path listing = Path.of("/proc/self/fd");
        if (!Files.isDirectory(listing)) {
            return 0;
        }
        try (Stream<Path> open = Files.list(listing)) {
            return open.count();
        }
    }

    private static void report(String text) {
        System.out.println(REPORT + text);
    }

    private static void endWithTheParent() {
        try {
            System.in.transferTo(java.io.OutputStream.nullOutputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
