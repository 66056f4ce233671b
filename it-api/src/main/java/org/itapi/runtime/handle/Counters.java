package org.itapi.runtime.handle;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.ToLongFunction;
import org.itapi.Counter;
import org.itapi.EndpointState;
import org.itapi.Operation;
import org.itapi.Statistics;
import org.itapi.Status;

/** Plain counters in one array. One thread at a time writes them; readers tolerate a stale value. */
@SuppressWarnings("EnumOrdinal") // Ordinals index the array, and are never stored.
public final class Counters implements Statistics {
    private static final int BYTES = Operation.values().length;
    private static final int FAILED_OPERATIONS = 2 * BYTES;
    private static final int FAILED_CONNECTIONS = FAILED_OPERATIONS + Status.values().length;
    private static final int COUNTS = FAILED_CONNECTIONS + Status.values().length;
    private static final int STATES = COUNTS + Counter.values().length;

    private final long[] values = new long[STATES + EndpointState.values().length];
    // Gauges, set only in snapshots.
    public long sends;
    public long receives;
    public long events;
    public long registered;

    public void succeeded(Operation operation, int count, long bytes) {
        values[operation.ordinal()] += count;
        values[BYTES + operation.ordinal()] += bytes;
    }

    public void operationFailed(Status status) {
        values[FAILED_OPERATIONS + status.ordinal()]++;
    }

    public void connectionFailed(Status status) {
        values[FAILED_CONNECTIONS + status.ordinal()]++;
    }

    public void add(Counter counter) {
        values[COUNTS + counter.ordinal()]++;
    }

    public void add(EndpointState state) {
        values[STATES + state.ordinal()]++;
    }

    public void add(Counters other) {
        Arrays.setAll(values, i -> values[i] + other.values[i]);
    }

    @Override
    public long operations(Operation operation) {
        return values[operation.ordinal()];
    }

    @Override
    public long bytes(Operation operation) {
        return values[BYTES + operation.ordinal()];
    }

    @Override
    public long failedOperations(Status status) {
        return values[FAILED_OPERATIONS + status.ordinal()];
    }

    @Override
    public long failedConnections(Status status) {
        return values[FAILED_CONNECTIONS + status.ordinal()];
    }

    @Override
    public long count(Counter counter) {
        return values[COUNTS + counter.ordinal()];
    }

    @Override
    public long endpoints(EndpointState state) {
        return values[STATES + state.ordinal()];
    }

    @Override
    public long outstandingSends() {
        return sends;
    }

    @Override
    public long outstandingReceives() {
        return receives;
    }

    @Override
    public long pendingEvents() {
        return events;
    }

    @Override
    public long registeredBytes() {
        return registered;
    }

    @Override
    public String toString() {
        var text = new StringJoiner(", ", "Statistics[", "]");
        list(text, "operations", Operation.values(), this::operations);
        list(text, "bytes", Operation.values(), this::bytes);
        list(text, "failedOperations", Status.values(), this::failedOperations);
        list(text, "failedConnections", Status.values(), this::failedConnections);
        list(text, "counts", Counter.values(), this::count);
        list(text, "endpoints", EndpointState.values(), this::endpoints);
        return text.add("outstandingSends=" + sends)
                .add("outstandingReceives=" + receives)
                .add("pendingEvents=" + events)
                .add("registeredBytes=" + registered)
                .toString();
    }

    /** Returns the figures that are not zero, by the names of their constants. */
    public static <E extends Enum<E>> Map<String, Long> nonZero(E[] keys, ToLongFunction<E> figure) {
        var figures = new LinkedHashMap<String, Long>();
        for (E key : keys) {
            if (figure.applyAsLong(key) != 0) {
                figures.put(key.name(), figure.applyAsLong(key));
            }
        }
        return figures;
    }

    private static <E extends Enum<E>> void list(StringJoiner text, String name, E[] keys, ToLongFunction<E> figure) {
        Map<String, Long> figures = nonZero(keys, figure);
        if (!figures.isEmpty()) {
            text.add(name + "=" + figures);
        }
    }
}
