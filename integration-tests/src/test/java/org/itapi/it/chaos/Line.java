package org.itapi.it.chaos;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.itapi.Completion;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Node;
import org.itapi.testing.Tally;

/** A connection to an {@link EchoPeer}. It works in cycles of a Write, a Read, an atomic and a Send, and checks each. */
final class Line {
    private static final int DATA = EchoPeer.DATA;

    final Tally tally = new Tally();
    final Endpoint endpoint;
    private final LocalMemoryRegion memory;
    private final SplittableRandom random;
    private RemoteBuffer remote;
    private long cycles;
    private long wanted;
    private boolean busy;
    private boolean answered;
    private int size;

    Line(Node node, EndpointOptions options, SplittableRandom random) {
        this.random = random;
        memory = node.zone.allocate(2 * DATA + 8);
        endpoint = node.endpoint(options);
        endpoint.attach(this);
        for (int spare = 0; spare < 4; spare++) {
            endpoint.postReceive(LocalBuffer.EMPTY, tally.receive());
        }
    }

    boolean isEstablished() {
        return remote != null;
    }

    /** Asks for this many cycles from now, after the one under way. */
    void work(long count) {
        wanted = count;
        next();
    }

    boolean isIdle() {
        return !busy && wanted == 0;
    }

    long cycles() {
        return cycles;
    }

    void happened(ConnectionEvent event) {
        tally.happened(event);
        if (event.kind() == ConnectionEvent.Kind.ESTABLISHED) {
            remote = RemoteBuffer.fromBytes(event.privateData());
        }
    }

    void completed(Completion completion) {
        tally.completed(completion);
        answered |= completion.operation() == Operation.RECEIVE;
        if (busy && answered && tally.unfinishedSends() == 0 && !tally.hasFailed()) {
            MemorySegment bytes = memory.segment();
            assertEquals(-1, bytes.asSlice(0, size).mismatch(bytes.asSlice(DATA + 8, size)), "a Read's data");
            assertEquals(cycles++, bytes.get(JAVA_LONG, DATA), "an atomic's result");
            busy = false;
            next();
        }
    }

    void close() {
        endpoint.close();
        memory.close();
    }

    private void next() {
        if (busy || wanted == 0 || remote == null || tally.isEnded()) {
            return;
        }
        wanted--;
        busy = true;
        answered = false;
        size = 1 + random.nextInt(random.nextInt(4) == 0 ? DATA : 512);
        memory.segment().asSlice(0, size).fill((byte) (cycles + 1));
        endpoint.postReceive(LocalBuffer.EMPTY, tally.receive());
        endpoint.postWrite(memory.slice(0, size), remote, tally.send());
        endpoint.postRead(memory.slice(DATA + 8, size), remote, tally.send());
        endpoint.postFetchAdd(memory.slice(DATA, 8), remote.slice(DATA, 8), 1, tally.send());
        endpoint.postSend(memory.slice(0, size), tally.send());
    }
}
