package org.itapi.bench.load;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.DoubleSupplier;
import org.itapi.EndpointOptions;
import org.itapi.LocalBuffer;

/** Keeps two Sends of 256 MiB under way to a host whose application sleeps. */
final class BulkSender {
    private static final int SIZE = 256 << 20;

    /** Ends the Sends even if they starve the measurement, which then shows the whole wait. */
    private static final Duration LONGEST = Duration.ofSeconds(2);

    /** More than that time can use, so that the receiver need not wake. */
    private static final int RECEIVES = 512;

    private final Host from;
    private final Host to;
    private final Host.Pair pair;
    private final LocalBuffer source;
    private final LocalBuffer sink;

    BulkSender(Host from, Host to) {
        this.from = from;
        this.to = to;
        pair = from.connectTo(to, EndpointOptions.defaults().withReceiveDepth(RECEIVES));
        source = touched(from);
        sink = touched(to);
        for (int i = 0; i < RECEIVES; i++) {
            pair.server().postReceive(sink, 0);
        }
    }

    private static LocalBuffer touched(Host host) {
        var region = host.zone.allocate(SIZE);
        region.segment().fill((byte) 1);
        return region.buffer();
    }

    /** Takes a measurement while it sends, and returns once all has been received. */
    double during(DoubleSupplier measurement) {
        var stop = new AtomicBoolean();
        var sent = new Semaphore(0);
        Harness.start(false, () -> sent.release(sendUntil(stop)));
        double figure = measurement.getAsDouble();
        stop.set(true);
        sent.acquireUninterruptibly();
        for (int left = 1 + sent.drainPermits(); left > 0; left--) {
            to.completions.take(PATIENCE).orThrow();
            pair.server().postReceive(sink, 0);
        }
        return figure;
    }

    private int sendUntil(AtomicBoolean stop) {
        pair.client().postSend(source, 0);
        int messages = 1;
        for (long end = System.nanoTime() + LONGEST.toNanos(); !stop.get() && System.nanoTime() - end < 0; messages++) {
            pair.client().postSend(source, 0);
            from.completions.take(PATIENCE).orThrow();
        }
        from.completions.take(PATIENCE).orThrow();
        return messages;
    }
}
