package org.itapi.bench.load;

import java.time.Duration;
import java.util.Map;
import java.util.function.IntConsumer;
import org.itapi.tools.support.Jvm;

/** Keeps one message under way on each connection. The load never pauses; a sample is a stretch of it. */
final class EchoClient {
    /** The warm-up starts with so many, because a thousand busy threads leave the compilers no time. */
    private static final int FEW = 4;

    private final Wires wires;
    private final Echo.Mode mode;
    private final int count;
    private volatile int active;
    private volatile Tally tally;

    EchoClient(Wires wires, Echo.Mode mode, int count) {
        this.wires = wires;
        this.mode = mode;
        this.count = count;
        tally = new Tally(count);
    }

    void warmUp() {
        if (mode == Echo.Mode.POLL) {
            // It spins until an answer comes, so it needs a message under way from the start.
            active = 1;
            Harness.start(false, this::pollAll);
        }
        grow(Math.min(count, FEW), Duration.ofSeconds(10));
        if (count > FEW) {
            grow(count, Duration.ofSeconds(6));
        }
    }

    Map<String, Double> sample(Duration time) {
        var counted = new Tally(count);
        Tally uncounted = tally;
        long start = System.nanoTime();
        tally = counted;
        Harness.pause(time);
        tally = uncounted;
        return counted.figures(System.nanoTime() - start);
    }

    private void grow(int connections, Duration longestWarmUp) {
        for (int i = active; i < connections && mode != Echo.Mode.POLL; i++) {
            int wire = i;
            Harness.start(mode == Echo.Mode.VIRTUAL, () -> converse(wire));
        }
        active = connections;
        Jvm.warmUp(longestWarmUp, () -> {
            // Compile time counts only once a method is done, and on a busy CPU one can take several short passes.
            Harness.pause(Jvm.WARM_UP_PASS.multipliedBy(2));
            return Jvm.compileMillis();
        });
    }

    private void converse(int wire) {
        // Threads that were busy already would slow the start of the rest.
        while (active <= wire) {
            Harness.pause(Jvm.WARM_UP_PASS);
        }
        long sent = System.nanoTime();
        while (true) {
            wires.send(wire);
            wires.receive(wire);
            long now = System.nanoTime();
            tally.record(wire, now - sent);
            sent = now;
        }
    }

    private void pollAll() {
        long[] sent = new long[count];
        IntConsumer answered = wire -> {
            long now = System.nanoTime();
            tally.record(wire, now - sent[wire]);
            sent[wire] = now;
            wires.send(wire);
        };
        int started = 0;
        while (true) {
            for (; started < active; started++) {
                sent[started] = System.nanoTime();
                wires.send(started);
            }
            wires.spin(answered);
        }
    }
}
