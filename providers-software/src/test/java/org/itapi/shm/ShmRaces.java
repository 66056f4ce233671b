package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.itapi.Endpoint;
import org.itapi.LocalMemoryRegion;
import org.itapi.spi.Region;
import org.itapi.spi.WorkRequest;
import org.itapi.testing.Node;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The races of the shm adapter, for jcstress. {@link ShmRacesTest} runs them. */
public final class ShmRaces {
    private ShmRaces() {}

    /** Both views of a fresh channel. Its memory is too large to make for each trial, so it is cleared and used again. */
    private static final class Rings {
        private static final Queue<MemorySegment> SPARE = new ConcurrentLinkedQueue<>();

        final MemorySegment memory =
                Objects.requireNonNullElseGet(SPARE.poll(), () -> Arena.global().allocate(Channel.SIZE, 4096));
        final Channel writer = BarePeer.channel(memory, true);
        final Channel reader = BarePeer.channel(memory, false);
        final Outbox out = new Outbox(writer);

        void recycle() {
            writer.mine.asSlice(0, 256).fill((byte) 0);
            reader.mine.asSlice(0, 256).fill((byte) 0);
            writer.mine.asSlice(Cell.offset(0), Cell.SIZE).fill((byte) 0);
            SPARE.add(memory);
        }
    }

    /** A cell is published while its reader asks for the doorbell. */
    @JCStressTest
    @Outcome(id = "false, false", expect = FORBIDDEN, desc = "The reader sleeps, and nobody rings")
    @Outcome(expect = ACCEPTABLE, desc = "The writer rings, or the reader sees the cell")
    @State
    public static class WakeUpForInput {
        private final Rings rings = new Rings();
        private final Receiver receiver = new Receiver(
                rings.reader, new Traffic.Queues(null, null, null, null, null, null), null, null, null, null);

        @Actor
        public void write(ZZ_Result result) {
            rings.out.publish(Cell.SHORT_SEND, 0, rings.out.claim(0));
            result.r1 = rings.writer.takeDoorbellRequest(Channel.WANT_INPUT);
        }

        @Actor
        public void sleep(ZZ_Result result) {
            rings.reader.want(Channel.WANT_INPUT);
            result.r2 = receiver.hasInput();
        }

        @Arbiter
        public void recycle() {
            rings.recycle();
        }
    }

    /** Room is made in a full ring while its writer asks for the doorbell. */
    @JCStressTest
    @Outcome(id = "false, false", expect = FORBIDDEN, desc = "The writer sleeps, and nobody rings")
    @Outcome(expect = ACCEPTABLE, desc = "The reader rings, or the writer sees the room")
    @State
    public static class WakeUpForRoom {
        private final Rings rings = new Rings();

        public WakeUpForRoom() {
            for (int length; (length = rings.out.claim(Cell.LONGEST_PAYLOAD)) > 0; ) {
                rings.out.publish(Cell.WRITE, 0, length);
            }
        }

        @Actor
        public void read(ZZ_Result result) {
            Channel.LONG.setRelease(rings.reader.mine, Channel.BULK_DONE, (long) Cell.LONGEST_PAYLOAD);
            result.r1 = rings.reader.takeDoorbellRequest(Channel.WANT_ROOM);
        }

        @Actor
        public void sleep(ZZ_Result result) {
            rings.writer.want(Channel.WANT_ROOM);
            result.r2 = rings.out.isUnblocked();
        }

        @Arbiter
        public void recycle() {
            rings.recycle();
        }
    }

    /** Two adapters with one connection, which all trials of a JVM share. Each actor has one end to itself. */
    private static final class Connected {
        static final int SLOT = 8192;
        static final Node NEAR = new Node("shm");
        static final Node FAR = new Node("shm");
        static final Endpoint SENDER = NEAR.endpoint(Node.patient());
        static final Endpoint RECEIVER = FAR.endpoint(Node.patient());
        static final LocalMemoryRegion SOURCE = NEAR.zone.allocate(SLOT);
        static final LocalMemoryRegion SINK = FAR.zone.allocate(SLOT);
        static long sent;
        static long received;

        static {
            NEAR.connect(SENDER, FAR, FAR.listen(), RECEIVER);
        }

        private Connected() {}

        /** Goes through a short cell, a cell with fields, and the bulk ring, so that both rings fill and wrap. */
        static int length(long message) {
            return new int[] {8, 56, 64, 4000, SLOT}[(int) (message % 5)];
        }
    }

    /** A message goes through the rings to a receiver that polls, arms and sleeps as an application's would. */
    @JCStressTest
    @Outcome(id = "1", expect = ACCEPTABLE, desc = "Whole and in order")
    @Outcome(expect = FORBIDDEN, desc = "Torn, stale or out of order")
    @State
    public static class Delivery {
        @Actor
        public void send() {
            long message = ++Connected.sent;
            int length = Connected.length(message);
            Connected.SOURCE.segment().set(JAVA_LONG, 0, message);
            Connected.SOURCE.segment().set(JAVA_LONG, length - 8, message);
            Connected.SENDER.postSend(Connected.SOURCE.slice(0, length), message);
            Connected.NEAR.completions.take(Node.WAIT).orThrow();
        }

        @Actor
        public void receive(I_Result result) {
            long message = ++Connected.received;
            int length = Connected.length(message);
            Connected.RECEIVER.postReceive(Connected.SINK.buffer(), message);
            boolean whole = Connected.FAR.completions.take(Node.WAIT).orThrow().length() == length
                    && Connected.SINK.segment().get(JAVA_LONG, 0) == message
                    && Connected.SINK.segment().get(JAVA_LONG, length - 8) == message;
            result.r1 = whole ? 1 : 0;
        }
    }

    /** A key is revoked, as an unlink and a close both do it, while the peer writes straight into the memory. */
    @JCStressTest
    @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The Write was in place when the revocation returned")
    @Outcome(id = "0, 0", expect = ACCEPTABLE, desc = "The Write was refused")
    @Outcome(expect = FORBIDDEN, desc = "The Write landed after the revocation")
    @State
    public static class RevokeAgainstDirectWrite {
        private static final DirectPeer PEER = new DirectPeer();

        private final MemorySegment word = PEER.nextWord();
        private final Region region = PEER.grant(word);
        private final WorkRequest write = PEER.writeOfOne(region.key(), word.address());

        @Actor
        public void write() {
            PEER.direct.execute(write, 0);
        }

        @Actor
        public void revoke(II_Result result) {
            region.close();
            result.r1 = (int) (long) Channel.LONG.getVolatile(word, 0L);
        }

        @Arbiter
        public void later(II_Result result) {
            result.r2 = (int) word.get(JAVA_LONG, 0);
        }
    }
}
