package org.itapi.iwarp;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.util.Collections;
import java.util.Objects;
import java.util.Set;
import org.itapi.Failure;
import org.itapi.IwarpOptions;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.cm.IwarpMachines;
import org.itapi.cm.IwarpMachines.Action;
import org.itapi.cm.IwarpMachines.Event;
import org.itapi.cm.IwarpMachines.State;
import org.itapi.iwarp.mpa.Agreement;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.iwarp.rdmap.Cause;
import org.itapi.iwarp.rdmap.RdmapStream;
import org.itapi.kit.Fault;
import org.itapi.kit.ProgressThread;
import org.itapi.kit.SoftQueuePair;
import org.itapi.kit.SoftZone;
import org.itapi.kit.nio.SelectorReactor;
import org.itapi.kit.poll.Movable;
import org.itapi.kit.poll.ReadySet;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.runtime.ring.WaitSource;
import org.itapi.spi.QueuePairOwner;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a queue pair: it moves bytes between its socket and RDMAP, and tears the stream down as its state machine
 * says. {@link IwarpQueuePair} adds the ways to start.
 *
 * <p>The runtime may call from inside a report, while a step has a buffer open. So a call only notes what is wanted, and
 * the step does it.
 */
abstract class Connection extends SoftQueuePair implements Movable, WaitSource {
    /** A poller that sleeps between messages keeps its socket in the selector; one that goes on this long does not. */
    private static final int POLLS_TO_UNWATCH = 1000;

    static final Set<Operation> PLACEMENT =
            Set.of(Operation.FLUSH, Operation.ATOMIC_WRITE, Operation.VERIFY_COMPUTE, Operation.VERIFY_CHECK);

    final IwarpDevice device;
    final Runnable onReady = this::ready;
    IwarpOptions options;
    Lifecycle life = new Lifecycle(IwarpMachines.CONNECT);
    /** Null before the start, and once the stream has been let go. */
    @Nullable
    TcpStream stream;

    private @Nullable Liveness liveness;
    private @Nullable RdmapStream rdmap;
    private @Nullable Failure abortCause;
    private ProgressThread.@Nullable Timer livenessTimer;
    private boolean markersOut;
    private boolean inputHeld;
    private boolean inputDry;
    private boolean moreToFrame;
    private boolean outputDelayed;
    private boolean disconnecting;
    private int unwatchedPolls;

    Connection(IwarpDevice device, SoftZone zone, QueuePairOwner owner) {
        super(zone, owner);
        this.device = device;
        options = owner.options().iwarp().orElse(device.defaults);
    }

    /** Takes a step of start-up, before there is an RDMAP stream. */
    abstract void startUp(TcpStream tcp);

    /** Performs an action of start-up. */
    abstract void perform(Action action);

    /** Switches to FPDUs. */
    final RdmapStream startRdmap(Agreement terms, boolean initiator, boolean peerServesReads) {
        TcpStream tcp = Objects.requireNonNull(stream);
        boolean placement = !Collections.disjoint(PLACEMENT, owner.peer().operations());
        var started = new RdmapStream(
                terms,
                initiator,
                new RdmapStream.Parts(
                        sends,
                        receives,
                        responder,
                        options.extensions(),
                        placement,
                        segmentSize(tcp),
                        peerServesReads,
                        () -> fire(Event.FPDU_IN)));
        rdmap = started;
        markersOut = terms.markersOut();
        liveness = new Liveness(tcp, started, device.tcpTable);
        tcp.startFpdus(false, terms.markersIn());
        if (initiator && options.firstMessageDelay().isPositive()) {
            outputDelayed = true;
            after(options.firstMessageDelay(), () -> outputDelayed = false);
        }
        return started;
    }

    private int segmentSize(TcpStream tcp) {
        if (tcp.usesTls() && options.segmentSize() == 0) {
            return Character.MAX_VALUE; // No FPDU is seen on the wire, so none has to fit a segment.
        }
        return options.segmentSize() > 0
                ? options.segmentSize()
                : device.segmentSizes.between(
                        tcp.local().getAddress(), tcp.remote().getAddress());
    }

    @Override
    public final void disconnect() {
        disconnecting = true;
        step(false);
    }

    @Override
    public final void abort(Failure cause) {
        abortCause = abortCause == null ? cause : abortCause;
        if (rdmap != null) {
            rdmap.stop();
        }
        step(false);
    }

    @Override
    protected final void closeTransport() {
        if (!isEnded()) {
            letGo(life.on(Event.CLOSE));
        }
    }

    @Override
    public final int mostVisited() {
        // A visit is a system call, and so is asking the selector about all the rest.
        return 2;
    }

    @Override
    public final void watchThrough(@Nullable ReadySet set) {
        if (stream != null) {
            stream.watchThrough((SelectorReactor) set);
        }
    }

    private void ready() {
        lock.lock();
        try {
            if (!isWatched() && stream != null) {
                stream.watch(0);
            }
            step(true);
        } finally {
            lock.unlock();
        }
    }

    @Override
    protected final void receive() {
        TcpStream tcp = stream;
        RdmapStream rdma = rdmap;
        if (tcp == null || abortCause != null) {
            return;
        }
        if (rdma == null) {
            startUp(tcp);
            return;
        }
        if (!isWatched() && ++unwatchedPolls == POLLS_TO_UNWATCH) {
            tcp.watch(0);
        }
        WireBuffer in = tcp.input.open();
        int before = in.length();
        if (inputHeld) {
            inputHeld = !rdma.receive(in);
        }
        // A sender that outruns its receiver holds the input often. Read only when stuck, to learn of a reset.
        if (!inputHeld || in.length() == before) {
            inputDry = tcp.read(in) == 0;
            if (!inputDry) {
                inputHeld = inputHeld || !rdma.receive(in);
                noteTrafficOf(rdma);
            }
        } else {
            inputDry = false;
            noteTraffic();
        }
        tcp.input.park(true);
        if (inputHeld && livenessTimer == null) {
            scheduleLivenessCheck(tcp, rdma);
        }
    }

    @Override
    protected final void transmit() {
        if (abortCause != null) {
            throw new Fault(abortCause);
        }
        TcpStream tcp = stream;
        RdmapStream rdma = rdmap;
        if (tcp == null) {
            return;
        }
        State state = life.state();
        if (rdma != null
                && !outputDelayed
                && (state == State.CONNECTED || state == State.HALF_CLOSED || state == State.ACTIVE_PENDING2)) {
            frameAndWrite(tcp, rdma);
        } else {
            tcp.flush();
            if (rdma != null && state == State.OUTPUT_HELD && livenessTimer == null) {
                scheduleLivenessCheck(tcp, rdma);
            }
        }
        tcp.output.park(true);
        sends.report();
        Failure broken = tcp.tlsFailure();
        if (broken != null) {
            // TLS sends its own alert, and carries no Terminate after it.
            finish(Event.CLOSE, new Fault(broken));
            return;
        }
        if (rdma != null && (disconnecting || tcp.isPeerClosed() || tcp.error() != null) && abortCause == null) {
            checkForEnd(tcp, rdma);
        }
    }

    /** Writes one batch at most, so that other connections get their turns. */
    private void frameAndWrite(TcpStream tcp, RdmapStream rdma) {
        // New work is framed only when the socket has taken the old, so a slow peer holds it back.
        if (!tcp.flush()) {
            return;
        }
        moreToFrame = sends.hasUnsent() || rdma.hasOwnWork();
        if (!moreToFrame) {
            return;
        }
        WireBuffer out = tcp.output.open();
        moreToFrame = rdma.frame(out, tcp.batch(tcp.output));
        if (out.length() > 0) {
            if (life.state() == State.ACTIVE_PENDING2) {
                fire(Event.MESSAGE_OUT);
            }
            tcp.startFpdus(true, markersOut);
            tcp.flush();
            noteTrafficOf(rdma);
            if (livenessTimer == null) {
                scheduleLivenessCheck(tcp, rdma);
            }
        }
    }

    /** A probe leaves the pair idle, so that thousands of quiet connections keep no thread ticking. */
    private void noteTrafficOf(RdmapStream rdma) {
        if (rdma.takeTraffic()) {
            noteTraffic();
        }
    }

    private void checkForEnd(TcpStream tcp, RdmapStream rdma) {
        IOException error = tcp.error();
        if (error != null) {
            // What arrived before the error comes first: it may be the Terminate that explains it.
            if (tcp.isPeerClosed() || (inputDry && tcp.wasReadSinceError())) {
                finish(
                        Event.STREAM_LOST,
                        new Fault(
                                Status.PEER_LOST,
                                "The connection to %s was lost: %s. The peer died, or its host cannot be reached."
                                        .formatted(tcp.remote(), error.getMessage())));
            } else {
                step(true);
            }
            return;
        }
        if (tcp.isPeerClosed() && !inputHeld) {
            if (!tcp.input.isEmpty()) {
                throw rdma.raise(
                        Cause.STREAM_LOST,
                        new Fault(Status.PEER_LOST, "The peer closed the stream in the middle of an FPDU."));
            }
            // A peer that has closed its direction can answer nothing.
            boolean stays = owner.options().halfClose() && sends.awaited() == null;
            if (!stays || life.reactsTo(Event.PEER_HALF_CLOSED)) {
                boolean established = life.state() == State.CONNECTED
                        || life.state() == State.HALF_CLOSED
                        || life.state() == State.FIN_SENT
                        || life.state() == State.OUTPUT_HELD;
                finish(
                        stays ? Event.PEER_HALF_CLOSED : Event.PEER_CLOSED,
                        established
                                ? null
                                : new Fault(
                                        Status.PEER_LOST,
                                        "The peer closed the stream before the conversion was finished."));
                if (!isEnded() && livenessTimer == null) {
                    scheduleLivenessCheck(tcp, rdma);
                }
            }
        }
        boolean drained =
                !tcp.hasOutput() && !sends.hasUnsent() && (!rdma.hasOwnWork() || life.state() == State.OUTPUT_HELD);
        if (disconnecting && drained && !isEnded() && life.reactsTo(Event.DRAINED)) {
            finish(Event.DRAINED, null);
        }
    }

    @Override
    protected final boolean watch() {
        TcpStream tcp = stream;
        if (tcp != null && life.state() == State.TCP_CONNECTING) {
            tcp.watch(SelectionKey.OP_CONNECT);
        } else if (tcp != null) {
            tcp.await(!(inputHeld && tcp.isInputFull()), moreToFrame && life.state() != State.FIN_SENT);
        }
        // A receive that was posted while a poller was in charge has woken nobody.
        return inputHeld && receives.isWaiting() && receives.available() > 0;
    }

    @Override
    protected final void unwatch() {
        unwatchedPolls = 0;
    }

    @Override
    public final void explainWaits(Set<WaitReason> reasons) {
        if (liveness != null && stream != null) {
            liveness.explainWaits(reasons, life.state(), owner.peerTimeout(), sends.awaited());
        }
    }

    private void scheduleLivenessCheck(TcpStream tcp, RdmapStream rdma) {
        livenessTimer = null;
        Liveness checks = Objects.requireNonNull(liveness);
        if (checks.isInDoubt(life.state(), inputHeld)) {
            livenessTimer = progress.schedule(Liveness.untilNextCheck(owner.peerTimeout()), () -> {
                lock.lock();
                try {
                    checkLiveness(tcp, rdma, checks);
                    // Most checks send nothing, and thousands of them come together.
                    if (isEnded() || rdma.hasOwnWork()) {
                        step(false);
                    }
                } finally {
                    lock.unlock();
                }
            });
        }
    }

    private void checkLiveness(TcpStream tcp, RdmapStream rdma, Liveness checks) {
        if (checks.isLastChance()) {
            // The answer may lie in the socket. At earlier checks, looking would only cost a system call.
            step(true);
        }
        if (isEnded()) {
            return;
        }
        if (checks.check(life.state(), inputHeld)) {
            finish(
                    Event.TIMEOUT,
                    new Fault(
                            Status.PEER_LOST,
                            "%s gave no sign of life within the peer timeout of %d ms. Check its host and the network, or raise the timeout."
                                    .formatted(tcp.remote(), owner.peerTimeout().toMillis())));
        } else {
            scheduleLivenessCheck(tcp, rdma);
        }
    }

    @Override
    protected final void fail(Fault fault) {
        if (!isEnded()) {
            boolean terminated = rdmap != null && rdmap.wasTerminatedByPeer() && life.reactsTo(Event.TERMINATE_IN);
            finish(terminated ? Event.TERMINATE_IN : life.reactsTo(Event.FAULT) ? Event.FAULT : Event.CLOSE, fault);
        }
    }

    /** Takes the row for an event that does not end the connection. */
    final void fire(Event event) {
        finish(event, null);
    }

    /** Takes the row for an event. If that ends the connection, the fault is its cause. */
    final void finish(Event event, @Nullable Fault fault) {
        Action action = life.on(event);
        if (action.ends()) {
            Fault cause = fault;
            try {
                if (action == Action.TERMINATE && fault != null) {
                    cause = Objects.requireNonNull(rdmap).raise(Cause.LOCAL_FAILURE, fault);
                }
            } finally {
                letGoAndEnd(action, cause);
            }
        } else if (action == Action.SEND_FIN) {
            Objects.requireNonNull(stream).sendFin();
        } else if (action == Action.REPORT_HALF_CLOSED) {
            owner.halfClosed();
        } else if (action != Action.NONE) {
            perform(action);
        }
    }

    private void letGoAndEnd(Action action, @Nullable Fault cause) {
        try {
            letGo(action);
        } finally {
            end(cause);
        }
    }

    /** Performs the socket's part of an action that ends the connection. */
    final void letGo(Action action) {
        TcpStream tcp = stream;
        stream = null;
        boolean lingers = false;
        try {
            retire();
            if (livenessTimer != null) {
                livenessTimer.cancel();
            }
            if (tcp != null && life.state() == State.LINGERING && tcp.socket.isConnected()) {
                if (action == Action.TERMINATE) {
                    Objects.requireNonNull(rdmap).frameTerminate(tcp.output.open(), tcp.output.batch());
                }
                device.lingering.add(tcp, life);
                lingers = true;
            }
        } finally {
            // Also when the heap is full: the socket must not stay open with nobody to serve it.
            if (tcp != null && !lingers) {
                tcp.reset();
            }
        }
    }
}
