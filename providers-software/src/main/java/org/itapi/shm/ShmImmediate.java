package org.itapi.shm;

import org.itapi.Counter;
import org.itapi.runtime.ring.Immediate;
import org.itapi.spi.WorkOwner;

/** Finishes a short Send, or a direct Write or Read, within its post. Used under the endpoint's lock. */
final class ShmImmediate implements Immediate {
    private final Channel channel;
    private final UnixSocket socket;
    private final Outbox out;
    private final DirectAccess direct;
    private final WorkOwner owner;
    private final Runnable noteTraffic;
    private boolean stopped;

    ShmImmediate(
            Channel channel,
            UnixSocket socket,
            Outbox out,
            DirectAccess direct,
            WorkOwner owner,
            Runnable noteTraffic) {
        this.channel = channel;
        this.socket = socket;
        this.out = out;
        this.direct = direct;
        this.owner = owner;
        this.noteTraffic = noteTraffic;
    }

    /** Leaves all further posts to a step, which knows what to do when either side has ended. */
    void stop() {
        stopped = true;
    }

    @Override
    public boolean send(long from, long length, boolean solicited) {
        if (stopped || length > Cell.SHORT_ROOM || !out.sendAlone(from, (int) length, solicited ? Cell.SOLICITED : 0)) {
            return false;
        }
        if (channel.takeDoorbellRequest(Channel.WANT_INPUT)) {
            socket.ring();
        }
        noteTraffic.run();
        return true;
    }

    @Override
    public boolean transfer(boolean write, long local, long length, int key, long remoteAddress) {
        if (stopped || !out.isDrained() || !direct.transfer(write, local, length, key, remoteAddress)) {
            return false;
        }
        owner.count(Counter.DIRECT_OPERATIONS);
        return true;
    }
}
