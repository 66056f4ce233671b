package org.itapi.roce;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicBoolean;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.net.Attachment;
import org.itapi.roce.net.Frame;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.net.Remote;
import org.jspecify.annotations.Nullable;

/** Where a request or a lookup came from. It holds the socket, and a place in the listener's count, until it is settled. */
final class Origin {
    final Attachment attachment;
    final Remote remote;
    final long transaction;
    final InetSocketAddress localAddress;
    final InetSocketAddress remoteAddress;

    private final Service service;
    private final Directory.Caller caller;
    private final AtomicBoolean settled = new AtomicBoolean();

    Origin(Service service, Frame frame, long transaction, Directory.Caller caller, int sourcePort) {
        this.service = service;
        this.transaction = transaction;
        this.caller = caller;
        InetAddress local = frame.socket.local.address();
        Attachment held = service.device.station.tryAttach(local);
        if (held == null) {
            throw new ItException(Status.CLOSED, "The listener has closed.");
        }
        attachment = held;
        remote = frame.origin();
        localAddress =
                new InetSocketAddress(Loopback.shown(local), service.address().getPort());
        remoteAddress = new InetSocketAddress(Loopback.shown(remote.address()), sourcePort);
        service.pending.incrementAndGet();
    }

    /** Lists the request, or lets go of it and returns false because it is a repeat. */
    boolean enter(Directory.Call call) {
        boolean added = Directory.of(attachment.socket).add(caller, call);
        if (!added) {
            release();
        }
        return added;
    }

    void send(Message message) {
        service.device.station.answer(attachment.socket, new Mad(transaction, message), remote);
    }

    /** Ends the request, once. Its repeats get the answer, if there is one. */
    void settle(Directory.Call call, @Nullable Message answer) {
        Directory.of(attachment.socket).settle(caller, call, answer == null ? null : new Mad(transaction, answer));
        release();
    }

    void release() {
        if (!settled.getAndSet(true)) {
            service.pending.decrementAndGet();
            attachment.release();
        }
    }
}
