package org.itapi.it.lab;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.itapi.Access;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.Status;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;

/** Allocates under a real cgroup and from a real pool of huge pages, which only the guest's kernel may be given. */
class MemoryLimitsLab {
    private static final long MIB = 1 << 20;
    private static final MemoryOptions HUGE =
            MemoryOptions.of(Access.REMOTE_READ).withHugePages(true);

    @Test
    void limitsAreRefusedAndThePoolIsUsed() throws Exception {
        String output = LabRun.guest("""
                        mount -t cgroup2 none /sys/fs/cgroup
                        echo +memory +hugetlb > /sys/fs/cgroup/cgroup.subtree_control
                        mkdir -p /sys/fs/cgroup/pod/app
                        echo 300M > /sys/fs/cgroup/pod/memory.max
                        echo 6M > /sys/fs/cgroup/pod/hugetlb.2MB.max
                        echo $BASHPID > /sys/fs/cgroup/pod/app/cgroup.procs
                        echo 8 > /proc/sys/vm/nr_hugepages
                        lab-java '%s'
                        """.formatted(Guest.class.getName())).run().orFail();

        assertTrue(output.contains("checked shm") && output.contains("checked iwarp"), output);
    }

    static final class Guest {
        public static void main(String[] args) {
            for (String adapter : List.of("shm", "iwarp")) {
                try (var node = new Node(adapter)) {
                    usePool(node, adapter);
                    // More than the cgroup may have of the pool, so it takes transparent pages rather than a signal.
                    try (LocalMemoryRegion region = node.zone.allocate(10 * MIB, HUGE)) {
                        region.segment().fill((byte) 1);
                        assertEquals(8, freeInPool());
                    }
                    fillCgroup(node);
                }
                System.out.println("checked " + adapter);
            }
        }

        private static void usePool(Node node, String adapter) {
            try (var client = new Node(adapter);
                    LocalMemoryRegion region = node.zone.allocate(3 * MIB, HUGE)) {
                assertEquals(6, freeInPool());
                region.segment().set(JAVA_LONG, 3 * MIB - 8, 42);
                LocalMemoryRegion sink = client.zone.allocate(8);
                Endpoint endpoint = client.endpoint(Node.patient());
                client.connect(endpoint, node, node.listen(), node.endpoint(Node.patient()));
                Deadline.await("a direct Read, where there are any", () -> {
                    sink.segment().set(JAVA_LONG, 0, 0);
                    endpoint.postRead(sink.buffer(), region.remoteBuffer().slice(3 * MIB - 8, 8), 1);
                    client.completions.take(Node.WAIT).orThrow();
                    assertEquals(42, sink.segment().get(JAVA_LONG, 0));
                    return !adapter.equals("shm") || endpoint.statistics().count(Counter.DIRECT_OPERATIONS) > 0;
                });
            }
            Deadline.await("the pool's pages to come back", () -> freeInPool() == 8);
        }

        private static void fillCgroup(Node node) {
            assertRefused(assertThrows(ItException.class, () -> node.zone.allocate(400 * MIB)));
            assertRefused(assertThrows(ItException.class, () -> node.zone.allocate(400 * MIB, HUGE)));
            node.zone.allocate(100 * MIB);
            assertRefused(assertThrows(ItException.class, () -> {
                for (int i = 0; i < 100; i++) {
                    node.zone.allocate(4 * MIB);
                }
            }));
        }

        private static void assertRefused(ItException error) {
            assertEquals(Status.NO_RESOURCES, error.status());
            assertTrue(error.getMessage().contains("cgroup /sys/fs/cgroup/pod,"), error::getMessage);
        }

        private static int freeInPool() {
            try {
                return Integer.parseInt(
                        Files.readAllLines(Path.of("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages"))
                                .getFirst());
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }
}
