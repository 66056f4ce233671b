package org.itapi.conformance.harness;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.EndpointOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.Limit;
import org.itapi.conformance.Target;

/** Opens the adapter under test for one case, and afterwards closes all that the case made, newest first. */
public final class Fixture implements AutoCloseable {
    private final Run run;
    private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
    private final Deque<Arena> arenas = new ConcurrentLinkedDeque<>();

    Fixture(Run run) {
        this.run = run;
    }

    /** Makes a fixture outside a run, as in a child process. */
    public static Fixture of(Target target) {
        return new Fixture(new Run(target, id -> true));
    }

    public Target target() {
        return run.target;
    }

    /** Returns the adapter's capabilities and limits. */
    public AdapterInfo info() {
        return run.info();
    }

    public boolean has(Capability capability) {
        return info().has(capability);
    }

    /** Returns a limit, capped to fit an int. */
    public int limit(Limit limit) {
        return (int) Math.min(info().limit(limit), Integer.MAX_VALUE);
    }

    /** Skips the case unless the adapter has all of these. */
    public void require(Capability... capabilities) {
        for (Capability capability : capabilities) {
            if (!has(capability)) {
                abort("The adapter lacks %s.".formatted(capability));
            }
        }
    }

    /** Returns how long to wait for what must arrive. */
    public Duration arrival() {
        return scaled(target().arrivalTimeout());
    }

    /** Returns how long to watch what must stay quiet. */
    public Duration quiet() {
        return target().quietTime();
    }

    public Duration scaled(Duration time) {
        return Duration.ofNanos((long) (time.toNanos() * target().timeoutScale()));
    }

    /** Shrinks the count of a long loop on a slow machine. */
    public int rounds(int count) {
        return (int) Math.ceil(count / Math.max(1, target().timeoutScale()));
    }

    /** Returns the adapter's address with port 0. */
    public InetSocketAddress anyPort() {
        return new InetSocketAddress(target().address(), 0);
    }

    /** Has something closed when the case ends. */
    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** Returns zeroed, page-aligned native memory that outlives the case's adapters. */
    @SuppressWarnings("MustBeClosedChecker") // close() closes it.
    public MemorySegment segment(long size) {
        Arena arena = Arena.ofShared();
        arenas.push(arena);
        return arena.allocate(size, 4096);
    }

    /** Returns an empty file that is deleted when the case ends. */
    public Path file() {
        try {
            Path file = Files.createTempFile("itapi-kit", ".tmp");
            owned.addLast(() -> Files.deleteIfExists(file));
            return file;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Opens an adapter of its own. */
    public Side side() {
        return side(target().options());
    }

    public Side side(AdapterOptions options) {
        return new Side(this, own(run.decorator.apply(InterfaceAdapter.open(target().adapter(), options))));
    }

    /** Returns two adapters that are not yet connected. */
    public Pair pair() {
        return new Pair(side(), side());
    }

    /** Returns two adapters with an established connection. */
    public Pair connect() {
        return pair().connect();
    }

    /** Returns two adapters with an established connection between endpoints that have these options. */
    public Pair connect(EndpointOptions active, EndpointOptions passive) {
        Pair pair = pair();
        pair.active().use(active);
        pair.passive().use(passive);
        return pair.connect();
    }

    @Override
    public void close() {
        AssertionError failure = null;
        for (Deque<? extends AutoCloseable> resources : List.of(owned, arenas)) {
            for (AutoCloseable next; (next = resources.poll()) != null; ) {
                try {
                    next.close();
                } catch (Exception e) {
                    failure = failure != null ? failure : new AssertionError("Closing after the case failed: " + e, e);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
