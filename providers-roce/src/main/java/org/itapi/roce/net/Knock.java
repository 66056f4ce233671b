package org.itapi.roce.net;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.wire.Icrc;
import org.jspecify.annotations.Nullable;

/**
 * Asks whether anything has port 4791 on an address. The system reports a closed port only to a connected socket, whose
 * packets have an identification that the ICRC cannot know. So two sockets share a port: one sends, and the other hears.
 */
final class Knock implements AutoCloseable {
    private @Nullable DatagramChannel listener;

    /** Sends the packet. If that fails, the knock is simply never refused. */
    Knock(RoceSocket from, Remote to) {
        Frame frame = from.take();
        InetAddress local = from.local.address();
        try (DatagramChannel sender = Links.open(local)) {
            sender.bind(new InetSocketAddress(local, 0)).setOption(StandardSocketOptions.SO_REUSEADDR, true);
            var source = (InetSocketAddress) sender.getLocalAddress();
            listener = Links.open(local);
            listener.setOption(StandardSocketOptions.SO_REUSEADDR, true)
                    .bind(source)
                    .connect(to.socket());
            Icrc.seal(
                    new Mad(0, new Message.Inquiry()).writeTo(frame.packet),
                    from.local.gid(),
                    source.getPort(),
                    to.gid());
            sender.send(frame.packet.forSending(), to.socket());
        } catch (IOException e) {
            Station.LOG.log(System.Logger.Level.DEBUG, "Cannot ask whether " + to + " has port 4791", e);
            close();
        } finally {
            frame.release();
        }
    }

    /** Tells whether the peer's host has said no. On loopback that is known at once. */
    boolean isRefused() {
        try {
            if (listener != null) {
                listener.read(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException e) {
            return e instanceof PortUnreachableException;
        }
    }

    @Override
    public void close() {
        Links.close(listener);
        listener = null;
    }
}
