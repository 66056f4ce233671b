package org.itapi.sockets.core;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.Limit;
import org.jspecify.annotations.Nullable;

/**
 * Drives many connections from one event loop, on one dispatcher. They make progress only while the loop calls {@link #poll},
 * and their listeners mostly run inside that call. A connection that finds it full gets a dispatcher of its own.
 */
public final class SharedPoller implements AutoCloseable {
    private static final int BATCH = 256;

    private final CompletionDispatcher dispatcher;
    private final Set<Connection> members = ConcurrentHashMap.newKeySet();
    private final AtomicInteger vacancies;

    /** Connections that have ended, whose flushed completions may still hold room. */
    private final AtomicInteger departures = new AtomicInteger();

    private final List<Connection> touched = new ArrayList<>();
    private final Consumer<CompletionView> handler = this::route;

    /** Makes a poller for a number of connections, or as many as the adapter's dispatchers hold. Each place takes 7 KiB. */
    public SharedPoller(Hub hub, int connections) {
        long most = hub.adapter().info().limit(Limit.DISPATCHER_SIZE) / StreamProtocol.COMPLETIONS;
        int places = Math.clamp(most, 1, connections);
        dispatcher = hub.adapter().createCompletionDispatcher(places * StreamProtocol.COMPLETIONS);
        vacancies = new AtomicInteger(places);
    }

    /** Returns the dispatcher, for the loop to wait on. Only this class may consume from it. */
    public CompletionDispatcher dispatcher() {
        return dispatcher;
    }

    /** Does the connections' work, runs their listeners, and returns how many completions there were. One thread calls it. */
    public int poll() {
        return consume(departures.get(), BATCH);
    }

    /** Is {@link #poll} for after a wait, which has just done the adapter's work. It saves a system call. */
    public int reap() {
        int departed = departures.get();
        int limit = departed > 0 ? BATCH : Math.min(dispatcher.pending(), BATCH);
        return limit == 0 ? 0 : consume(departed, limit);
    }

    private int consume(int departed, int limit) {
        int count = dispatcher.poll(handler, limit);
        if (departed > 0 && count < limit) {
            departures.addAndGet(-departed);
            vacancies.addAndGet(departed);
        }
        for (int i = 0; i < touched.size(); i++) {
            touched.get(i).settleAndServe();
        }
        touched.clear();
        return count;
    }

    /** Resets the connections that are left. Poll until {@link #isEmpty} first, so that those that are closing can finish. */
    @Override
    public void close() {
        members.forEach(Connection::abort);
        dispatcher.close();
    }

    /** Tells whether all of its connections have ended. */
    public boolean isEmpty() {
        return members.isEmpty();
    }

    /** Tells whether the next connection will get a dispatcher of its own. */
    public boolean isFull() {
        return vacancies.get() == 0;
    }

    @Nullable
    Driver join(Connection connection) {
        if (vacancies.getAndUpdate(left -> Math.max(0, left - 1)) == 0) {
            return null;
        }
        members.add(connection);
        return new Driver() {
            @Override
            public CompletionDispatcher dispatcher() {
                return dispatcher;
            }

            @Override
            public void nudge() {
                if (dispatcher.pending() > 0) {
                    dispatcher.wakeUp();
                }
            }

            @Override
            public void close() {
                members.remove(connection);
                departures.incrementAndGet();
            }
        };
    }

    private void route(CompletionView completion) {
        // An endpoint whose set-up failed has no connection.
        if (completion.endpoint().attachment() instanceof Connection connection
                && connection.completedInLoop(completion)) {
            touched.add(connection);
        }
    }
}
