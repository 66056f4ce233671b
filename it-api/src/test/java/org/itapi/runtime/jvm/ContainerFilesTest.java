package org.itapi.runtime.jvm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.itapi.ItException;
import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is concluded from the files that containers show. */
class ContainerFilesTest {
    private static final long MIB = 1 << 20;

    @TempDir
    Path root;

    @Test
    void theTightestAncestorDecidesAndItsCacheCountsAsRoom() throws IOException {
        version2(0);
        write("cg/pod/app/memory.max", "max");
        write(
                "cg/pod/memory.stat",
                "anon 1\nfile 99999999999\nactive_file " + 30 * MIB + "\ninactive_file " + 20 * MIB);

        assertRoom(150, "cg/pod,");
    }

    @Test
    void swapCountsAsFarAsTheGroupMayUseIt() throws IOException {
        version2(1000);
        write("cg/pod/memory.swap.max", 60 * MIB);
        write("cg/pod/memory.swap.current", 10 * MIB);

        assertRoom(150, "cg/pod,");
    }

    @Test
    void version1IsFoundWhereOnlyTheContainersGroupIsMounted() throws IOException {
        write("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n0::/");
        write("proc/self/mountinfo", "40 36 0:36 /docker/abc /c\\040g rw master:1 - cgroup cgroup rw,memory");
        write("c g/memory.limit_in_bytes", "9223372036854771712");
        write("c g/memory.usage_in_bytes", 100 * MIB);
        write("c g/memory.stat", "hierarchical_memory_limit " + 200 * MIB + "\ntotal_inactive_file " + 40 * MIB);

        assertRoom(140, "c g,");
    }

    @Test
    void theHostDecidesWhereNoGroupHasALimit() throws IOException {
        write("proc/meminfo", "MemAvailable:   102400 kB\nSwapFree:   10240 kB");

        assertRoom(110, "host");
    }

    @Test
    void manySmallAllocationsAreStoppedBeforeTheLimit() throws IOException {
        version2(0);
        var room = new MemoryRoom(root);
        long[] used = {200 * MIB};

        assertThrows(ItException.class, () -> {
            while (used[0] < 300 * MIB) {
                used[0] += room.take(MIB, () -> MIB);
                write("cg/pod/memory.current", used[0]);
            }
        });
        assertTrue(used[0] > 280 * MIB, "stopped at " + used[0]);
    }

    @Test
    void withoutTheFilesTheSystemDecides() {
        assertEquals("done", new MemoryRoom(root).take(1L << 46, () -> "done"));
    }

    @ParameterizedTest
    @CsvSource({
        "'         0          0 4294967295', -1",
        "'     65534       4001          1', 777",
        "'0 1000 1\n1 100000 65536', 777",
        "'', 777"
    })
    void theOverflowIdIsAmbiguousUnlessEveryUserIsMapped(String map, int ambiguous) throws IOException {
        write("self/uid_map", map);
        write("sys/kernel/overflowuid", 777);

        assertEquals(ambiguous, UserIds.ambiguous(root));
    }

    @Test
    void withoutProcTheUsualOverflowIdProvesNothing() {
        assertEquals(65_534, UserIds.ambiguous(root));
    }

    /** A group whose parent has 100 MiB left. */
    private void version2(long swapMib) throws IOException {
        write("proc/meminfo", "MemAvailable: 9000000 kB\nSwapFree: " + swapMib * 1024 + " kB");
        write("proc/self/cgroup", "0::/pod/app");
        write(
                "proc/self/mountinfo",
                "27 1 8:1 / / rw - ext4 /dev/a rw\n46 27 0:42 / /cg rw shared:9 - cgroup2 cgroup2 rw");
        write("cg/pod/memory.max", 300 * MIB);
        write("cg/pod/memory.current", 200 * MIB);
    }

    private void assertRoom(long mib, String holder) {
        var room = new MemoryRoom(root);
        assertEquals("done", room.take((mib - 10) * MIB, () -> "done"));
        var refusal = assertThrows(ItException.class, () -> room.take(mib * MIB, () -> fail("allocated")));
        assertEquals(Status.NO_RESOURCES, refusal.status());
        assertTrue(refusal.getMessage().contains(holder), refusal::getMessage);
    }

    private void write(String file, Object text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }
}
