package org.itapi.spark;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.itapi.AdapterInfo;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.Limit;
import org.itapi.ProtectionZone;
import org.itapi.util.MemoryAllocator;
import org.slf4j.LoggerFactory;

/** Makes an adapter's channels, and runs the threads that hand them their events. Thread-safe; ends with the adapter. */
final class Channels {
    private static final int SEND_DEPTH = 128;
    private static final int DISPATCHER_SIZE = 32_768;
    private static final int POLL_BATCH = 256;

    /** Enough for the messages of several thousand peers. It is taken only as needed. */
    private static final long MESSAGE_MEMORY = 256L << 20;

    private final EventDispatcher<ConnectionEvent> connections;
    private final List<CompletionDispatcher> dispatchers = new ArrayList<>();
    private final AtomicInteger turn = new AtomicInteger();
    private final EndpointOptions options;

    Channels(InterfaceAdapter adapter, int threads) {
        AdapterInfo info = adapter.info();
        options = EndpointOptions.defaults()
                .withSendDepth(SEND_DEPTH)
                .withReceiveDepth(Channel.RECEIVES)
                .withInboundReadDepth((int) Math.min(SEND_DEPTH, info.limit(Limit.INBOUND_READ_DEPTH)))
                .withOutboundReadDepth((int) Math.min(SEND_DEPTH, info.limit(Limit.OUTBOUND_READ_DEPTH)));
        connections = adapter.createConnectionDispatcher(16);
        connections.attachCallback(event -> {
            if (event.endpoint().attachment() instanceof Channel channel) {
                channel.changed(event);
            }
        });
        for (int i = 0; i < threads; i++) {
            var dispatcher = adapter.createCompletionDispatcher(
                    (int) Math.min(DISPATCHER_SIZE, info.limit(Limit.DISPATCHER_SIZE)));
            // Tasks want every core.
            dispatcher.setSpinLimit(Duration.ZERO);
            dispatchers.add(dispatcher);
            Thread.ofPlatform().daemon().name("itapi-shuffle-poll-" + i).start(() -> poll(dispatcher));
        }
    }

    /** Returns a maker of channels in a zone. */
    Function<Channel.Owner, Channel> in(ProtectionZone zone) {
        var messageMemory = MemoryAllocator.create(zone, MESSAGE_MEMORY);
        return owner -> {
            var dispatcher = dispatchers.get(Math.floorMod(turn.getAndIncrement(), dispatchers.size()));
            Endpoint endpoint = zone.createEndpoint(dispatcher, connections, options);
            try {
                return new Channel(endpoint, messageMemory, owner);
            } catch (RuntimeException e) {
                endpoint.close();
                throw e;
            }
        };
    }

    private static void poll(CompletionDispatcher dispatcher) {
        while (dispatcher.isOpen()) {
            try {
                if (dispatcher.poll(Channels::route, POLL_BATCH) == 0) {
                    dispatcher.await(Duration.ofHours(1));
                }
            } catch (RuntimeException | OutOfMemoryError e) {
                Thread.interrupted();
                if (dispatcher.isOpen()) {
                    LoggerFactory.getLogger(Channels.class).warn("A poll for shuffle blocks failed", e);
                    LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
                }
            }
        }
    }

    private static void route(CompletionView completion) {
        if (completion.endpoint().attachment() instanceof Channel channel) {
            channel.completed(completion);
        }
    }
}
