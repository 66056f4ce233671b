package org.itapi.shm;

import java.util.OptionalInt;
import java.util.concurrent.Executor;
import org.itapi.kit.ReceiveQueue;
import org.itapi.kit.Responder;
import org.itapi.kit.SendQueue;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.WorkOwner;

/** The data path of an established connection: its parts, and the doorbell between them and the peer. */
final class Traffic {
    /** The kit's side of the connection. */
    record Queues(
            SendQueue sends,
            ReceiveQueue receives,
            Responder responder,
            WorkOwner owner,
            WorkRing sendRing,
            WorkRing receiveRing) {}

    final Receiver receiver;
    final Transmitter transmitter;
    final DirectAccess direct;
    final PeerExports exported;
    private final Channel channel;
    private final UnixSocket socket;
    private final SendQueue sends;
    private final Outbox out;
    private final Answers answers;
    private boolean unfinished;

    Traffic(Channel channel, UnixSocket socket, PeerExports exported, Queues queues, Executor housekeeping) {
        this.channel = channel;
        this.socket = socket;
        this.exported = exported;
        sends = queues.sends;
        out = new Outbox(channel);
        direct = new DirectAccess(channel, housekeeping);
        answers = new Answers(out, queues.responder);
        transmitter = new Transmitter(queues, out, direct, exported);
        receiver = new Receiver(channel, queues, transmitter, answers, direct, exported);
    }

    /** Writes the answers, and if asked the requests, that there is room for; rings if the peer asked, and tells whether any cell came or went. */
    boolean transmit(boolean requests) {
        out.forgetBlock();
        if (!answers.isEmpty()) {
            answers.run();
        }
        // Answers go first, and a short request must not hide that they are still blocked.
        unfinished = requests && sends.hasUnsent() && !out.isBlocked() && transmitter.run();
        return tellPeer() || receiver.isMidPull();
    }

    /** Rings if the peer asked, and tells whether any cell came or went since the last call. */
    private boolean tellPeer() {
        out.flush();
        boolean consumed = receiver.publish();
        int news = (out.takeWrote() ? Channel.WANT_INPUT : 0)
                | (consumed && receiver.takeFreedRoom() ? Channel.WANT_ROOM : 0);
        if (news != 0 && channel.takeDoorbellRequest(news)) {
            socket.ring();
        }
        return news != 0 || consumed;
    }

    ShmImmediate immediate(WorkOwner owner, Runnable noteTraffic) {
        return new ShmImmediate(channel, socket, out, direct, owner, noteTraffic);
    }

    /** Safe without the lock, as a hint. */
    boolean mayHaveWork() {
        return receiver.hasInput() || out.isBlocked();
    }

    /** Asks for the doorbell, and tells whether what it would ring for has happened already. */
    boolean watch() {
        boolean wantsInput = !receiver.isHeld();
        channel.want((wantsInput ? Channel.WANT_INPUT : 0) | (out.isBlocked() ? Channel.WANT_ROOM : 0));
        return (wantsInput && receiver.hasInput()) || out.isUnblocked();
    }

    /** Tells whether the last {@link #transmit} stopped with work that could have gone on. */
    boolean isUnfinished() {
        return unfinished;
    }

    boolean hasUnexecuted() {
        return !out.isDrained();
    }

    /** Tells whether the peer has yet to execute or to answer something. */
    boolean awaitsPeer() {
        return !out.isDrained() || sends.awaited() != null;
    }

    /** Returns a number that changes when the peer executes a cell, or this side executes one of the peer's. */
    long peerProgress() {
        return Raw.getLongVolatile(channel.theirsAt + Channel.CELLS_DONE)
                + Raw.getLong(channel.mineAt + Channel.CELLS_DONE);
    }

    boolean owesAnswers() {
        return !answers.isEmpty();
    }

    /** Returns the peer's request that caused a fault, if one did. */
    OptionalInt failedId() {
        return answers.failedId().isPresent() ? answers.failedId() : receiver.failedId();
    }

    /** Publishes the Sends that a step had finished when it met a fault. */
    void flush() {
        out.flush();
    }

    void trim() {
        out.trim();
    }
}
