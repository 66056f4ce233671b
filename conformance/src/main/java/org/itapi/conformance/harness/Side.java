package org.itapi.conformance.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import org.itapi.Access;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.Listener;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.itapi.conformance.Target;
import org.jspecify.annotations.Nullable;
import org.opentest4j.AssertionFailedError;

/** A zone with its dispatchers and one endpoint, and waits that fail the rule when nothing comes. For one thread. */
public final class Side {
    private final Fixture fixture;
    private final InterfaceAdapter adapter;
    private final ProtectionZone zone;
    private final EventDispatcher<ConnectionEvent> connections;
    private CompletionDispatcher completions;
    private @Nullable EventDispatcher<ConnectionRequest> requests;
    private @Nullable Listener listener;
    private @Nullable Endpoint endpoint;

    Side(Fixture fixture, InterfaceAdapter adapter) {
        this(fixture, adapter, adapter.createProtectionZone());
    }

    private Side(Fixture fixture, InterfaceAdapter adapter, ProtectionZone zone) {
        this.fixture = fixture;
        this.adapter = adapter;
        this.zone = zone;
        this.connections = adapter.createConnectionDispatcher(16);
        this.completions = adapter.createCompletionDispatcher(512);
    }

    /** Returns a side in the same zone, with its own dispatchers, endpoint and listener. */
    public Side sibling() {
        return new Side(fixture, adapter, zone);
    }

    /** Returns a side in another zone of the same adapter. */
    public Side otherZone() {
        return new Side(fixture, adapter);
    }

    public Fixture fixture() {
        return fixture;
    }

    public InterfaceAdapter adapter() {
        return adapter;
    }

    public ProtectionZone zone() {
        return zone;
    }

    public CompletionDispatcher completions() {
        return completions;
    }

    public EventDispatcher<ConnectionEvent> connections() {
        return connections;
    }

    public EventDispatcher<ConnectionRequest> requests() {
        if (requests == null) {
            requests = adapter.createRequestDispatcher(16);
        }
        return requests;
    }

    /** Returns the listener, which the first call makes. */
    public Listener listener() {
        if (listener == null) {
            listener = adapter.listen(fixture.anyPort(), requests());
        }
        return listener;
    }

    /** Makes the listener, with options. */
    public Listener listen(ListenOptions options) {
        listener = adapter.listen(fixture.anyPort(), requests(), options);
        return listener;
    }

    public InetSocketAddress address() {
        return listener().address();
    }

    /** Returns the endpoint, which the first call makes unless {@link #use} has. */
    public Endpoint endpoint() {
        return endpoint != null ? endpoint : use(EndpointOptions.defaults());
    }

    /** Makes a new endpoint this side's. An earlier one stays open. */
    public Endpoint use(EndpointOptions options) {
        endpoint = zone.createEndpoint(completions, connections, options);
        return endpoint;
    }

    /** Makes a new endpoint on another completion dispatcher this side's. */
    public Endpoint use(CompletionDispatcher dispatcher, EndpointOptions options) {
        completions = dispatcher;
        return use(options);
    }

    /** Returns zeroed memory, allocated or registered as the target says. */
    public LocalMemoryRegion memory(long size, Access... access) {
        return memory(size, MemoryOptions.of(access));
    }

    public LocalMemoryRegion memory(long size, MemoryOptions options) {
        return fixture.target().memory() == Target.Memory.ALLOCATED
                ? zone.allocate(size, options)
                : zone.register(fixture.segment(size), options);
    }

    /** Returns memory that holds {@link Bytes#pattern}. */
    public LocalMemoryRegion filled(int size, long seed, Access... access) {
        LocalMemoryRegion region = memory(size, access);
        region.segment().copyFrom(MemorySegment.ofArray(Bytes.pattern(size, seed)));
        return region;
    }

    /** Returns zeroed memory that a Read may fill on this adapter. */
    public LocalMemoryRegion sink(long size) {
        return fixture.has(Capability.READ_SINK_NEEDS_REMOTE_WRITE) ? memory(size, Access.REMOTE_WRITE) : memory(size);
    }

    /** Takes an event that must arrive. */
    public <E extends Event> E take(EventDispatcher<E> dispatcher, String what) {
        try {
            return dispatcher.take(fixture.arrival());
        } catch (ItException e) {
            if (e.status() != Status.TIMED_OUT) {
                throw e;
            }
            String nothing = "nothing in %d ms".formatted(fixture.arrival().toMillis());
            throw new AssertionFailedError(
                    "Expected %s, but got %s.%s".formatted(what, nothing, cause()), what, nothing);
        }
    }

    /** Takes the next completion, whatever its status. */
    public Completion next() {
        return take(completions, "a completion");
    }

    /** Takes the next completion, which must be this success. */
    public Completion succeeded(Operation operation, long cookie) {
        return completed(operation, cookie, Status.SUCCESS);
    }

    /** Takes the next completion, which must be this one. */
    public Completion completed(Operation operation, long cookie, Status status) {
        String expected = "%s %d %s".formatted(operation, cookie, status);
        Completion completion = take(completions, "the completion " + expected);
        assertEquals(expected, describe(completion), () -> "The next completion." + cause());
        return completion;
    }

    /** Takes the next connection event, which must be of this kind. */
    public ConnectionEvent event(ConnectionEvent.Kind kind) {
        ConnectionEvent event = take(connections, "the event " + kind);
        assertEquals(kind, event.kind(), () -> "The next connection event, " + describe(event));
        return event;
    }

    /** Takes the next connection event, which must be terminal. */
    public ConnectionEvent terminal() {
        ConnectionEvent event = take(connections, "a terminal event");
        if (!event.isTerminal()) {
            throw new AssertionFailedError(
                    "Expected a terminal event, but got " + event.kind(), "a terminal event", event.kind());
        }
        return event;
    }

    /** Checks that neither a completion nor a connection event comes. */
    public void staysQuiet() {
        staysQuiet(completions);
        assertEquals("nothing", connections.tryTake().map(Side::describe).orElse("nothing"), "Connection events");
    }

    /** Checks that a dispatcher gets no event. */
    public void staysQuiet(EventDispatcher<?> dispatcher) {
        dispatcher.await(fixture.quiet());
        assertEquals("nothing", dispatcher.tryTake().map(Side::describe).orElse("nothing"), "Events");
    }

    /** Puts an event in the form that the rules compare. */
    public static String describe(Event event) {
        return switch (event) {
            case Completion c -> "%s %d %s".formatted(c.operation(), c.cookie(), c.status());
            case ConnectionEvent e ->
                e.kind() + e.failure().map(failure -> " " + failure).orElse("");
            case AsyncEvent e ->
                e.kind() + e.failure().map(failure -> " " + failure).orElse("");
            default -> event.toString();
        };
    }

    /** A failed wait is often explained by a connection event that nobody has looked at. */
    private String cause() {
        return connections.isOpen()
                ? connections
                        .tryTake()
                        .map(event -> " The endpoint reports " + describe(event))
                        .orElse("")
                : "";
    }
}
