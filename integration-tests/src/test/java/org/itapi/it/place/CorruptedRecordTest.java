package org.itapi.it.place;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.examples.LogReplica;
import org.itapi.examples.LogWriter;
import org.itapi.testing.Node;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CorruptedRecordTest {
    /** The second row shows that MPA's CRC is on, so that in the first only the verify can have caught the change. */
    @ParameterizedTest
    @CsvSource({"true, VERIFY_MISMATCH, borrupt this", "false, PROTOCOL_ERROR, ''"})
    void theCommitPointerStaysAndTheWriterLearnsWhy(boolean validCrc, Status cause, String placed, @TempDir Path folder)
            throws Exception {
        Path file = folder.resolve("copy.log");
        try (var replicaSide = InterfaceAdapter.open("iwarp");
                var writerSide = InterfaceAdapter.open("iwarp")) {
            var replica = new LogReplica(replicaSide, new InetSocketAddress(Node.LOOPBACK, 0), file, Node.LOOPBACK);
            var served = CompletableFuture.supplyAsync(replica::serveOneWriter, Thread::startVirtualThread);
            try (var proxy = new CorruptingProxy(replica.address(), validCrc);
                    var writer = new LogWriter(writerSide, proxy.address())) {
                assertEquals(8, writer.append("good".getBytes(UTF_8)));
                var failure =
                        assertThrows(ItException.class, () -> writer.append(CorruptingProxy.MARK.getBytes(UTF_8)));
                assertEquals(cause, failure.status(), failure::getMessage);
                assertEquals(1, proxy.corrupted.get());
            }
            assertEquals(
                    cause, served.get(Node.WAIT.toSeconds(), TimeUnit.SECONDS).status());
            assertEquals(List.of("good"), committed(file));
            String beyondThePointer = new String(Files.readAllBytes(file), 4096 + 8 + 4, 64, ISO_8859_1);
            assertEquals(placed, beyondThePointer.replace("\0", ""));

            served = CompletableFuture.supplyAsync(replica::serveOneWriter, Thread::startVirtualThread);
            try (var writer = new LogWriter(writerSide, replica.address())) {
                writer.append("again".getBytes(UTF_8));
            }
            assertEquals(
                    Status.SUCCESS,
                    served.get(Node.WAIT.toSeconds(), TimeUnit.SECONDS).status());
            assertEquals(List.of("good", "again"), committed(file));
        }
    }

    static List<String> committed(Path file) throws IOException {
        return LogReplica.records(file).stream()
                .map(record -> new String(record, UTF_8))
                .toList();
    }
}
