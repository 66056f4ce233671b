package org.itapi.kit.datagram;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.ServiceReply;
import org.itapi.Status;

/**
 * One lookup, repeated until it has a result. It runs on the socket loop's thread.
 *
 * <p>It asks from two sockets in turn. Only a connected one hears that nothing listens, and only an unconnected one
 * hears a service on the wildcard address that answers from another of its host's addresses. A random ID ties an answer
 * to the question.
 */
final class Lookup {
    private static final SecureRandom IDS = new SecureRandom();
    private static final long FIRST_PAUSE_MS = 50;
    private static final long LONGEST_PAUSE_MS = 1000;

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and copied on the way out.
    private record Reply(DatagramAddress address, byte[] data) implements ServiceReply {
        @Override
        public String toString() {
            return "ServiceReply[" + address() + ", " + privateData().length + " bytes of private data]";
        }

        @Override
        public byte[] privateData() {
            return data.clone();
        }
    }

    private final UdpTransport transport;
    private final SocketLoop loop;
    private final InetSocketAddress service;
    private final LookupMessage question;
    private final List<SelectionKey> keys = new ArrayList<>();
    private final ByteBuffer packet = ByteBuffer.allocate(LookupMessage.LOOKUP_SIZE + 1);
    private final CompletableFuture<ServiceReply> result = new CompletableFuture<>();

    private Lookup(UdpTransport transport, InetSocketAddress service, byte[] privateData) {
        this.transport = transport;
        this.service = service;
        loop = transport.loop();
        question = new LookupMessage(Packet.LOOKUP, IDS.nextLong(), null, privateData);
    }

    static CompletableFuture<ServiceReply> start(
            UdpTransport transport, InetSocketAddress service, byte[] privateData) {
        var lookup = new Lookup(transport, service, privateData);
        lookup.loop.thread.execute(lookup::open);
        return lookup.result;
    }

    private void open() {
        String attempt = "look up " + service;
        try {
            keys.add(loop.open(service.getAddress(), attempt, Status.UNREACHABLE, socket -> socket.connect(service)));
            var local = new InetSocketAddress(
                    SocketLoop.localAddress(keys.getFirst()).getAddress(), 0);
            keys.add(loop.open(service.getAddress(), attempt, Status.UNREACHABLE, socket -> socket.bind(local)));
            for (SelectionKey key : keys) {
                key.attach((Runnable) this::hear);
                loop.want(key, SelectionKey.OP_READ);
            }
            ask(0, FIRST_PAUSE_MS);
        } catch (ItException e) {
            result.completeExceptionally(e);
        }
        var _ = result.whenComplete((_, _) -> keys.forEach(key -> loop.close(key.channel())));
    }

    private void ask(int socket, long pauseMs) {
        if (result.isDone()) {
            return;
        }
        try {
            SocketLoop.socket(keys.get(socket)).send(question.encode(transport.reach), service);
            loop.thread.schedule(
                    Duration.ofMillis(pauseMs), () -> ask(1 - socket, Math.min(2 * pauseMs, LONGEST_PAUSE_MS)));
        } catch (IOException e) {
            failed(e);
        }
    }

    private void hear() {
        try {
            takeAnswers();
        } catch (IOException e) {
            failed(e);
        }
    }

    private void takeAnswers() throws IOException {
        for (SelectionKey key : keys) {
            for (int count = 0; count < SocketLoop.BATCH && !result.isDone(); count++) {
                var from = (InetSocketAddress) SocketLoop.socket(key).receive(packet.clear());
                if (from == null) {
                    break;
                }
                LookupMessage answer = LookupMessage.parse(packet.flip(), transport.reach);
                if (answer != null && answer.id() == question.id() && transport.hears(from)) {
                    finish(answer, from);
                }
            }
        }
    }

    private void finish(LookupMessage answer, InetSocketAddress from) {
        DatagramAddress address = answer.address();
        if (address != null && !transport.users.admits(from)) {
            result.completeExceptionally(new ItException(
                    Status.USER_DENIED,
                    "The service at %s runs as a user that this adapter does not admit, or closed before its user was known. Give that user an entry in the peer table."
                            .formatted(service)));
        } else if (address != null) {
            result.complete(new Reply(address, answer.data()));
        } else if (answer.kind() == Packet.REJECT) {
            result.completeExceptionally(new ItException(
                    Status.REJECTED,
                    "The service at %s rejected the lookup: its application did, its peer table denies this address or user, or it is busy or closing."
                            .formatted(service)));
        } else {
            // Our own question: the system gave this lookup the very port that it asks, so that port was free.
            result.completeExceptionally(noListener());
        }
    }

    private void failed(IOException cause) {
        try {
            // A service may answer and then close. The system reports the closed port first.
            takeAnswers();
        } catch (IOException again) {
            cause.addSuppressed(again);
        }
        result.completeExceptionally(
                cause instanceof PortUnreachableException
                        ? noListener()
                        : SocketLoop.error("look up " + service, cause, Status.UNREACHABLE));
    }

    private ItException noListener() {
        return new ItException(
                Status.NO_LISTENER,
                "Nothing listens for lookups on %s. Start the service there, or check the port.".formatted(service));
    }
}
