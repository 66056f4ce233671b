package org.itapi;

import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/**
 * An adapter as it was when queried, or a provider that has none. Providers implement this, immutably.
 *
 * <p>Manual: {@code it_ia_query(3)}.
 */
public interface AdapterInfo {
    /** Returns the name to give {@link InterfaceAdapter#open(String)}: the provider's, or {@code provider:device}. */
    String name();

    /** Returns what carries the traffic. */
    Transport transport();

    /** Tells whether the adapter can be opened. If not, {@link #problems()} says why. */
    boolean isAvailable();

    /** Returns what is wrong with this host's set-up, each with its remedy. An available adapter may have some. */
    default List<String> problems() {
        return List.of();
    }

    /** Returns the adapter's ports. */
    default List<Port> ports() {
        return List.of();
    }

    /** Returns the NUMA node that the device is attached to, if the host names one. */
    default OptionalInt numaNode() {
        return OptionalInt.empty();
    }

    /** Returns what the adapter can do. */
    default Set<Capability> capabilities() {
        return Set.of();
    }

    /** Returns the adapter's limits. One that is missing is 0. */
    default Map<Limit, Long> limits() {
        return Map.of();
    }

    /** Returns one limit. */
    default long limit(Limit limit) {
        return limits().getOrDefault(limit, 0L);
    }

    /** Tells whether the adapter has a capability. */
    default boolean has(Capability capability) {
        return capabilities().contains(capability);
    }
}
