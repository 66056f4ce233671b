package org.itapi.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.itapi.Counter;
import org.itapi.EndpointState;
import org.itapi.InterfaceAdapter;
import org.itapi.Operation;
import org.itapi.Statistics;
import org.itapi.Status;
import org.itapi.runtime.handle.CloseWatch;
import org.jspecify.annotations.Nullable;

/**
 * Shows an adapter's {@link Statistics} as meters named {@code itapi.*}, tagged with the adapter's name. They are read
 * from plain counters when the registry asks, at no cost to the data path. They go when the adapter closes. If
 * another open adapter has the same tags in a registry, this one's name gets a number there, as in {@code iwarp#2}.
 *
 * <p>Manual: {@code it_statistics(3)}.
 */
@SuppressWarnings("exports") // Micrometer is optional, so the module cannot require it transitively.
public final class AdapterMetrics implements MeterBinder, AutoCloseable {
    private static final long FRESH_NS = 100_000_000;

    /** The tags that are in use. A binder's go when it closes, or its adapter does. */
    private static final List<Claim> CLAIMS = new ArrayList<>();

    private record Claim(AdapterMetrics binder, MeterRegistry registry, Tags tags) {}

    private final Runnable closing = this::close;
    private final InterfaceAdapter adapter;
    private final Tags asked;
    private final Set<Object> readers = new HashSet<>();
    private final Queue<Runnable> removals = new ConcurrentLinkedQueue<>();
    private @Nullable Statistics snapshot;
    private long takenNs;

    private AdapterMetrics(InterfaceAdapter adapter, Tags tags) {
        this.adapter = adapter;
        this.asked = tags;
    }

    /** Makes a binder. More tags, as keys and values, tell two adapters of one name apart better than a number. */
    public static AdapterMetrics of(InterfaceAdapter adapter, String... tags) {
        return new AdapterMetrics(adapter, Tags.of("adapter", adapter.name()).and(tags));
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        register(registry, claim(registry));
        if (adapter instanceof CloseWatch watched) {
            watched.whenClosed(closing);
        }
    }

    private Tags claim(MeterRegistry registry) {
        synchronized (CLAIMS) {
            CLAIMS.removeIf(claim -> !claim.binder.adapter.isOpen());
            Tags free = asked;
            for (int number = 2; isTaken(registry, free); number++) {
                free = asked.and("adapter", adapter.name() + "#" + number);
            }
            CLAIMS.add(new Claim(this, registry, free));
            return free;
        }
    }

    private boolean isTaken(MeterRegistry registry, Tags tags) {
        return CLAIMS.stream()
                .anyMatch(claim -> claim.registry.equals(registry)
                        && claim.tags.equals(tags)
                        && !claim.binder.adapter.equals(adapter));
    }

    private void register(MeterRegistry registry, Tags tags) {
        for (Operation operation : Operation.values()) {
            Tags kind = tag(tags, "operation", operation);
            counter(registry, "operations", "Operations that succeeded", kind, all -> all.operations(operation));
            counter(registry, "moved.bytes", "Bytes that they moved", kind, all -> all.bytes(operation));
        }
        for (Status status : EnumSet.complementOf(EnumSet.of(Status.SUCCESS))) {
            Tags cause = tag(tags, "cause", status);
            counter(registry, "operation.errors", "Operations that failed", cause, all -> all.failedOperations(status));
            counter(
                    registry,
                    "connection.errors",
                    "Connections and attempts that failed",
                    cause,
                    all -> all.failedConnections(status));
        }
        for (Counter counter : Counter.values()) {
            counter(
                    registry,
                    lower(counter).replace('_', '.'),
                    "See Counter." + counter,
                    tags,
                    all -> all.count(counter));
        }
        for (EndpointState state : EndpointState.values()) {
            gauge(registry, "endpoints", "Open endpoints", tag(tags, "state", state), all -> all.endpoints(state));
        }
        String depth = "Unfinished operations, and events that wait in dispatchers";
        gauge(registry, "queue.depth", depth, tags.and("queue", "send"), Statistics::outstandingSends);
        gauge(registry, "queue.depth", depth, tags.and("queue", "receive"), Statistics::outstandingReceives);
        gauge(registry, "queue.depth", depth, tags.and("queue", "event"), Statistics::pendingEvents);
        gauge(registry, "registered.bytes", "Memory in open regions", tags, Statistics::registeredBytes);
    }

    // A meter holds its object weakly and its function strongly, so the functions capture this binder.
    private void counter(
            MeterRegistry registry, String name, String help, Tags all, ToLongFunction<Statistics> figure) {
        var builder = FunctionCounter.builder("itapi." + name, this, _ -> read(figure));
        replace(registry, name, all, builder.description(help).tags(all)::register);
    }

    private void gauge(MeterRegistry registry, String name, String help, Tags all, ToLongFunction<Statistics> figure) {
        var builder = Gauge.builder("itapi." + name, this, _ -> read(figure));
        replace(registry, name, all, builder.description(help).tags(all)::register);
    }

    /** A registry answers a name and tags that it knows with the meter that it has, which may read another adapter. */
    @SuppressWarnings("ReferenceEquality") // Meters are equal by name and tags.
    private void replace(MeterRegistry registry, String name, Tags all, Function<MeterRegistry, Meter> register) {
        registry.removeByPreFilterId(new Meter.Id("itapi." + name, all, null, null, Meter.Type.OTHER));
        Meter own = register.apply(registry);
        removals.add(() -> {
            if (registry.getMeters().stream().anyMatch(meter -> meter == own)) {
                registry.remove(own);
            }
        });
    }

    /** Takes this binder's meters out of the registries, except those that a later binder has replaced. */
    @Override
    public void close() {
        for (Runnable removal; (removal = removals.poll()) != null; ) {
            removal.run();
        }
        synchronized (CLAIMS) {
            CLAIMS.removeIf(claim -> claim.binder.equals(this));
        }
        if (adapter instanceof CloseWatch watched) {
            watched.forget(closing);
        }
    }

    @Override
    public String toString() {
        return "AdapterMetrics" + asked;
    }

    /** One snapshot serves a whole scrape: a meter that is read again shows that the next has begun. */
    private synchronized double read(ToLongFunction<Statistics> figure) {
        if (snapshot == null || readers.contains(figure) || System.nanoTime() - takenNs > FRESH_NS) {
            snapshot = adapter.statistics();
            takenNs = System.nanoTime();
            readers.clear();
        }
        readers.add(figure);
        return (double) figure.applyAsLong(snapshot);
    }

    private static Tags tag(Tags tags, String key, Enum<?> value) {
        return tags.and(key, lower(value));
    }

    private static String lower(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
