package org.itapi.shm;

import java.util.Optional;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.WaitReason;

/**
 * Finds out for a status why the peer does not go on. One look rings it. If the next finds the bell taken, the peer runs,
 * and the cell at which it stands tells what it waits for. Used under the endpoint's lock.
 */
final class PeerProbe {
    /** A bell that is younger proves nothing by being unread. */
    private static final long PATIENCE_NS = 200_000_000;

    private final Channel channel;
    private final UnixSocket socket;

    /** The peer's count of executed cells when it was rung, or -1. */
    private long rungAtCell = -1;

    private long rungAtNs;

    PeerProbe(Channel channel, UnixSocket socket) {
        this.channel = channel;
        this.socket = socket;
    }

    Optional<WaitReason> look(boolean hasUnexecuted, boolean awaitsAnswer) {
        if (!hasUnexecuted && !awaitsAnswer) {
            rungAtCell = -1;
            return Optional.empty();
        }
        long cell = Raw.getLongVolatile(channel.theirsAt + Channel.CELLS_DONE);
        boolean unread = socket.hasUnreadByPeer();
        boolean stoodStill = cell == rungAtCell;
        if (stoodStill && unread) {
            return Optional.of(WaitReason.SILENT_PEER).filter(_ -> RunClock.since(rungAtNs) >= PATIENCE_NS);
        }
        if (!unread) {
            socket.ring();
        }
        rungAtCell = cell;
        rungAtNs = RunClock.nanos();
        if (!stoodStill) {
            return Optional.empty();
        }
        return Optional.of(hasUnexecuted && needsReceive(cell) ? WaitReason.NO_RECEIVE_AT_PEER : WaitReason.BUSY_PEER);
    }

    private boolean needsReceive(long cell) {
        return switch (Cell.kind(Raw.getLong(channel.mineAt + Cell.offset(cell)))) {
            case Cell.SHORT_SEND, Cell.SEND, Cell.PULL, Cell.IMMEDIATE, Cell.BATCH -> true;
            default -> false;
        };
    }
}
