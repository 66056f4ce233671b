package org.itapi.runtime.jvm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.itapi.ItException;
import org.itapi.Status;

/** What every allocator of Linux's huge pages needs: their sizes, and a mapping on transparent ones. */
public final class HugePages {
    /** A zone that allocates on huge pages in its own way. */
    public interface Source {
        MemorySegment allocateHuge(long size, Arena arena);
    }

    /** The system calls, made by the module that has native access. Each returns a negative number if it fails. */
    public interface Calls {
        long mmap(long address, long length, int protection, int flags, int file);

        long munmap(long address, long length);

        long madvise(long address, long length, int advice);
    }

    static final int PROT_READ_WRITE = 3;
    static final int MAP_SHARED = 1;
    static final int MAP_ANONYMOUS = 0x20;
    private static final int MAP_PRIVATE = 2;
    private static final int MAP_FIXED = 0x10;
    private static final int MADV_HUGEPAGE = 14;
    private static final int MADV_POPULATE_WRITE = 23;
    private static final int MADV_COLLAPSE = 25;
    private static final int COLLAPSE_TRIES = 4;
    private static final long USUAL_SIZE = 2 << 20;
    private static final Path SETTINGS = Path.of("/sys/kernel/mm/transparent_hugepage");

    private static final long POOL_PAGE = KernelFiles.field(
                    KernelFiles.lines(Path.of("/proc/meminfo")), "Hugepagesize:")
            .orElse(USUAL_SIZE);
    private static final long TRANSPARENT_PAGE =
            KernelFiles.number(SETTINGS.resolve("hpage_pmd_size")).orElse(USUAL_SIZE);

    private HugePages() {}

    /** Rounds a size up to whole pages of the reserved pool. */
    public static long pooledLength(long size) {
        return (size + POOL_PAGE - 1) & -POOL_PAGE;
    }

    /** Rounds a size up to whole transparent huge pages. */
    public static long transparentLength(long size) {
        return (size + TRANSPARENT_PAGE - 1) & -TRANSPARENT_PAGE;
    }

    /** Returns an address that was free just now, at which a mapping can use huge pages; or 0. */
    public static long alignedHint(Calls calls, long length) {
        long start = reserve(calls, length);
        if (start < 0) {
            return 0;
        }
        calls.munmap(start, length);
        return start;
    }

    /**
     * Maps whole transparent huge pages, and returns their address.
     *
     * @param file an empty memfd of that length, or -1 for private memory
     */
    public static long mapTransparent(Calls calls, int file, long length) {
        return MemoryRoom.OF_PROCESS.take(length, () -> {
            long start = reserve(calls, length);
            if (start < 0) {
                throw new ItException(
                        Status.NO_RESOURCES,
                        "Cannot map %d bytes for huge pages: out of addresses or mappings. Use less, or raise 'ulimit -v' or vm.max_map_count."
                                .formatted(length));
            }
            int flags = MAP_FIXED | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
            String setting = file < 0 ? "enabled" : "shmem_enabled";
            if (calls.mmap(start, length, PROT_READ_WRITE, flags, file) != start
                    || !fill(calls, start, length, isOn(setting))) {
                calls.munmap(start, length);
                throw refusal(length, setting);
            }
            return start;
        });
    }

    private static boolean fill(Calls calls, long start, long length, boolean isOn) {
        if (calls.madvise(start, length, MADV_HUGEPAGE) < 0) {
            return false;
        }
        if (calls.madvise(start, 0, MADV_COLLAPSE) < 0) {
            // Before Linux 6.1, the setting alone decides.
            if (isOn) {
                calls.madvise(start, length, MADV_POPULATE_WRITE);
            }
            return isOn;
        }
        // A collapse needs one page to start from. It succeeds only if all is then huge, whatever the setting.
        for (long at = start; at < start + length; at += TRANSPARENT_PAGE) {
            calls.madvise(at, 1, MADV_POPULATE_WRITE);
        }
        for (int tries = 0; tries < COLLAPSE_TRIES; tries++) {
            if (calls.madvise(start, length, MADV_COLLAPSE) == 0) {
                // Collapsing a file leaves it unmapped.
                calls.madvise(start, length, MADV_POPULATE_WRITE);
                return true;
            }
        }
        return false;
    }

    /** Takes an aligned range of addresses with no memory behind it. */
    private static long reserve(Calls calls, long length) {
        long wide = calls.mmap(0, length + TRANSPARENT_PAGE, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        if (wide < 0) {
            return wide;
        }
        long start = transparentLength(wide);
        if (start > wide) {
            calls.munmap(wide, start - wide);
        }
        calls.munmap(start + length, wide + TRANSPARENT_PAGE - start);
        return start;
    }

    private static boolean isOn(String setting) {
        return KernelFiles.lines(SETTINGS.resolve(setting)).stream()
                .anyMatch(line -> !line.contains("[never]") && !line.contains("[deny]"));
    }

    private static ItException refusal(long length, String setting) {
        boolean isOn = isOn(setting);
        return new ItException(
                isOn ? Status.NO_RESOURCES : Status.UNSUPPORTED,
                "Cannot allocate %d bytes on huge pages: the reserved pool has too few, and %s. Raise vm.nr_hugepages by %d, or leave out MemoryOptions.withHugePages."
                        .formatted(
                                length,
                                isOn
                                        ? "the kernel gave no transparent ones"
                                        : "transparent ones are off in " + SETTINGS.resolve(setting),
                                pooledLength(length) / POOL_PAGE));
    }
}
