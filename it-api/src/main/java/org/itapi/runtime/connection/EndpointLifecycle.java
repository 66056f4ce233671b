package org.itapi.runtime.connection;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.cm.EndpointMachine;
import org.itapi.cm.EndpointMachine.Action;
import org.itapi.cm.EndpointMachine.State;
import org.itapi.runtime.events.QueueDispatcher;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Features;
import org.itapi.runtime.memory.NarrowWindows;
import org.itapi.runtime.work.EndpointQueues;
import org.itapi.runtime.work.EndpointRules;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePair;
import org.jspecify.annotations.Nullable;

/** A connected endpoint's state, and the calls that change it. Each of its connections is a {@link Connection}. */
final class EndpointLifecycle implements EndpointRules {
    private static final Set<State> SENDING =
            EnumSet.complementOf(EnumSet.of(State.UNCONNECTED, State.ACTIVE_PENDING1));
    private static final Map<Capability, List<Operation>> OPERATIONS = Map.of(
            Capability.ATOMICS, List.of(Operation.FETCH_ADD, Operation.COMPARE_SWAP),
            Capability.IMMEDIATE_DATA, List.of(Operation.WRITE),
            Capability.REMOTE_UNLINK, List.of(Operation.SEND),
            Capability.FLUSH, List.of(Operation.FLUSH),
            Capability.ATOMIC_WRITE, List.of(Operation.ATOMIC_WRITE),
            Capability.VERIFY, List.of(Operation.VERIFY_COMPUTE, Operation.VERIFY_CHECK));

    final AbstractHandle life;
    final Endpoint handle;
    final AdapterParts adapter;
    final EndpointQueues queues;
    final QueueDispatcher<ConnectionEvent> events;
    final NarrowWindows windows = new NarrowWindows();

    private final Features features;
    private volatile State state = State.UNCONNECTED;
    private volatile @Nullable Connection connection;
    private volatile Set<Capability> offered;

    <H extends AbstractHandle & Endpoint> EndpointLifecycle(
            H handle,
            AdapterParts adapter,
            EndpointQueues.Wiring wiring,
            QueueDispatcher<ConnectionEvent> events,
            EndpointOptions options) {
        this.life = handle;
        this.handle = handle;
        this.adapter = adapter;
        this.events = events;
        features = adapter.features();
        offered = adapter.device().capabilities(options, features.capabilities);
        queues = new EndpointQueues(handle, this, wiring, options);
        if (wiring.shared() != null) {
            wiring.shared().join(wiring.receives());
        }
    }

    EndpointState state() {
        return EndpointState.valueOf(state.name());
    }

    void modify(EndpointOptions asked) {
        EndpointOptions changed = features.resolve(asked);
        queues.locked(() -> {
            life.requireOpen();
            if (state != State.UNCONNECTED || queues.receives.outstanding() > 0) {
                throw Errors.of(
                        Status.INVALID_STATE,
                        "The endpoint is %s with %d receives posted. Modify it while it is unconnected, before posting.",
                        state,
                        queues.receives.outstanding());
            }
            if (!changed.sharedReceiveQueue().equals(queues.options().sharedReceiveQueue())
                    || !changed.receiveDispatcher().equals(queues.options().receiveDispatcher())) {
                throw Errors.of(
                        Status.INVALID_ARGUMENT,
                        "An endpoint keeps its dispatchers and its shared queue. Start from its options(), or make a new one.");
            }
            offered = adapter.device().capabilities(changed, features.capabilities);
            queues.modify(changed);
        });
    }

    Set<Capability> capabilities() {
        Connection current = connection;
        return offered.stream()
                .filter(capability -> current == null
                        || !OPERATIONS.containsKey(capability)
                        || !Collections.disjoint(
                                OPERATIONS.get(capability), current.peer().operations()))
                .collect(Collectors.toUnmodifiableSet());
    }

    @Nullable
    Connection current() {
        return connection;
    }

    Optional<ConnectionInfo> connection() {
        return Optional.ofNullable(connection).map(current -> current.info);
    }

    void connect(InetSocketAddress address, ConnectOptions options) {
        Errors.requireResolved(address);
        checkConnect(options);
        start(EndpointMachine.Event.CONNECT, dialled(address, options), options, (current, pair) -> {
            current.target = address;
            pair.connect(address, current.withDeadline(options));
        });
    }

    void convert(SocketChannel socket, ConnectOptions options) {
        checkConnect(options);
        start(EndpointMachine.Event.CONNECT, peerOf(socket, options), options, (current, pair) -> {
            current.converting = true;
            pair.convert(socket, current.withDeadline(options));
        });
    }

    void convertRaw(SocketChannel socket, byte[] lastStreamingMessage) {
        if (lastStreamingMessage.length == 0) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "The last streaming message is empty. Give 1 byte or more, or call acceptRaw on the passive side.");
        }
        startRaw(socket, lastStreamingMessage.clone());
    }

    void acceptRaw(SocketChannel socket) {
        startRaw(socket, new byte[0]);
    }

    private void startRaw(SocketChannel socket, byte[] message) {
        start(
                EndpointMachine.Event.CONVERT_RAW,
                peerOf(socket, ConnectOptions.defaults()),
                ConnectOptions.defaults(),
                (_, pair) -> pair.convertRaw(socket, message));
    }

    void accept(IncomingConnection request, Peer peer, byte[] privateData) {
        start(EndpointMachine.Event.ACCEPT, peer, ConnectOptions.defaults(), (current, pair) -> {
            current.target = request.info().remoteAddress();
            pair.accept(request, privateData);
        });
    }

    private Peer dialled(InetSocketAddress address, ConnectOptions options) {
        return Peer.outgoing(address.getAddress()).withTls(Authentication.pending(adapter.tls(options.tls()), address));
    }

    private Peer peerOf(SocketChannel socket, ConnectOptions options) {
        features.require(Capability.SOCKET_CONVERSION);
        Errors.requireConnected(socket);
        try {
            if (socket.getRemoteAddress() instanceof InetSocketAddress address) {
                Peer peer = dialled(address, options);
                // Refused at the call, so that the socket stays the caller's.
                adapter.peers().judge(peer).denial().ifPresent(denial -> {
                    adapter.totals().count(Counter.DENIED_PEERS);
                    throw new ItException(denial);
                });
                return peer;
            }
        } catch (IOException e) {
            throw new ItException(Status.INVALID_ARGUMENT, "The socket was closed during the call. Keep it open.", e);
        }
        throw Errors.of(Status.INVALID_ARGUMENT, "Only a TCP socket can be converted. Connect one to an IP address.");
    }

    private void checkConnect(ConnectOptions options) {
        features.within(Limit.CONNECT_DATA, "The length of the private data", options.privateData().length);
        features.requireIf(options.threeWay(), Capability.THREE_WAY_HANDSHAKE);
        features.requireIf(options.alternatePath().isPresent(), Capability.PATH_MIGRATION);
    }

    private void start(
            EndpointMachine.Event call, Peer peer, ConnectOptions options, BiConsumer<Connection, QueuePair> start) {
        var current = new Connection(this, peer);
        // Held open until a pair that failed to start has been closed, which happens outside the lock.
        life.runWhileOpen(() -> {
            try {
                queues.locked(() -> startLocked(call, current, options, start));
            } catch (RuntimeException e) {
                current.closePair();
                throw e;
            }
        });
    }

    private void startLocked(
            EndpointMachine.Event call,
            Connection current,
            ConnectOptions options,
            BiConsumer<Connection, QueuePair> start) {
        call(call);
        connection = current;
        try {
            current.start(options.timeout().orElse(null), start);
        } catch (RuntimeException e) {
            current.giveUp();
            clear();
            state = State.UNCONNECTED;
            throw e;
        }
    }

    void confirm() {
        queues.locked(() -> {
            call(EndpointMachine.Event.CONFIRM);
            Objects.requireNonNull(connection).confirm();
        });
    }

    void disconnect() {
        queues.locked(() -> {
            life.requireOpen();
            if (connection != null) {
                connection.disconnect();
            }
        });
    }

    void reset() {
        life.runWhileOpen(() -> {
            Connection old = connection;
            if (EndpointMachine.TABLE.step(state, EndpointMachine.Event.RESET).action() == Action.CLEAR
                    && old != null) {
                old.closePair();
                windows.revoke();
            }
            queues.locked(() -> {
                if (Objects.equals(old, connection) && call(EndpointMachine.Event.RESET) == Action.CLEAR) {
                    clear();
                }
            });
        });
    }

    private void clear() {
        connection = null;
        queues.reset();
    }

    void setHighWatermarks(int soft, int hard) {
        features.require(Capability.SHARED_RECEIVE_QUEUES);
        Errors.requireNotNegative("The soft watermark", soft);
        Errors.requireNotNegative("The hard watermark", hard);
        queues.locked(() -> {
            life.requireOpen();
            if (queues.shared == null) {
                throw Errors.of(
                        Status.INVALID_STATE,
                        "Watermarks are for an endpoint on a shared receive queue. Give it one in its options.");
            }
            queues.shared.setWatermarks(soft, hard);
        });
    }

    /** Moves the state, and returns what to do. */
    Action fire(EndpointMachine.Event event) {
        var row = EndpointMachine.TABLE.step(state, event);
        state = row.to();
        queues.stateChanged();
        return row.action();
    }

    private Action call(EndpointMachine.Event event) {
        life.requireOpen();
        Action action = fire(event);
        if (action == Action.REFUSE) {
            String remedy = switch (event) {
                case CONFIRM -> "Confirm a three-way connect once its accept has arrived";
                case RESET -> "Disconnect it, and wait for the terminal event";
                default -> "Use an unconnected endpoint, or reset an ended one";
            };
            throw Errors.of(
                    Status.INVALID_STATE, "The endpoint is %s, which does not allow %s. %s.", state, event, remedy);
        }
        return action;
    }

    /** Ends the connection without the provider's help. */
    void endByForce(Failure failure) {
        Connection current = connection;
        if (current != null && !current.isAnnounced()) {
            queues.locked(() -> current.abort(failure));
            current.closePair();
            queues.locked(() -> current.closed(failure));
        }
    }

    /** Applies a changed peer table. */
    void reviewPeer() {
        queues.locked(() -> {
            if (connection != null) {
                connection.review();
            }
        });
    }

    @Override
    public void require(Capability capability) {
        if (!offered.contains(capability)) {
            features.require(capability);
            throw Errors.of(
                    Status.UNSUPPORTED,
                    "This endpoint's options turn off %s. Turn it on, if the peer has it.",
                    capability);
        }
    }

    @Override
    public void admit(Operation operation) {
        life.requireOpen();
        ItException refusal = refusal(operation);
        if (refusal != null) {
            throw refusal;
        }
    }

    private @Nullable ItException refusal(Operation operation) {
        if (operation == Operation.RECEIVE) {
            return queues.shared == null
                    ? null
                    : Errors.of(
                            Status.INVALID_STATE,
                            "This endpoint takes its receives from a shared queue. Post them there.");
        }
        Connection current = connection;
        if (current == null || !SENDING.contains(state)) {
            return Errors.of(
                    Status.INVALID_STATE,
                    "The endpoint is %s, so it takes only receives. Post the %s once it is established.",
                    state,
                    operation);
        }
        if (operation == Operation.LINK || operation == Operation.UNLINK) {
            return null;
        }
        if (!current.peer().operations().contains(operation)) {
            return Errors.of(
                    Status.OPERATION_NOT_ALLOWED,
                    "The peer table does not allow %s with this peer. Add it to the peer's entry before connecting.",
                    operation);
        }
        ConnectionInfo info = current.info;
        int readDepth = info != null
                ? info.outboundReadDepth()
                : queues.options().outboundReadDepth().orElse(0);
        if (readDepth == 0 && !queues.ended && operation != Operation.SEND && operation != Operation.WRITE) {
            return Errors.of(
                    Status.LIMIT_EXCEEDED,
                    "The outbound read depth is 0, so a %s could never leave. Raise it, and the peer's inbound read depth.",
                    operation);
        }
        return null;
    }

    @Override
    public void requestRefused(Failure failure) {
        Objects.requireNonNull(connection).abort(failure);
    }

    @Override
    public void sendsAdvanced() {
        Objects.requireNonNull(connection).disconnectIfDrained();
    }

    @Override
    public void softWatermarkPassed() {
        adapter.broadcasts().raise(AsyncEvent.Kind.HIGH_WATERMARK, handle, null);
    }

    @Override
    public void hardWatermarkPassed(Failure failure) {
        Objects.requireNonNull(connection).abort(failure);
    }

    void close() {
        queues.locked(queues::stateChanged);
        Connection current = connection;
        try {
            if (current != null) {
                current.closePair();
            }
        } finally {
            queues.locked(() -> {
                if (current != null) {
                    current.closed(null);
                }
                queues.flush();
            });
            windows.revoke();
            adapter.endpointClosed(queues);
        }
    }
}
