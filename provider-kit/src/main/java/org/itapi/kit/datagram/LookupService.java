package org.itapi.kit.datagram;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Set;
import org.itapi.DatagramAddress;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.IncomingLookup;

/**
 * Listens for lookups. A repeat of one is not reported again, and gets the same answer. Strangers can make it hold as
 * many unanswered lookups as the dispatcher admits, and {@link #REMEMBERED} answers.
 */
final class LookupService implements Acceptor {
    private static final int REMEMBERED = 1024;

    /** Without the port, because one lookup comes from two. */
    private record Asker(InetAddress host, long id) {}

    private final UdpTransport transport;
    private final SocketLoop loop;
    private final AcceptorOwner owner;
    private final SelectionKey key;
    private final InetSocketAddress address;
    private final ByteBuffer packet = ByteBuffer.allocate(LookupMessage.LOOKUP_SIZE + 1);
    private final Set<Asker> unanswered = new HashSet<>();
    private final LinkedHashMap<Asker, LookupMessage> answers = new LinkedHashMap<>();

    private LookupService(UdpTransport transport, SelectionKey key, AcceptorOwner owner) {
        this.transport = transport;
        this.key = key;
        this.owner = owner;
        loop = transport.loop();
        address = SocketLoop.localAddress(key);
    }

    static LookupService open(UdpTransport transport, InetSocketAddress address, AcceptorOwner owner) {
        SocketLoop loop = transport.loop();
        SelectionKey key = loop.open(
                address.getAddress(),
                "listen for lookups on " + address,
                Status.ADDRESS_UNAVAILABLE,
                socket -> socket.bind(address));
        var service = new LookupService(transport, key, owner);
        key.attach((Runnable) service::serve);
        loop.want(key, SelectionKey.OP_READ);
        return service;
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        loop.close(key.channel());
        loop.awaitClosed();
    }

    private void serve() {
        try {
            for (int count = 0; count < SocketLoop.BATCH; count++) {
                var from = (InetSocketAddress) SocketLoop.socket(key).receive(packet.clear());
                if (from == null) {
                    return;
                }
                LookupMessage message = LookupMessage.parse(packet.flip(), transport.reach);
                if (message == null || message.kind() != Packet.LOOKUP || !transport.hears(from)) {
                    owner.handshakeFailed(Failure.of(
                            Status.PROTOCOL_ERROR,
                            "%d bytes from %s were dropped: no lookup of format version %d from within this adapter's reach. Use the same provider on both sides."
                                    .formatted(packet.limit(), from, Packet.VERSION)));
                } else if (isNew(from, message.id())) {
                    var question = new Question(from, message);
                    if (transport.users.admits(from)) {
                        owner.lookedUp(question);
                    } else {
                        question.reject();
                    }
                }
            }
        } catch (ClosedChannelException e) {
            SocketLoop.LOG.log(System.Logger.Level.TRACE, "The service closed while it was served", e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized boolean isNew(InetSocketAddress from, long id) {
        var asker = new Asker(from.getAddress(), id);
        LookupMessage answer = answers.get(asker);
        if (answer != null) {
            send(answer, from);
        }
        return answer == null && unanswered.add(asker);
    }

    private synchronized void answer(InetSocketAddress to, LookupMessage answer) {
        var asker = new Asker(to.getAddress(), answer.id());
        unanswered.remove(asker);
        answers.put(asker, answer);
        if (answers.size() > REMEMBERED) {
            answers.pollFirstEntry();
        }
        send(answer, to);
    }

    private void send(LookupMessage answer, InetSocketAddress to) {
        try {
            SocketLoop.socket(key).send(answer.encode(transport.reach), to);
        } catch (IOException e) {
            // As good as lost on the way: the peer asks again.
            SocketLoop.LOG.log(System.Logger.Level.DEBUG, "An answer was not sent", e);
        }
    }

    private final class Question implements IncomingLookup {
        private final InetSocketAddress from;
        private final LookupMessage lookup;

        Question(InetSocketAddress from, LookupMessage lookup) {
            this.from = from;
            this.lookup = lookup;
        }

        @Override
        public InetSocketAddress remoteAddress() {
            return from;
        }

        @Override
        public byte[] privateData() {
            return lookup.data();
        }

        @Override
        public void reply(DatagramAddress endpoint, byte[] privateData) {
            if (UdpAddress.parse(transport.reach, endpoint.toBytes()) == null) {
                throw new ItException(
                        Status.WRONG_ZONE,
                        "The endpoint belongs to another provider. Reply with one of this adapter's.");
            }
            answer(from, new LookupMessage(Packet.REPLY, lookup.id(), endpoint, privateData));
        }

        @Override
        public void reject() {
            answer(from, new LookupMessage(Packet.REJECT, lookup.id(), null, new byte[0]));
        }
    }
}
