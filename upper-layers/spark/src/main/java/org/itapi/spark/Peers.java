package org.itapi.spark;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** The connections over which this executor fetches, one to each peer, made on first use. Thread-safe. */
final class Peers {
    /** Finds where an executor serves its blocks, if it does. It may block. */
    interface Directory {
        Optional<ServerAddress> find(String executor) throws Exception;
    }

    /** In calls of {@link #tick}. */
    static final int RETRY_AFTER = 10;

    private static final int FORGET_AFTER = 600;
    private static final int LONGEST_CONNECT_SECONDS = 30;

    private final Map<String, PeerConnection> connections = new ConcurrentHashMap<>();
    private final Function<Channel.Owner, Channel> channels;
    private final Directory directory;
    private final Sinks sinks;
    private final int timeoutSeconds;
    private final Executor blocking;

    Peers(
            Function<Channel.Owner, Channel> channels,
            Directory directory,
            Sinks sinks,
            int timeoutSeconds,
            Executor blocking) {
        this.channels = channels;
        this.directory = directory;
        this.sinks = sinks;
        this.timeoutSeconds = timeoutSeconds;
        this.blocking = blocking;
    }

    /** Starts a fetch. Returns false, and reports nothing, while the executor cannot be reached by RDMA. */
    boolean tryFetch(String executor, Fetch fetch) {
        return connections
                .compute(
                        executor,
                        (_, known) -> known == null || known.endedAtLeast(RETRY_AFTER)
                                ? open(executor, known != null)
                                : known)
                .tryFetch(fetch);
    }

    /** Call it once a second. */
    void tick() {
        connections.values().forEach(PeerConnection::tick);
        connections.values().removeIf(connection -> connection.endedAtLeast(FORGET_AFTER));
    }

    /** Declines what is still wanted. Call it once the adapter is closed, which reports no end of a connection. */
    void closed() {
        connections.values().forEach(connection -> connection.ended("This executor is stopping."));
    }

    private PeerConnection open(String executor, boolean retry) {
        var connection = new PeerConnection(executor, sinks, timeoutSeconds, retry);
        blocking.execute(() -> {
            try {
                Optional<ServerAddress> address = directory.find(executor);
                if (address.isPresent()) {
                    var timeout = Duration.ofSeconds(Math.min(timeoutSeconds, LONGEST_CONNECT_SECONDS));
                    connection.connect(channels.apply(connection), address.get(), timeout);
                } else {
                    connection.ended("It has no adapter open, or is gone.");
                }
            } catch (Exception | Error e) {
                connection.ended(e.toString());
            }
        });
        return connection;
    }
}
