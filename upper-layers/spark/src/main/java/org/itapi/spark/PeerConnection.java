package org.itapi.spark;

import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.itapi.ConnectOptions;
import org.itapi.ItException;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.util.MemoryAllocator.Lease;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Fetches blocks from one executor: it asks where they are, a batch for each slot, and reads them. When the connection
 * ends, every block that has not arrived is declined.
 *
 * <p>Any thread may call it. It reports to a {@link Fetch} with no lock held.
 */
final class PeerConnection implements Channel.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(PeerConnection.class);

    /** The blocks of a fetch that share one request. */
    private static final class Batch {
        final Fetch fetch;
        final int from;
        final int to;

        /** The blocks that have not been reported, counted from {@link #from}. */
        final BitSet open = new BitSet();

        boolean located;

        Batch(Fetch fetch, int from, int to) {
            this.fetch = fetch;
            this.from = from;
            this.to = to;
            open.set(0, to - from);
        }

        void decline(BitSet blocks) {
            if (!blocks.isEmpty()) {
                fetch.declined(blocks.stream().map(i -> from + i).toArray());
            }
        }
    }

    private final String executor;
    private final Sinks sinks;
    private final int patienceTicks;
    private final boolean retry;
    private final Queue<Batch> waiting = new ArrayDeque<>();
    private final @Nullable Batch[] slots = new Batch[Messages.SLOTS];

    /** Whether the peer keeps files mapped for each slot. */
    private final boolean[] pinned = new boolean[Messages.SLOTS];

    private @Nullable Channel channel;
    private boolean established;
    private boolean ended;

    /** Ticks since the last progress, or since the end. */
    private int quietTicks;

    /** A retry takes no fetch until it is established, so that an unreachable peer delays tasks only once. */
    PeerConnection(String executor, Sinks sinks, int patienceTicks, boolean retry) {
        this.executor = executor;
        this.sinks = sinks;
        this.patienceTicks = patienceTicks;
        this.retry = retry;
    }

    void connect(Channel made, ServerAddress address, Duration timeout) {
        synchronized (this) {
            channel = made;
        }
        var options =
                ConnectOptions.defaults().withPrivateData(address.greeting()).withTimeout(timeout);
        made.start(endpoint -> endpoint.connect(address.socket(), options));
    }

    /** Returns false, and reports nothing, if the connection cannot take the fetch. */
    boolean tryFetch(Fetch fetch) {
        synchronized (this) {
            if (ended || (retry && !established)) {
                return false;
            }
            int count = fetch.blocks().size();
            for (int from = 0; from < count; from += Messages.MOST_BLOCKS) {
                waiting.add(new Batch(fetch, from, Math.min(count, from + Messages.MOST_BLOCKS)));
            }
        }
        onChannel(this::fillSlots);
        return true;
    }

    /** Call it once a second. Counting ticks leaves this process's own pauses out of the timeout. */
    void tick() {
        synchronized (this) {
            if (ended) {
                quietTicks++;
                return;
            }
        }
        onChannel(this::watch);
    }

    synchronized boolean endedAtLeast(int ticksAgo) {
        return ended && quietTicks >= ticksAgo;
    }

    @Override
    public synchronized void established() {
        established = true;
        fillSlots();
    }

    @Override
    public void received(byte[] message) throws ProtocolException {
        var reply = Messages.Reply.parse(message);
        Batch batch = claim(reply);
        if (batch == null) {
            return;
        }
        var refused = new BitSet();
        try {
            for (int i = 0; i < reply.places().size(); i++) {
                RemoteBuffer place = reply.places().get(i);
                Lease sink = place.length() == 0 ? null : sinks.take(place.length());
                int block = i;
                if (sink != null) {
                    channel().read(sink, place, filled -> arrived(reply.slot(), batch, block, filled));
                } else if (settle(reply.slot(), batch, block)) {
                    refused.set(block);
                }
            }
        } finally {
            batch.decline(refused);
        }
        fillSlots();
    }

    @Override
    public void ended(String cause) {
        var unfinished = new ArrayList<Batch>();
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
            quietTicks = 0;
            Arrays.stream(slots).filter(Objects::nonNull).forEach(unfinished::add);
            unfinished.addAll(waiting);
            Arrays.fill(slots, null);
            waiting.clear();
        }
        unfinished.forEach(batch -> batch.decline(batch.open));
        LOG.atLevel(unfinished.isEmpty() ? Level.DEBUG : Level.WARN)
                .log("Blocks of executor {} go by Spark's transport until a new connection works. {}", executor, cause);
    }

    private void arrived(int slot, Batch batch, int block, Lease bytes) {
        if (settle(slot, batch, block)) {
            batch.fetch.arrived(batch.from + block, bytes);
            fillSlots();
        } else {
            bytes.close();
        }
    }

    private synchronized @Nullable Batch claim(Messages.Reply reply) throws ProtocolException {
        Batch batch = slots[reply.slot()];
        if (ended) {
            return null;
        }
        if (batch == null || batch.located || reply.places().size() != batch.to - batch.from) {
            throw new ProtocolException("The peer sent %d places for slot %d, which answer no request."
                    .formatted(reply.places().size(), reply.slot()));
        }
        batch.located = true;
        quietTicks = 0;
        return batch;
    }

    /** Tells whether the caller is the one to report a block. After the end, it has been declined. */
    private synchronized boolean settle(int slot, Batch batch, int block) {
        if (ended) {
            return false;
        }
        quietTicks = 0;
        batch.open.clear(block);
        if (batch.open.isEmpty()) {
            slots[slot] = null;
        }
        return true;
    }

    private synchronized void fillSlots() {
        for (int slot = 0; established && slot < slots.length && !waiting.isEmpty(); slot++) {
            if (slots[slot] == null) {
                Batch batch = waiting.remove();
                slots[slot] = batch;
                request(slot, batch.fetch.blocks().subList(batch.from, batch.to));
            }
        }
    }

    /** Frees idle slots, which in a busy stage their next requests do for nothing, and notices a silent peer. */
    private synchronized void watch() {
        if (ended) {
            return;
        }
        boolean busy = false;
        for (int slot = 0; slot < slots.length; slot++) {
            if (slots[slot] != null) {
                busy = true;
            } else if (pinned[slot]) {
                request(slot, List.of());
            }
        }
        quietTicks = busy ? quietTicks + 1 : 0;
        if (quietTicks > patienceTicks) {
            throw new ItException(Status.TIMED_OUT, "It has sent nothing for %d seconds.".formatted(patienceTicks));
        }
    }

    private void request(int slot, List<BlockRange> blocks) {
        pinned[slot] = !blocks.isEmpty();
        channel().send(new Messages.Request(slot, blocks).toBytes());
    }

    private void onChannel(Channel.Step step) {
        Channel current;
        synchronized (this) {
            current = established ? channel : null;
        }
        if (current != null) {
            current.guarded(step);
        }
    }

    private synchronized Channel channel() {
        return Objects.requireNonNull(channel);
    }
}
