package org.itapi.iwarp;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.itapi.cm.IwarpMachines.Action;
import org.itapi.cm.IwarpMachines.Event;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.kit.ProgressThread;
import org.itapi.runtime.jvm.RunClock;

/**
 * Sockets whose connections have ended. Each sends its last bytes and a FIN, and discards input until the peer closes:
 * closing sooner could draw a reset that destroys those bytes. Their number and time are bounded. Any thread may call it.
 */
final class Lingering {
    private static final int MOST = 1024;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    /** How long a closing adapter waits for sockets to take their last bytes, and for peers to close. */
    private static final long CLOSE_WAIT_NS = TimeUnit.SECONDS.toNanos(2);

    private static final long FIN_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(250);

    private final ProgressThread progress;
    private final LinkedHashSet<Entry> entries = new LinkedHashSet<>();

    Lingering(ProgressThread progress) {
        this.progress = progress;
    }

    /** Takes over a stream whose machine is in its lingering state. */
    synchronized void add(TcpStream stream, Lifecycle life) {
        if (entries.size() == MOST) {
            entries.getFirst().on(Event.TIMEOUT);
        }
        var entry = new Entry(stream, life);
        entries.add(entry);
        stream.input.clear();
        stream.abandonHandshake();
        stream.handOver(entry);
        entry.run();
    }

    /** Waits a bounded time for the streams to finish, and closes the rest. */
    synchronized void close() {
        long start = RunClock.nanos();
        boolean interrupted = Thread.interrupted();
        while (!entries.isEmpty() && !progress.isCurrent()) {
            boolean unsent = entries.stream().anyMatch(entry -> entry.stream.hasOutput());
            if (RunClock.since(start) > (unsent ? CLOSE_WAIT_NS : FIN_WAIT_NS)) {
                break;
            }
            try {
                wait(10);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        List.copyOf(entries).forEach(entry -> entry.on(Event.TIMEOUT));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private final class Entry implements Runnable {
        private final TcpStream stream;
        private final Lifecycle life;
        private final ProgressThread.Timer timer;

        Entry(TcpStream stream, Lifecycle life) {
            this.stream = stream;
            this.life = life;
            timer = progress.schedule(TIMEOUT, () -> on(Event.TIMEOUT));
        }

        @Override
        public void run() {
            synchronized (Lingering.this) {
                if (!entries.contains(this)) {
                    return;
                }
                boolean sent = stream.flush();
                stream.output.park(true);
                if (sent) {
                    stream.sendFin();
                    sent = !stream.hasOutput();
                }
                WireBuffer in = stream.input.open();
                stream.read(in);
                stream.input.clear();
                if (stream.error() != null) {
                    on(Event.STREAM_LOST);
                } else if (sent && stream.isPeerClosed()) {
                    on(Event.FINISHED);
                } else {
                    stream.await(true, false);
                }
            }
        }

        void on(Event event) {
            synchronized (Lingering.this) {
                if (life.on(event) == Action.RELEASE) {
                    timer.cancel();
                    stream.close();
                    entries.remove(this);
                    Lingering.this.notifyAll();
                }
            }
        }
    }
}
