package org.itapi.roce;

import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.mad.Message.Rejection;
import org.itapi.roce.net.Frame;
import org.itapi.roce.net.Station;
import org.itapi.roce.wire.Gid;
import org.jspecify.annotations.Nullable;

/** Queue pair 1: takes the management datagrams that name no connection of this JVM. It runs on an adapter's thread, with no lock. */
final class Manager {
    private static final byte[] NOTHING = {};

    private Manager() {}

    static void take(Station station, Frame frame) {
        Mad mad = Mad.parse(frame.packet);
        if (mad == null) {
            Station.drop(frame);
            return;
        }
        Mad answer = switch (mad.message()) {
            case Message.Request request ->
                call(frame, mad, new Directory.Caller(frame.source(), request.sender(), false), request.service());
            case Message.Lookup lookup ->
                call(frame, mad, new Directory.Caller(frame.source(), lookup.id(), true), lookup.service());
            case Rejection rejection -> {
                Directory.Call call = Directory.of(frame.socket)
                        .find(new Directory.Caller(frame.source(), rejection.sender(), false));
                if (call != null) {
                    call.withdrawn(rejection);
                }
                yield null;
            }
            // These two are the rows of a connection that is closed.
            case Message.Reply reply ->
                new Mad(
                        mad.transaction(),
                        new Rejection(
                                /* sender= */ reply.receiver(),
                                /* receiver= */ reply.sender(),
                                true,
                                Rejection.STALE,
                                0,
                                NOTHING));
            case Message.Disconnect disconnect ->
                new Mad(
                        mad.transaction(),
                        new Message.Disconnected(
                                /* sender= */ disconnect.receiver(), /* receiver= */ disconnect.sender()));
            case Message.Inquiry _ -> null;
            default -> {
                Station.drop(frame);
                yield null;
            }
        };
        if (answer != null) {
            station.answer(frame.socket, answer, frame.origin());
        }
    }

    private static @Nullable Mad call(Frame frame, Mad mad, Directory.Caller caller, long serviceId) {
        Directory directory = Directory.of(frame.socket);
        Directory.Call known = directory.find(caller);
        if (known != null && known.transaction() == mad.transaction()) {
            return known.repeated();
        }
        Service service = directory.service(serviceId);
        return service != null && service.isForLookups() == caller.lookup()
                ? service.take(frame, mad, caller)
                : refusal(mad, Rejection.NO_LISTENER);
    }

    /** Returns the answer that turns a request or a lookup away before it has any state here. */
    static Mad refusal(Mad mad, int reason) {
        if (mad.message() instanceof Message.Lookup lookup) {
            int status =
                    reason == Rejection.NO_LISTENER ? Message.LookupAnswer.NO_LISTENER : Message.LookupAnswer.REJECTED;
            return new Mad(
                    mad.transaction(),
                    new Message.LookupAnswer(lookup.id(), status, 0, lookup.service(), 0, Gid.NONE, NOTHING));
        }
        return new Mad(
                mad.transaction(),
                new Rejection(0, ((Message.Request) mad.message()).sender(), false, reason, 0, NOTHING));
    }
}
