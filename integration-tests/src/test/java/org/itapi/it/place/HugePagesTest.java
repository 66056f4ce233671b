package org.itapi.it.place;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.itapi.Access;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Asks the kernel whether memory is on huge pages. */
@EnabledOnOs(OS.LINUX)
class HugePagesTest {
    private static final long SIZE = (3 << 20) + 8;

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void allOfAnAllocationIsOnHugePagesUntilItIsClosed(String adapter) throws IOException {
        try (var node = new Node(adapter)) {
            LocalMemoryRegion region = allocate(node);
            long address = region.segment().address();

            assertEquals(SIZE, region.length());
            assertTrue(hugeBytesAt(address) >= SIZE, "huge bytes: " + hugeBytesAt(address));
            region.close();
            assertEquals(0, hugeBytesAt(address));
        }
    }

    @Test
    void aTrustedPeerAccessesThemDirectly() {
        try (var client = new Node("shm");
                var server = new Node("shm")) {
            LocalMemoryRegion target = allocate(server);
            target.segment().set(JAVA_LONG, SIZE - 8, 42);
            LocalMemoryRegion sink = client.zone.allocate(8);
            Endpoint endpoint = client.endpoint(Node.patient());
            client.connect(endpoint, server, server.listen(), server.endpoint(Node.patient()));

            Deadline.await("a direct Read", () -> {
                sink.segment().set(JAVA_LONG, 0, 0);
                endpoint.postRead(sink.buffer(), target.remoteBuffer().slice(SIZE - 8, 8), 1);
                client.completions.take(Node.WAIT).orThrow();
                assertEquals(42, sink.segment().get(JAVA_LONG, 0));
                return endpoint.statistics().count(Counter.DIRECT_OPERATIONS) > 0;
            });
        }
    }

    private static LocalMemoryRegion allocate(Node node) {
        assumeTrue(
                Files.exists(Path.of("/sys/kernel/mm/transparent_hugepage")),
                "The kernel has no transparent huge pages.");
        try {
            return node.zone.allocate(SIZE, MemoryOptions.of(Access.REMOTE_READ).withHugePages(true));
        } catch (ItException e) {
            assertTrue(e.getMessage().contains("vm.nr_hugepages"), e::getMessage);
            return abort(e.getMessage());
        }
    }

    private static long hugeBytesAt(long address) throws IOException {
        long bytes = 0;
        boolean inside = false;
        for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
            String[] words = line.split("[- ]+", -1);
            if (!words[0].endsWith(":")) {
                inside = Long.parseUnsignedLong(words[0], 16) <= address
                        && address < Long.parseUnsignedLong(words[1], 16);
            } else if (inside && words[0].matches("AnonHugePages:|ShmemPmdMapped:|.*_Hugetlb:")) {
                bytes += 1024 * Long.parseLong(words[1]);
            }
        }
        return bytes;
    }
}
