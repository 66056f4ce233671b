package org.itapi.tools.perf;

import org.itapi.PostFlags;
import org.itapi.tools.support.Histogram;

/** The client's timed loops. The warm-up runs these same methods, so the JIT has seen every branch. */
sealed class ClientLoops permits ListLoops {
    private static final PostFlags IN_BATCH = PostFlags.UNSIGNALLED.with(PostFlags.MORE);

    /** The time of each round trip since it was last cleared. */
    final Histogram samples = new Histogram();

    /** Operations posted in this session. */
    long posted;

    final Link link;
    final int batch;
    final int batchesInFlight;

    private final Buffers buffers;
    private final Workload workload;
    private final int size;
    private final int batchesPerClock;
    private byte flag;

    ClientLoops(Link link, Plan plan) {
        this.link = link;
        buffers = link.buffers;
        workload = plan.workload();
        size = plan.size();
        batch = plan.batch();
        batchesInFlight = plan.batchesInFlight();
        batchesPerClock = Math.ceilDiv(Plan.defaultBatch(size), batch);
    }

    static ClientLoops of(Link link, Plan plan) {
        return plan.exclusive() && plan.workload().isBandwidth()
                ? new ListLoops(link, plan)
                : new ClientLoops(link, plan);
    }

    /** Runs the workload until a deadline, and then waits until all of it has been delivered. */
    void round(long deadline) {
        if (workload.isBandwidth()) {
            stream(deadline);
        } else if (workload.isPingPong()) {
            pingPong(deadline);
        } else {
            fetch(deadline);
        }
        mark();
    }

    void mark() {
        link.drain();
        long seen = link.marks;
        link.send(0, PostFlags.UNSIGNALLED);
        while (link.marks == seen) {
            link.poll(1);
        }
        link.repost();
    }

    /**
     * One clock reading ends a sample and starts the next, so the samples cover all of the time. It is taken after the
     * post, while the message is on its way.
     */
    private void pingPong(long deadline) {
        ping();
        long now = System.nanoTime();
        do {
            awaitPong();
            ping();
            now = sample(now);
        } while (now - deadline < 0);
        awaitPong();
    }

    private void ping() {
        posted++;
        if (workload == Workload.SEND_LAT) {
            link.send(size, PostFlags.UNSIGNALLED);
            link.repost();
        } else {
            // The answer to the last Write shows that the source is free again.
            flag = Buffers.nextFlag(flag);
            buffers.setFlag(flag);
            link.write(PostFlags.UNSIGNALLED);
        }
    }

    private void awaitPong() {
        if (workload == Workload.SEND_LAT) {
            while (link.received != posted) {
                link.poll(1);
            }
        } else {
            while (buffers.flag() != flag) {
                link.poll(1);
            }
            link.progressed();
        }
    }

    private void fetch(long deadline) {
        long now = System.nanoTime();
        do {
            fetchOnce();
            now = sample(now);
        } while (now - deadline < 0);
    }

    private void fetchOnce() {
        posted++;
        link.pending++;
        if (workload == Workload.READ_LAT) {
            link.read(buffers.sink, Buffers.SOURCE, size, PostFlags.NONE);
        } else {
            link.fetchAdd();
        }
        link.drain();
    }

    private long sample(long before) {
        long now = System.nanoTime();
        samples.record(now - before);
        return now;
    }

    private void stream(long deadline) {
        do {
            for (int i = 0; i < batchesPerClock; i++) {
                postBatch();
            }
        } while (System.nanoTime() - deadline < 0);
    }

    void postBatch() {
        while (link.pending >= batchesInFlight || lacksCredit()) {
            link.poll(Link.BURST);
            link.repost();
        }
        for (int i = 1; i < batch; i++) {
            post(IN_BATCH);
        }
        link.pending++;
        post(PostFlags.NONE);
        posted += batch;
    }

    /** Keeps one of the server's receives for the mark. */
    boolean lacksCredit() {
        return workload == Workload.SEND_BW && posted + batch - link.received * Link.CREDIT >= Link.STREAM_RECEIVES;
    }

    private void post(PostFlags flags) {
        if (workload == Workload.SEND_BW) {
            link.send(size, flags);
        } else if (workload == Workload.WRITE_BW) {
            link.write(flags);
        } else {
            link.read(buffers.sink, Buffers.SOURCE, size, flags);
        }
    }
}
