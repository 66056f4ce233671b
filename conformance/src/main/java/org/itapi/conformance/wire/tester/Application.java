package org.itapi.conformance.wire.tester;

import java.util.List;
import java.util.Optional;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.Status;
import org.itapi.Terminate;
import org.itapi.conformance.wire.codec.Cause;
import org.itapi.conformance.wire.codec.Kind;
import org.jspecify.annotations.Nullable;
import org.opentest4j.TestAbortedException;

/** The program on top of the implementation: one endpoint, driven through the public API alone. */
public final class Application {
    /** A posted operation and its local memory. */
    public record Work(long cookie, Memory memory) {}

    /** A linked window and the memory behind it. */
    public record Window(RemoteMemoryRegion handle, RemoteBuffer remote, Memory memory) {}

    private final Bench bench;
    private final ProtectionZone zone;
    private final CompletionDispatcher requests;
    private final CompletionDispatcher receives;
    private final EventDispatcher<ConnectionEvent> events;
    private final Endpoint endpoint;
    private long lastCookie;
    private @Nullable ConnectionEvent terminal;

    Application(Bench bench, ProtectionZone zone, EndpointOptions options) {
        this.bench = bench;
        this.zone = zone;
        requests = bench.fixture().own(zone.adapter().createCompletionDispatcher(options.sendDepth()));
        receives = bench.fixture().own(zone.adapter().createCompletionDispatcher(options.receiveDepth()));
        events = bench.fixture().own(zone.adapter().createConnectionDispatcher(4));
        endpoint = zone.createEndpoint(requests, events, options.withReceiveDispatcher(receives));
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    /** Returns the dispatcher of all completions but those of receives. */
    public CompletionDispatcher requests() {
        return requests;
    }

    public CompletionDispatcher receives() {
        return receives;
    }

    public long cookie() {
        return ++lastCookie;
    }

    public Memory memory(int size, Access... access) {
        return new Memory(zone, size, access);
    }

    /** Returns blank memory that the tester may write and read. */
    public Memory target(int size) {
        return memory(size, Access.REMOTE_WRITE, Access.REMOTE_READ);
    }

    /** Returns memory full of data that the tester may read. */
    public Memory source(int size) {
        return memory(size, Access.REMOTE_READ).put(0, bench.data(size));
    }

    /** Returns memory that a Read may fill. */
    public Memory sink(int size) {
        return bench.has(Capability.READ_SINK_NEEDS_REMOTE_WRITE) ? memory(size, Access.REMOTE_WRITE) : memory(size);
    }

    /** Returns memory full of data, with every right, in a zone that the endpoint is not in. */
    public Memory foreign(int size) {
        return new Memory(bench.zone(), size, Access.REMOTE_WRITE, Access.REMOTE_READ).put(0, bench.data(size));
    }

    /** Links a window, for writing and reading, that works on this stream only. */
    public Window window(int size) {
        bench.require(Capability.NARROW_WINDOWS);
        Memory memory = memory(size);
        RemoteMemoryRegion window = zone.createRemoteRegion(RemoteMemoryRegion.Scope.NARROW);
        var link = new Work(cookie(), memory);
        RemoteBuffer remote =
                endpoint.postLink(window, memory.buffer(), link.cookie(), Access.REMOTE_WRITE, Access.REMOTE_READ);
        expectDone(link);
        return new Window(window, remote, memory);
    }

    public Work receive(int size) {
        var work = work(memory(size));
        endpoint.postReceive(work.memory().buffer(), work.cookie());
        return work;
    }

    public Work send(byte[] data) {
        return send(Kind.SEND, data, 0, PostFlags.NONE);
    }

    /** Posts any kind of Send. {@code stag} is for those that invalidate. */
    public Work send(Kind kind, byte[] data, int stag, PostFlags flags) {
        var work = work(memory(data.length).put(0, data));
        PostFlags all = kind.solicits() ? flags.with(PostFlags.SOLICITED) : flags;
        if (kind.invalidates()) {
            bench.require(Capability.REMOTE_UNLINK);
            endpoint.postSendAndUnlink(work.memory().buffer(), RemoteBuffer.of(stag, 0, 1), work.cookie(), all);
        } else {
            endpoint.postSend(work.memory().buffer(), work.cookie(), all);
        }
        return work;
    }

    /** Posts a Send in a state that may refuse it, and returns it unless that happened. */
    public Optional<Work> trySend(byte[] data) {
        try {
            return Optional.of(send(data));
        } catch (ItException e) {
            Expect.same("why a Send was refused", Status.INVALID_STATE, e.status());
            return Optional.empty();
        }
    }

    public Work write(byte[] data) {
        return write(data, Peer.STAG, Peer.TO, PostFlags.NONE);
    }

    public Work write(byte[] data, int stag, long to, PostFlags flags) {
        var work = work(memory(data.length).put(0, data));
        endpoint.postWrite(work.memory().buffer(), RemoteBuffer.of(stag, to, data.length), work.cookie(), flags);
        return work;
    }

    public Work read(int size) {
        return read(sink(size), 0, RemoteBuffer.of(Peer.STAG, Peer.TO, size));
    }

    /** Reads all of {@code source} to an offset in a sink. */
    public Work read(Memory sink, int offset, RemoteBuffer source) {
        var work = work(sink);
        endpoint.postRead(sink.buffer().slice(offset, source.length()), source, work.cookie());
        return work;
    }

    public Work work(Memory memory) {
        return new Work(cookie(), memory);
    }

    /** Expects the next completion of the send queue to be this work's, and a success. */
    public Completion expectDone(Work work) {
        return expectSuccess(next(requests, work));
    }

    /** Expects the next completion of the send queue to be this work's, and an error. */
    public void expectFailed(Work work) {
        expectError(next(requests, work));
    }

    /** Expects the next receive to complete with exactly this message. */
    public Completion expectReceived(Work receive, byte[] data) {
        Completion completion = expectReceiveDone(receive);
        Expect.number("the length in the receive completion", data.length, completion.length());
        receive.memory().expectPlaced(0, data);
        return completion;
    }

    public Completion expectReceiveDone(Work receive) {
        return expectSuccess(next(receives, receive));
    }

    public void expectReceiveFailed(Work receive) {
        expectError(next(receives, receive));
    }

    /** Expects that nothing has completed by now. */
    public void expectNoCompletion(String when) {
        for (CompletionDispatcher dispatcher : List.of(requests, receives)) {
            dispatcher.tryTake().ifPresent(completion -> {
                throw Expect.mismatch("the completions " + when, "none", describe(completion));
            });
        }
    }

    /** Takes what has completed by now, none of which may be a success. */
    public void expectNoSuccess() {
        requests.drain(Application::expectError, Integer.MAX_VALUE);
        receives.drain(Application::expectError, Integer.MAX_VALUE);
    }

    private Completion next(CompletionDispatcher dispatcher, Work work) {
        Completion completion = bench.take(dispatcher, "the completion of work " + work.cookie());
        Expect.number("which work completes next", work.cookie(), completion.cookie());
        return completion;
    }

    private Completion expectSuccess(Completion completion) {
        if (!completion.isSuccess()) {
            String why = events.await(bench.quiet()) ? ", after " + describe(nextEvent("")) : "";
            throw Expect.mismatch(
                    "the status of a " + completion.operation(), Status.SUCCESS, completion.status() + why);
        }
        return completion;
    }

    private static void expectError(Completion completion) {
        Expect.that(!completion.isSuccess(), "a completion", "an error status", describe(completion));
    }

    private static String describe(Completion completion) {
        return "%s of %d octets, work %d: %s"
                .formatted(completion.operation(), completion.length(), completion.cookie(), completion.status());
    }

    private static String describe(ConnectionEvent event) {
        return event.kind() + event.failure().map(failure -> " with " + failure).orElse("");
    }

    /** Takes the next connection event, or returns the terminal one again. */
    public ConnectionEvent nextEvent(String expected) {
        ConnectionEvent event = terminal != null ? terminal : bench.take(events, expected);
        terminal = event.isTerminal() ? event : null;
        return event;
    }

    public ConnectionEvent expectEvent(ConnectionEvent.Kind kind) {
        ConnectionEvent event = nextEvent("the event " + kind);
        Expect.that(event.kind() == kind, "the next connection event", kind, describe(event));
        return event;
    }

    public void expectNoEvent(String when) {
        events.tryTake().ifPresent(event -> {
            throw Expect.mismatch("the connection events " + when, "none", describe(event));
        });
    }

    /** Expects a connect to fail without having been established. */
    public ConnectionEvent expectNoConnection() {
        ConnectionEvent event = nextEvent("a failed connect");
        Expect.that(event.failure().isPresent(), "the outcome of the connect", "a failure", describe(event));
        return event;
    }

    /** Waits for the terminal event, whatever comes before it. */
    public ConnectionEvent awaitEnd() {
        ConnectionEvent event;
        do {
            event = nextEvent("the end of the connection");
        } while (!event.isTerminal());
        return event;
    }

    /** Expects the stream to end in error. An adapter without BREAK_CAUSES may call that a disconnect. */
    public ConnectionEvent expectBroken() {
        ConnectionEvent event = awaitEnd();
        boolean told = event.failure().isPresent() || !bench.has(Capability.BREAK_CAUSES);
        Expect.that(told, "what the application is told", "an error", describe(event));
        return event;
    }

    /** Expects the stream to end, and the application to be given the cause of a Terminate that it received. */
    public void expectReceivedCause(Cause cause) {
        expectCause(Terminate.received(cause.layer(), cause.type(), cause.code()));
    }

    /** Expects the stream to end, and the application to be given the cause of a Terminate that it sent. */
    public void expectSentCause(Cause cause) {
        expectCause(Terminate.sent(cause.layer(), cause.type(), cause.code()));
    }

    private void expectCause(Terminate terminate) {
        ConnectionEvent event = expectBroken();
        if (!bench.has(Capability.BREAK_CAUSES)) {
            throw new TestAbortedException("The stream ended, but the adapter lacks BREAK_CAUSES to say why.");
        }
        Expect.that(
                event.failure().flatMap(Failure::terminate).equals(Optional.of(terminate)),
                "the cause that the application is given",
                terminate,
                describe(event));
    }
}
