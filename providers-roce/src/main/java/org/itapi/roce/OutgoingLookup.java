package org.itapi.roce;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.ServiceReply;
import org.itapi.Status;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.mad.Message.LookupAnswer;
import org.itapi.roce.net.Attachment;
import org.itapi.roce.net.Frame;
import org.itapi.roce.net.Inbox;
import org.itapi.roce.net.LocalId;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.net.Remote;
import org.itapi.roce.net.Route;
import org.itapi.roce.net.Station;
import org.itapi.roce.wire.Partition;

/** A service lookup that is asked again and again, until its result is complete or cancelled. */
final class OutgoingLookup implements Route.Watcher {
    private final CompletableFuture<ServiceReply> result = new CompletableFuture<>();
    private final Station station;
    private final InetSocketAddress service;
    private final LocalId id;
    private final Inbox inbox;
    private final Route route;
    private final Mad question;
    private int repeats;

    private static final class Reply implements ServiceReply {
        private final DatagramAddress address;
        private final byte[] data;

        Reply(DatagramAddress address, byte[] data) {
            this.address = address;
            this.data = data;
        }

        @Override
        public String toString() {
            return "ServiceReply[" + address() + ", " + privateData().length + " bytes of private data]";
        }

        @Override
        public DatagramAddress address() {
            return address;
        }

        @Override
        public byte[] privateData() {
            return data.clone();
        }
    }

    private OutgoingLookup(Station station, Attachment from, InetSocketAddress service, byte[] privateData) {
        this.station = station;
        this.service = service;
        Remote remote = station.locate(from, service.getAddress(), IpHeader.LOOKUPS, service.getPort());
        id = LocalId.reserve();
        inbox = new Inbox(station, this::takeAnswers, () -> station.progress.execute(this::takeAnswers));
        byte[] data = new IpHeader(from.socket.local.gid(), RoceDevice.anyPort(), remote.gid()).before(privateData);
        question = new Mad(
                Dialogue.newTransaction(id),
                new Message.Lookup(id.value, Partition.DEFAULT, IpHeader.LOOKUPS + service.getPort(), data));
        route = from.route(remote, this);
        id.deliverTo(inbox);
    }

    static CompletableFuture<ServiceReply> start(Station station, InetSocketAddress service, byte[] privateData) {
        InetAddress host = RoceDevice.hostOf(service);
        if (service.getPort() == 0) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "A lookup needs a port other than 0. Use the service's Listener.address().");
        }
        Attachment from = station.attachFor(host);
        try {
            var lookup = new OutgoingLookup(station, from, new InetSocketAddress(host, service.getPort()), privateData);
            var _ = lookup.result.whenComplete((_, _) -> lookup.release());
            station.progress.execute(lookup::ask);
            return lookup.result;
        } finally {
            from.release();
        }
    }

    private void ask() {
        if (result.isDone()) {
            return;
        }
        try {
            route.send(question, 0);
        } catch (IOException e) {
            result.completeExceptionally(new ItException(Dialogue.unreachable(route.remote, e)));
            return;
        }
        if (repeats > 0) {
            route.knockSoon();
        }
        station.progress.schedule(Duration.ofNanos(Dialogue.repeatAfterNs(repeats++)), this::ask);
    }

    private void takeAnswers() {
        for (Frame frame = inbox.next(false); frame != null; frame = inbox.next(false)) {
            Mad mad = route.carried(frame) ? Mad.parse(frame.packet) : null;
            if (mad != null && mad.message() instanceof LookupAnswer answer) {
                take(answer);
            } else {
                Station.drop(frame);
            }
            frame.release();
        }
    }

    private void take(LookupAnswer answer) {
        switch (answer.status()) {
            case LookupAnswer.FOUND -> {
                // On loopback the endpoint has another address than the service. No other may be put in the asked one's
                // place.
                boolean standsIn =
                        service.getAddress().equals(Loopback.shown(answer.gid().toAddress()));
                var address = new UdAddress(
                        standsIn ? answer.gid() : route.remote.gid(), answer.queuePair(), answer.queueKey());
                result.complete(new Reply(address.encode(), answer.privateData()));
            }
            case LookupAnswer.NO_LISTENER -> refused(route);
            default ->
                result.completeExceptionally(new ItException(
                        Status.REJECTED,
                        "The service at %s turned the lookup away (status %d). Check its peer table and its log."
                                .formatted(service, answer.status())));
        }
    }

    @Override
    public void refused(Route refused) {
        result.completeExceptionally(new ItException(
                Status.NO_LISTENER,
                "No service listens for lookups on %s. Start one there, or check the port.".formatted(service)));
    }

    private void release() {
        id.release();
        inbox.close();
        route.leave(this);
    }
}
