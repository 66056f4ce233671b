package org.itapi.runtime.handle;

import java.lang.foreign.MemorySegment;
import java.util.EnumMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.EndpointOptions;
import org.itapi.Limit;
import org.itapi.MemoryOptions;
import org.itapi.Status;
import org.itapi.runtime.settings.Settings;

/** An adapter's capabilities and limits, as checks on arguments. */
public final class Features {
    private static final int DEFAULT_READ_DEPTH = 16;

    public final Set<Capability> capabilities;
    private final String adapter;
    private final Map<Limit, Long> limits;
    private final Map<Limit, Long> counts = new EnumMap<>(Limit.class);

    public Features(AdapterInfo info) {
        adapter = info.name();
        capabilities = Set.copyOf(info.capabilities());
        limits = Map.copyOf(info.limits());
    }

    public boolean has(Capability capability) {
        return capabilities.contains(capability);
    }

    public long limit(Limit limit) {
        return limits.getOrDefault(limit, 0L);
    }

    public void require(Capability capability) {
        requireIf(true, capability);
    }

    public void requireIf(boolean needed, Capability capability) {
        if (needed && !has(capability)) {
            throw Errors.of(
                    Status.UNSUPPORTED,
                    "Adapter %s lacks the capability %s. Do without it, or use an adapter that has it; 'itapi info' lists them.",
                    adapter,
                    capability);
        }
    }

    public void within(Limit limit, String what, long value) {
        if (value > limit(limit)) {
            throw Errors.of(
                    Status.LIMIT_EXCEEDED,
                    "%s is %d, but adapter %s allows at most %d (limit %s). Use less.",
                    what,
                    value,
                    adapter,
                    limit(limit),
                    limit);
        }
    }

    public byte[] privateData(Limit limit, byte[] data) {
        within(limit, "The length of the private data", data.length);
        return data.clone();
    }

    /** Makes one of the things that a limit counts. Its release calls {@link #uncount}. */
    public <T> T counted(Limit limit, Supplier<T> maker) {
        long count = add(limit, 1);
        boolean made = false;
        try {
            if (limit(limit) > 0) {
                within(limit, "With this one, the number open", count);
            }
            T result = maker.get();
            made = true;
            return result;
        } finally {
            if (!made) {
                uncount(limit);
            }
        }
    }

    public void uncount(Limit limit) {
        add(limit, -1);
    }

    private synchronized long add(Limit limit, long change) {
        return counts.merge(limit, change, Long::sum);
    }

    /** Checks an endpoint's options, and fills in the defaults that depend on the adapter. */
    public EndpointOptions resolve(EndpointOptions options) {
        int gather = options.gather() == EndpointOptions.defaults().gather()
                ? Math.clamp(limit(Limit.GATHER), 1, options.gather())
                : options.gather();
        within(Limit.QUEUE_DEPTH, "The send depth", options.sendDepth());
        within(Limit.QUEUE_DEPTH, "The receive depth", options.receiveDepth());
        within(Limit.GATHER, "The gather limit", gather);
        requireIf(options.halfClose(), Capability.HALF_CLOSE);
        requireIf(options.iwarp().isPresent(), Capability.IWARP_OPTIONS);
        requireIf(
                options.serviceLevel().isPresent()
                        || options.trafficClass().isPresent()
                        || options.retryCount().isPresent(),
                Capability.FABRIC_OPTIONS);
        checkRights(options.remoteAccess());
        return withFabricSettings(options)
                .withGather(gather)
                .withInboundReadDepth(readDepth(Limit.INBOUND_READ_DEPTH, options.inboundReadDepth()))
                .withOutboundReadDepth(readDepth(Limit.OUTBOUND_READ_DEPTH, options.outboundReadDepth()));
    }

    private EndpointOptions withFabricSettings(EndpointOptions asked) {
        EndpointOptions options = asked;
        if (has(Capability.FABRIC_OPTIONS)) {
            if (asked.serviceLevel().isEmpty()) {
                options = Settings.SERVICE_LEVEL
                        .given()
                        .map(options::withServiceLevel)
                        .orElse(options);
            }
            if (asked.trafficClass().isEmpty()) {
                options = Settings.TRAFFIC_CLASS
                        .given()
                        .map(options::withTrafficClass)
                        .orElse(options);
            }
            if (asked.retryCount().isEmpty()) {
                options = Settings.RETRY_COUNT
                        .given()
                        .map(options::withRetryCount)
                        .orElse(options);
            }
        }
        return options;
    }

    private void checkRights(Set<Access> rights) {
        boolean all = rights.contains(Access.REMOTE_READ)
                && rights.contains(Access.REMOTE_WRITE)
                && (rights.contains(Access.REMOTE_ATOMIC) || !has(Capability.ATOMICS));
        if (!all && has(Capability.NO_ENDPOINT_RIGHTS)) {
            throw Errors.of(
                    Status.UNSUPPORTED,
                    "Adapter %s cannot limit an endpoint to %s, since it has %s. Leave out withRemoteAccess, and limit the rights of regions.",
                    adapter,
                    rights,
                    Capability.NO_ENDPOINT_RIGHTS);
        }
    }

    /** Checks the rights that are asked for on some memory. */
    public void check(MemoryOptions options, MemorySegment memory) {
        for (Access right : options.access()) {
            requireIf(right == Access.REMOTE_FLUSH || right == Access.REMOTE_DURABLE_FLUSH, Capability.FLUSH);
            requireIf(right == Access.REMOTE_ATOMIC_WRITE, Capability.ATOMIC_WRITE);
            requireIf(right == Access.REMOTE_VERIFY, Capability.VERIFY);
            boolean writes = right == Access.REMOTE_WRITE
                    || right == Access.REMOTE_ATOMIC
                    || right == Access.REMOTE_ATOMIC_WRITE;
            if (writes && (options.readOnly() || memory.isReadOnly())) {
                throw Errors.of(
                        Status.UNSUITABLE_MEMORY,
                        "Read-only memory cannot grant %s. Drop that right, or use writable memory.",
                        right);
            }
            if (right == Access.REMOTE_DURABLE_FLUSH && !memory.isMapped()) {
                throw Errors.of(
                        Status.UNSUITABLE_MEMORY,
                        "Only memory mapped from a file can grant %s. Use ProtectionZone.map.",
                        right);
            }
        }
    }

    private int readDepth(Limit limit, OptionalInt asked) {
        int depth = asked.orElse((int) Math.min(DEFAULT_READ_DEPTH, limit(limit)));
        within(limit, "The read depth", depth);
        return depth;
    }
}
