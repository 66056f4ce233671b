package org.itapi.runtime.status;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.itapi.Access;
import org.itapi.Counter;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.Failure;
import org.itapi.Handle;
import org.itapi.InterfaceAdapter;
import org.itapi.Listener;
import org.itapi.Operation;
import org.itapi.Statistics;
import org.itapi.management.AdapterStatus;
import org.itapi.management.AdapterStatus.Rates;
import org.itapi.runtime.connection.ConnectedEndpoint;
import org.itapi.runtime.connection.ConnectionLog;
import org.itapi.runtime.connection.EndpointLook;
import org.itapi.runtime.connection.UnconnectedEndpoint;
import org.itapi.runtime.events.Dispatcher;
import org.itapi.runtime.events.QueueDispatcher;
import org.itapi.runtime.events.WorkDispatcher;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Counters;
import org.itapi.runtime.handle.Shown;
import org.itapi.runtime.memory.MemoryRegion;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.runtime.settings.Settings;
import org.itapi.runtime.work.SharedIntake;

/** Makes an {@link AdapterStatus} from two looks at each endpoint. */
final class Survey {
    /** Long enough for a busy host to answer, so that what has not moved is stalled. */
    private static final Duration WINDOW = Duration.ofMillis(500);

    private static final Comparator<AdapterStatus.Endpoint> MOST_TELLING_FIRST = Comparator.comparing(
                    (AdapterStatus.Endpoint endpoint) -> !endpoint.waits().isEmpty())
            .thenComparingLong(AdapterStatus.Endpoint::oldestMs)
            .thenComparing(endpoint -> !endpoint.why().isEmpty())
            .thenComparingLong(
                    endpoint -> endpoint.rates().operations() + endpoint.rates().receives())
            .reversed()
            .thenComparing(endpoint -> endpoint.peer().isEmpty())
            .thenComparingInt(AdapterStatus.Endpoint::id);

    private record Timed(EndpointLook look, long atNs) {}

    private Survey() {}

    static AdapterStatus of(InterfaceAdapter adapter, ConnectionLog log, int limit, String peer) {
        Statistics earlier = adapter.statistics();
        long startNs = System.nanoTime();
        Map<AbstractHandle, Timed> first = lookAtEndpoints(adapter.handles());
        try {
            Thread.sleep(WINDOW);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        Statistics totals = adapter.statistics();
        Rates rates = rates(earlier, totals, System.nanoTime() - startNs);
        List<Handle> handles = adapter.handles();
        var endpoints = new ArrayList<AdapterStatus.Endpoint>();
        lookAtEndpoints(handles)
                .forEach((handle, now) -> endpoints.add(endpoint(handle.id(), first.getOrDefault(handle, now), now)));
        List<AdapterStatus.Endpoint> matching = endpoints.stream()
                .filter(each -> peer.isEmpty()
                        || each.peer().equals(peer)
                        || each.peer().startsWith(peer + ":"))
                .toList();
        List<AdapterStatus.Dispatcher> dispatchers =
                only(Dispatcher.class, handles).stream().map(Survey::dispatcher).toList();
        List<MemoryRegion> regions = only(MemoryRegion.class, handles);
        return new AdapterStatus(
                adapter.name(),
                settings(),
                rates,
                Counters.nonZero(Counter.values(), totals::count),
                Counters.nonZero(EndpointState.values(), totals::endpoints),
                endpoints.stream()
                        .flatMap(each -> each.waits().stream())
                        .collect(Collectors.groupingBy(reason -> reason, TreeMap::new, Collectors.counting())),
                matching.size(),
                matching.stream().sorted(MOST_TELLING_FIRST).limit(limit).toList(),
                only(Listener.class, handles).stream()
                        .map(each -> Shown.address(each.address()))
                        .limit(limit)
                        .toList(),
                dispatchers.size(),
                dispatchers.stream()
                        .sorted(Comparator.comparingDouble(each -> -(double) each.inUse() / each.size()))
                        .limit(limit)
                        .toList(),
                regions.size(),
                totals.registeredBytes(),
                regions.stream()
                        .map(Survey::region)
                        .sorted(Comparator.comparingLong(each -> -each.bytes()))
                        .limit(limit)
                        .toList(),
                log.recentFailures().stream().limit(limit).toList());
    }

    private static Map<AbstractHandle, Timed> lookAtEndpoints(List<Handle> handles) {
        var looks = new LinkedHashMap<AbstractHandle, Timed>();
        for (Handle handle : handles) {
            switch (handle) {
                case ConnectedEndpoint endpoint ->
                    looks.put(endpoint, new Timed(EndpointLook.at(endpoint), System.nanoTime()));
                case UnconnectedEndpoint endpoint ->
                    looks.put(endpoint, new Timed(EndpointLook.at(endpoint), System.nanoTime()));
                default -> {}
            }
        }
        return looks;
    }

    private static AdapterStatus.Endpoint endpoint(int id, Timed first, Timed second) {
        EndpointLook now = second.look;
        Set<WaitReason> stalls = second.atNs == first.atNs ? Set.of() : stalls(first.look, now);
        EndpointOptions options = now.queues().options();
        SharedIntake shared = now.queues().shared;
        Failure cause = now.queues().cause;
        return new AdapterStatus.Endpoint(
                id,
                now.state(),
                now.local(),
                now.peer(),
                now.negotiated(),
                rates(first.look.statistics(), now.statistics(), second.atNs - first.atNs),
                now.statistics().outstandingSends(),
                options.sendDepth(),
                shared == null ? now.statistics().outstandingReceives() : shared.pool.available(),
                shared == null ? options.receiveDepth() : shared.pool.depth(),
                now.statistics().count(Counter.RECEIVER_WAITS),
                now.queues().sends.dispatcher.id(),
                now.oldestNs() / 1_000_000,
                stalls.stream()
                        .map(reason -> reason.name().toLowerCase(Locale.ROOT))
                        .toList(),
                cause != null
                        ? cause.status() + ": " + Shown.message(cause)
                        : stalls.stream().map(WaitReason::words).collect(Collectors.joining("; ")));
    }

    /** Keeps the reasons of the queues that stood still. A busy queue always waits for something. */
    private static Set<WaitReason> stalls(EndpointLook before, EndpointLook now) {
        Statistics was = before.statistics();
        Statistics is = now.statistics();
        boolean sendsMoved = sent(is::operations) != sent(was::operations)
                || (was.outstandingSends() == 0 && is.outstandingSends() > 0);
        boolean receivesMoved = is.operations(Operation.RECEIVE) != was.operations(Operation.RECEIVE);
        var stalls = EnumSet.noneOf(WaitReason.class);
        for (WaitReason reason : now.reasons()) {
            boolean holds = switch (reason) {
                case CONNECTING -> before.reasons().contains(reason);
                case NO_RECEIVE -> before.reasons().contains(reason) && !receivesMoved;
                case DISPATCHER_FULL -> before.reasons().contains(reason) && !receivesMoved && !sendsMoved;
                default -> !sendsMoved;
            };
            if (holds) {
                stalls.add(reason);
            }
        }
        return stalls;
    }

    private static Rates rates(Statistics was, Statistics is, long nanos) {
        double perSecond = 1e9 / Math.max(1, nanos);
        return new Rates(
                Math.round(perSecond * (sent(is::operations) - sent(was::operations))),
                Math.round(perSecond * (sent(is::bytes) - sent(was::bytes))),
                Math.round(perSecond * (is.operations(Operation.RECEIVE) - was.operations(Operation.RECEIVE))),
                Math.round(perSecond * (is.bytes(Operation.RECEIVE) - was.bytes(Operation.RECEIVE))));
    }

    private static long sent(ToLongFunction<Operation> figure) {
        return Arrays.stream(Operation.values())
                .filter(kind -> kind != Operation.RECEIVE)
                .mapToLong(figure)
                .sum();
    }

    private static AdapterStatus.Dispatcher dispatcher(Dispatcher<?> dispatcher) {
        int pending = dispatcher.pending();
        return new AdapterStatus.Dispatcher(
                dispatcher.id(),
                switch (dispatcher) {
                    case QueueDispatcher<?> queue -> queue.carries();
                    case WorkDispatcher _ -> "Completion";
                    default -> "Aggregate";
                },
                dispatcher.size(),
                pending,
                dispatcher instanceof WorkDispatcher work ? work.roomInUse() : pending,
                dispatcher.isWaitedOn());
    }

    private static AdapterStatus.Region region(MemoryRegion region) {
        return new AdapterStatus.Region(
                region.id(),
                region.length(),
                region.options().access().stream().map(Access::name).toList());
    }

    private static Map<String, String> settings() {
        var given = new LinkedHashMap<String, String>();
        Settings.rows().forEach(row -> row.givenText().ifPresent(value -> given.put(row.name(), value)));
        return given;
    }

    private static <T> List<T> only(Class<T> type, List<Handle> handles) {
        return handles.stream().filter(type::isInstance).map(type::cast).toList();
    }
}
