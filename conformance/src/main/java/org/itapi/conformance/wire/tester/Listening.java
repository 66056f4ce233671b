package org.itapi.conformance.wire.tester;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.ListenOptions;
import org.itapi.Listener;

/** The application's listener, for a case in which the implementation is the responder. */
public final class Listening {
    private final Bench bench;
    private final EventDispatcher<ConnectionRequest> requests;
    private final EventDispatcher<AsyncEvent> errors;
    private final Listener listener;

    Listening(Bench bench, ListenOptions options) {
        this.bench = bench;
        requests = bench.fixture().own(bench.adapter().createRequestDispatcher(4));
        errors = bench.fixture().own(bench.adapter().createAsyncDispatcher(16));
        listener = bench.adapter().listen(bench.fixture().anyPort(), requests, options);
    }

    InetSocketAddress address() {
        return listener.address();
    }

    /** Waits for a request, or for the implementation to answer or hang up by itself. */
    public Optional<ConnectionRequest> awaitRequest(Wire wire) {
        bench.await(
                "a connection request",
                () -> requests.await(Duration.ofMillis(20)) || wire.look(Duration.ZERO) != Wire.State.SILENCE);
        return requests.tryTake();
    }

    public void expectNoRequest(String when) {
        Expect.that(requests.tryTake().isEmpty(), "what the application is told " + when, "nothing", "a request");
    }

    /** Expects a report of the failed start-up, from an adapter that gives causes: a device drops such a peer unseen. */
    void expectFailure() {
        if (bench.has(Capability.BREAK_CAUSES)) {
            AsyncEvent event = bench.take(errors, "HANDSHAKE_FAILED");
            Expect.same("the asynchronous event", AsyncEvent.Kind.HANDSHAKE_FAILED, event.kind());
            String reason = event.failure().map(Failure::message).orElse("");
            Expect.that(!reason.isBlank(), "the failed handshake", "a reason", "none");
        }
    }
}
