package org.itapi.it.chaos;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.PostFlags.NONE;
import static org.itapi.PostFlags.READ_FENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.itapi.Completion;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.Status;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Direct Writes and Reads, and Sends that the receiver pulls, move in pieces of 1 MiB with the lock released between. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class ShmPiecesTest {
    private static final int PIECE = 1 << 20;
    private static final int PULLED = 32 << 10;
    private static final int LONG = 32 * PIECE;
    private static final MemorySegment PATTERN = pattern();

    enum Cut {
        SOURCE_CLOSED,
        DESTINATION_CLOSED,
        KEY_REPLACED,
        WINDOW_UNLINKED
    }

    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ", "SEND"})
    void everyByteArrivesBeforeTheSendBehindIt(Operation operation) {
        try (var transfer = new Transfer(operation, 6 * PIECE)) {
            for (int length : new int[] {PIECE, PIECE + 1, 3 * PIECE - 1, 4 * PIECE, 5 * PIECE + 12_345}) {
                transfer.destination.segment().fill((byte) 0);
                long direct = transfer.direct();
                transfer.post(length);
                transfer.postMarker();
                assertTrue(transfer.markerArrives());
                assertEquals(length, transfer.copied());
                assertZeroFrom(transfer.destination, length);
                assertEquals(length, next(transfer.client, 1).length());
                next(transfer.client, 2);
                assertEquals(operation == Operation.SEND ? 0 : 1, transfer.direct() - direct);
            }
        }
    }

    @Test
    void gatheredPiecesCrossSlicesAndShortOperationsWaitBehindThem() {
        int length = 3 * PIECE + 100;
        try (var transfer = new Transfer(Operation.WRITE, length)) {
            LocalMemoryRegion source = transfer.source;
            LocalMemoryRegion back = transfer.client.zone.allocate(length);
            long direct = transfer.direct();
            transfer.near.postWrite(inThree(source), transfer.remote, 1);
            // If it overtook the long Write, the last piece would undo it.
            transfer.near.postWrite(source.slice(0, 8), transfer.remote.slice(length - 8, 8), 2);
            transfer.near.postRead(inThree(back), transfer.remote, 3);
            for (int cookie = 1; cookie <= 3; cookie++) {
                next(transfer.client, cookie);
            }
            assertEquals(3, transfer.direct() - direct);
            assertEquals(length - 8, back.segment().asSlice(0, length - 8).mismatch(PATTERN));
            assertEquals(8, back.segment().asSlice(length - 8).mismatch(PATTERN));
            assertEquals(-1, back.segment().mismatch(transfer.destination.segment()));
        }
    }

    @Test
    void aWriteThatEndsBeyondItsRangeMovesNoPiece() {
        try (var transfer = new Transfer(Operation.WRITE, 3 * PIECE)) {
            RemoteBuffer late = RemoteBuffer.of(transfer.remote.key(), transfer.remote.address() + 1, 3 * PIECE);
            transfer.near.postWrite(transfer.source.buffer(), late, 1);
            assertEquals(
                    Status.BOUNDS_VIOLATION, transfer.server.expect(Kind.BROKEN).status());
            assertZeroFrom(transfer.destination, 0);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "WRITE, SOURCE_CLOSED, LOCAL_ACCESS",
        "WRITE, DESTINATION_CLOSED, INVALID_KEY",
        "WRITE, KEY_REPLACED, INVALID_KEY",
        "WRITE, WINDOW_UNLINKED, INVALID_KEY",
        "READ, SOURCE_CLOSED, INVALID_KEY",
        "READ, DESTINATION_CLOSED, LOCAL_ACCESS",
        "READ, KEY_REPLACED, INVALID_KEY",
        "READ, WINDOW_UNLINKED, INVALID_KEY",
        "SEND, SOURCE_CLOSED, REMOTE_ERROR",
        "SEND, DESTINATION_CLOSED, LOCAL_ACCESS"
    })
    void aCutPartWayStopsTheCopyAndBreaksTheConnection(Operation operation, Cut cut, Status cause) {
        // The copy may win the race, and then the attempt shows nothing.
        for (int attempt = 0; attempt < 30; attempt++) {
            try (var transfer = new Transfer(operation, LONG)) {
                RemoteMemoryRegion window = transfer.server.zone.createRemoteRegion();
                if (cut == Cut.WINDOW_UNLINKED) {
                    transfer.remote =
                            transfer.far.postLink(window, transfer.theirs.buffer(), 3, REMOTE_READ, REMOTE_WRITE);
                    next(transfer.server, 3);
                }
                var posted = CompletableFuture.runAsync(() -> {
                    transfer.post(LONG);
                    transfer.postMarker();
                });
                transfer.awaitFirstByte();
                switch (cut) {
                    case SOURCE_CLOSED -> transfer.source.close();
                    case DESTINATION_CLOSED -> transfer.destination.close();
                    case KEY_REPLACED -> transfer.theirs.modify(REMOTE_READ, REMOTE_WRITE);
                    case WINDOW_UNLINKED -> {
                        transfer.far.postUnlink(window, 4);
                        Deadline.await("the unlink", () -> transfer.server.completions.pending() > 0);
                    }
                }
                boolean visible = transfer.destination.isOpen();
                long piecesAtCut = visible ? transfer.piecesBegun() : 0;
                posted.join();
                if (transfer.markerArrives()) {
                    assertTrue(!visible || transfer.copied() == LONG, "The Send behind a cut transfer arrived");
                    continue;
                }
                List<Status> causes = List.of(
                        transfer.client.expect(Kind.BROKEN).status(),
                        transfer.server.expect(Kind.BROKEN).status());
                assertTrue(causes.contains(cause), causes::toString);
                Completion done = transfer.client.completions.take(Node.WAIT);
                // A Write is complete once its bytes are in the ring, where the target may still refuse them.
                assertTrue(!done.isSuccess() || operation == Operation.WRITE, done::toString);
                if (visible) {
                    assertEquals(piecesAtCut, transfer.piecesBegun(), "Pieces moved after the cut");
                    assertZeroFrom(transfer.destination, transfer.copied());
                }
                return;
            }
        }
        fail("No cut fell between two pieces");
    }

    /** No byte is zero, so that the first zero in a destination is where the copy ended. */
    private static MemorySegment pattern() {
        byte[] bytes = new byte[LONG];
        new SplittableRandom(1).nextBytes(bytes);
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] |= 1;
        }
        return MemorySegment.ofArray(bytes);
    }

    private static LocalBuffer inThree(LocalMemoryRegion region) {
        return LocalBuffer.gather(
                region.slice(0, PIECE - 3),
                region.slice(PIECE - 3, 10),
                region.slice(PIECE + 7, region.length() - PIECE - 7));
    }

    private static void assertZeroFrom(LocalMemoryRegion region, long offset) {
        MemorySegment rest = region.segment().asSlice(offset);
        assertEquals(-1, rest.mismatch(MemorySegment.ofArray(new byte[(int) rest.byteSize()])), "A stray byte");
    }

    private static Completion next(Node node, long cookie) {
        Completion done = node.completions.take(Node.WAIT).orThrow();
        assertEquals(cookie, done.cookie());
        return done;
    }

    /** A connection on which the side that copies has mapped the other's memory. */
    private static final class Transfer implements AutoCloseable {
        final Node client = new Node("shm");
        final Node server = new Node("shm");
        final Endpoint near = client.endpoint(Node.patient());
        final Endpoint far = server.endpoint(Node.patient());
        final Operation operation;
        final LocalMemoryRegion theirs;
        final LocalMemoryRegion source;
        final LocalMemoryRegion destination;
        RemoteBuffer remote;

        Transfer(Operation operation, int size) {
            this.operation = operation;
            client.connect(near, server, server.listen(), far);
            LocalMemoryRegion ours = client.zone.allocate(size);
            theirs = server.zone.allocate(size, REMOTE_READ, REMOTE_WRITE);
            remote = theirs.remoteBuffer();
            source = operation == Operation.READ ? theirs : ours;
            destination = operation == Operation.READ ? ours : theirs;
            var deadline = new Deadline("the mapping");
            while (!(operation == Operation.SEND ? sendIsPulled() : readIsDirect(ours))) {
                deadline.check();
            }
            source.segment().copyFrom(PATTERN.asSlice(0, size));
        }

        private boolean readIsDirect(LocalMemoryRegion sink) {
            near.postRead(sink.slice(0, 8), remote, 0);
            next(client, 0);
            return direct() > 0;
        }

        /** A Send that went through the ring is complete before it has a receive. */
        private boolean sendIsPulled() {
            near.postSend(source.slice(0, PULLED), 0);
            boolean pulled = !client.completions.await(Duration.ofMillis(20));
            far.postReceive(destination.buffer(), 0);
            next(server, 0);
            next(client, 0);
            return pulled;
        }

        long direct() {
            return near.statistics().count(Counter.DIRECT_OPERATIONS);
        }

        void post(long length) {
            switch (operation) {
                case WRITE -> near.postWrite(source.slice(0, length), remote, 1);
                case READ -> near.postRead(destination.slice(0, length), remote, 1);
                default -> {
                    far.postReceive(destination.buffer(), 1);
                    near.postSend(source.slice(0, length), 1);
                }
            }
        }

        void postMarker() {
            far.postReceive(LocalBuffer.EMPTY, 2);
            near.postSend(LocalBuffer.EMPTY, 2, operation == Operation.READ ? READ_FENCE : NONE);
        }

        boolean markerArrives() {
            Completion done;
            do {
                done = server.completions.take(Node.WAIT);
            } while (done.cookie() != 2);
            return done.isSuccess();
        }

        void awaitFirstByte() {
            var deadline = new Deadline("the first piece");
            while (destination.segment().get(JAVA_BYTE, 0) == 0) {
                deadline.check();
                destination.refreshFromMemory();
            }
        }

        /** Looks from the far end and at few bytes, so that a copy that is still running cannot keep ahead of it. */
        long piecesBegun() {
            long pieces = destination.length() / PIECE;
            while (pieces > 0 && destination.segment().get(JAVA_BYTE, (pieces - 1) * PIECE) == 0) {
                pieces--;
            }
            return pieces;
        }

        long copied() {
            long at = destination.segment().mismatch(PATTERN);
            return at < 0 ? LONG : at;
        }

        @Override
        public void close() {
            client.close();
            server.close();
        }
    }
}
