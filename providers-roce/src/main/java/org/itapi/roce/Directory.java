package org.itapi.roce;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.net.RoceSocket;
import org.itapi.roce.wire.Gid;
import org.jspecify.annotations.Nullable;

/**
 * What the connection manager knows about one socket, whichever adapters share it: who listens, and which requests have
 * come. A request is remembered after its answer, so that a repeat does not look new. Any thread may call it.
 */
final class Directory {
    private static final int MOST_ANSWERED = 8192;
    private static final Map<RoceSocket, Directory> ALL = new WeakHashMap<>();

    /** A request's name: its sender, and the sender's ID for it. */
    record Caller(Gid source, int id, boolean lookup) {}

    /** A request that the manager has seen. */
    interface Call {
        /** Returns the transaction, which tells a repeat from a new request that reuses an ID. */
        long transaction();

        /** Returns what to answer to a repeat, if anything. */
        @Nullable
        Mad repeated();

        /** Hears that the caller has given up. */
        default void withdrawn(Message.Rejection rejection) {}
    }

    private record Answered(long transaction, @Nullable Mad repeated) implements Call {}

    private final Map<Long, Service> services = new HashMap<>();
    private final Map<Caller, Call> open = new HashMap<>();
    private final LinkedHashMap<Caller, Call> answered = new LinkedHashMap<>();

    private Directory() {}

    static Directory of(RoceSocket socket) {
        synchronized (ALL) {
            return ALL.computeIfAbsent(socket, _ -> new Directory());
        }
    }

    synchronized boolean addService(long id, Service service) {
        return services.putIfAbsent(id, service) == null;
    }

    synchronized void removeService(long id, Service service) {
        services.remove(id, service);
    }

    synchronized @Nullable Service service(long id) {
        return services.get(id);
    }

    synchronized @Nullable Call find(Caller caller) {
        Call call = open.get(caller);
        return call != null ? call : answered.get(caller);
    }

    /** Adds a request, unless one of that name is open, or this very one is answered: another thread got a repeat first. */
    synchronized boolean add(Caller caller, Call call) {
        Call known = answered.get(caller);
        return (known == null || known.transaction() != call.transaction()) && open.putIfAbsent(caller, call) == null;
    }

    /** Keeps of a request only what a repeat gets. */
    synchronized void settle(Caller caller, Call call, @Nullable Mad answer) {
        if (open.remove(caller, call)) {
            answered.putLast(caller, new Answered(call.transaction(), answer));
            if (answered.size() > MOST_ANSWERED) {
                answered.pollFirstEntry();
            }
        }
    }
}
