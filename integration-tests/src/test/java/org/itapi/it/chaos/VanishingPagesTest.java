package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.List;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.FlushMode;
import org.itapi.HashAlgorithm;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.Status;
import org.itapi.spi.Hasher;
import org.itapi.testing.Child;
import org.itapi.testing.LoggedErrors;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Cuts a mapped file short under each operation, at each end. Compiled code hears of a missing page late, so each case runs
 * until it is compiled first.
 */
@Tag("slow")
class VanishingPagesTest {
    /** The calling thread waits for each compilation, which makes the test the same on a busy machine. */
    private static final List<String> SOON_HOT = List.of(
            "-Xbatch",
            "-XX:Tier3InvocationThreshold=40",
            "-XX:Tier3MinInvocationThreshold=20",
            "-XX:Tier4InvocationThreshold=150",
            "-XX:Tier4MinInvocationThreshold=100",
            "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=compileonly,org.itapi.kit.S*::*",
            "-XX:CompileCommand=compileonly,org.itapi.kit.Responder::*",
            "-XX:CompileCommand=compileonly,org.itapi.spi.Hasher::*",
            "-XX:CompileCommand=compileonly,org.itapi.runtime.jvm.*::*");

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void aMissingPageFailsItsOperationAndEndsOnlyItsConnection(String adapter, @TempDir Path folder) throws Exception {
        Child.run(List.of(), SOON_HOT, Run.class, adapter, folder.resolve("mapped"));
    }

    /** Where the file lies. */
    private enum Place {
        SEND_SOURCE(true, false),
        SECOND_SLICE(true, false),
        WRITE_SOURCE(true, false),
        READ_SINK(true, false),
        ATOMIC_RESULT(true, true),
        RECEIVE_SINK(false, false),
        WRITE_TARGET(false, false),
        READ_SOURCE(false, false),
        FETCH_ADD_TARGET(false, true),
        COMPARE_SWAP_TARGET(false, true),
        ATOMIC_WRITE_TARGET(false, true),
        VERIFY_TARGET(false, false),
        FLUSH_TARGET(false, true);

        final boolean atRequester;
        final boolean oneSize;

        Place(boolean atRequester, boolean oneSize) {
            this.atRequester = atRequester;
            this.oneSize = oneSize;
        }
    }

    static final class Run {
        private static final int BYTES = 64 << 10;
        private static final byte UNTOUCHED = 1;
        private static final int WARM_UP = Integer.getInteger("chaos.warm", 400);

        private final Node client;
        private final Node server;
        private final InetSocketAddress address;
        private final RandomAccessFile file;
        private final LocalMemoryRegion clientFile;
        private final LocalMemoryRegion serverFile;
        private final LocalMemoryRegion clientMemory;
        private final LocalMemoryRegion serverMemory;

        private Run(Node client, Node server, RandomAccessFile file, Path path) {
            this.client = client;
            this.server = server;
            this.file = file;
            for (Node node : List.of(client, server)) {
                var admission = node.adapter.name().equals("shm") ? Admission.TRUST : Admission.ALLOW;
                node.adapter
                        .peers()
                        .put(
                                PeerMatch.any(),
                                PeerAttributes.defaults()
                                        .withAdmission(admission)
                                        .withOperations(Operation.values()));
            }
            address = server.listen();
            clientFile = client.zone.map(path, 0, BYTES, MapMode.READ_WRITE);
            serverFile = server.zone.map(path, 0, BYTES, MapMode.READ_WRITE, Access.values());
            clientMemory = client.zone.allocate(BYTES);
            serverMemory = server.zone.allocate(BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
        }

        public static void main(String[] arguments) throws IOException {
            LoggedErrors.watch();
            try (var client = new Node(arguments[0]);
                    var server = new Node(arguments[0]);
                    var file = new RandomAccessFile(arguments[1], "rw")) {
                new Run(client, server, file, Path.of(arguments[1])).run();
            }
            LoggedErrors.assertNone();
        }

        private void run() throws IOException {
            Endpoint[] bystander = connect();
            for (Place place : Place.values()) {
                for (int size : place.oneSize ? List.of(8) : List.of(8, 48, 1000, 40_000)) {
                    try {
                        cutShort(place, size);
                        file.setLength(BYTES);
                        assertTrue(attempt(bystander, Place.SEND_SOURCE, size), "the bystander was harmed");
                    } catch (RuntimeException | Error e) {
                        throw new AssertionError(place + " of " + size + " bytes: " + e, e);
                    }
                }
            }
            var hasher = new Hasher(HashAlgorithm.CRC32C);
            MemorySegment range = clientFile.segment().asSlice(0, 8);
            for (int i = 0; i < WARM_UP; i++) {
                hasher.update(range);
            }
            file.setLength(0);
            assertThrows(InternalError.class, () -> hasher.update(range));
        }

        private void cutShort(Place place, int size) throws IOException {
            Endpoint[] pair = connect();
            for (int i = 0; i < (size == 8 ? WARM_UP : WARM_UP / 4); i++) {
                assertTrue(attempt(pair, place, size));
            }
            clientMemory.segment().fill(UNTOUCHED);
            serverMemory.segment().fill(UNTOUCHED);
            file.setLength(0);

            assertFalse(attempt(pair, place, size), "it succeeded");

            ConnectionEvent own = (place.atRequester ? client : server).expect(Kind.BROKEN);
            (place.atRequester ? server : client).expect(Kind.BROKEN);
            assertEquals(Status.LOCAL_ACCESS, own.status(), own::toString);
            assertTrue(own.failure().orElseThrow().toString().contains("cut short"), own::toString);
            assertUntouched(clientMemory);
            // The atomic has taken place by the time that its result has nowhere to go.
            if (place != Place.ATOMIC_RESULT) {
                assertUntouched(serverMemory);
            }
            pair[0].close();
            pair[1].close();
        }

        /** Posts one operation, and a Send whose receive shows that it has arrived. Tells whether all of that succeeded. */
        private boolean attempt(Endpoint[] pair, Place place, int size) {
            boolean sends = place == Place.SEND_SOURCE || place == Place.SECOND_SLICE || place == Place.RECEIVE_SINK;
            pair[1].postReceive((place == Place.RECEIVE_SINK ? serverFile : serverMemory).slice(0, size), 0);
            post(pair[0], place, size);
            Completion done = client.completions.take(Node.WAIT);
            // Only a Send or a Write is complete before the target has looked at its memory.
            boolean early = place == Place.RECEIVE_SINK || place == Place.WRITE_TARGET;
            if (!sends) {
                pair[0].postSend(LocalBuffer.EMPTY, 1);
                client.completions.take(Node.WAIT);
            }
            boolean arrived = server.completions.take(Node.WAIT).isSuccess();
            assertTrue(early || done.isSuccess() == arrived, done::toString);
            return arrived;
        }

        private void post(Endpoint endpoint, Place place, int size) {
            LocalBuffer plain = clientMemory.slice(0, size);
            LocalBuffer mapped = clientFile.slice(0, size);
            var plainTarget = serverMemory.remoteBuffer().slice(0, size);
            var mappedTarget = serverFile.remoteBuffer().slice(0, size);
            switch (place) {
                case SEND_SOURCE -> endpoint.postSend(mapped, 0);
                case SECOND_SLICE ->
                    endpoint.postSend(LocalBuffer.gather(clientMemory.slice(0, 1), clientFile.slice(0, size - 1)), 0);
                case WRITE_SOURCE -> endpoint.postWrite(mapped, plainTarget, 0);
                case READ_SINK -> endpoint.postRead(mapped, plainTarget, 0);
                case ATOMIC_RESULT -> endpoint.postFetchAdd(mapped, plainTarget, 1, 0);
                case RECEIVE_SINK -> endpoint.postSend(plain, 0);
                case WRITE_TARGET -> endpoint.postWrite(plain, mappedTarget, 0);
                case READ_SOURCE -> endpoint.postRead(plain, mappedTarget, 0);
                case FETCH_ADD_TARGET -> endpoint.postFetchAdd(plain, mappedTarget, 1, 0);
                case COMPARE_SWAP_TARGET -> endpoint.postCompareSwap(plain, mappedTarget, 0, 0, 0);
                case ATOMIC_WRITE_TARGET -> endpoint.postAtomicWrite(mappedTarget, 1, 0);
                case VERIFY_TARGET ->
                    endpoint.postVerifyCompute(
                            clientMemory.slice(0, serverFile.options().hash().length()), mappedTarget, 0);
                case FLUSH_TARGET -> endpoint.postFlush(mappedTarget, FlushMode.VISIBLE, 0);
            }
        }

        private Endpoint[] connect() {
            Endpoint[] pair = {client.endpoint(Node.patient()), server.endpoint(Node.patient())};
            client.connect(pair[0], server, address, pair[1]);
            return pair;
        }

        private static void assertUntouched(LocalMemoryRegion region) {
            assertEquals(
                    -1,
                    region.segment()
                            .mismatch(MemorySegment.ofArray(new byte[BYTES]).fill(UNTOUCHED)),
                    "an invented byte at");
        }
    }
}
