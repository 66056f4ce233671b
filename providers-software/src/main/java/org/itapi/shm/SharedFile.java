package org.itapi.shm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.function.Consumer;
import org.itapi.ItException;
import org.itapi.runtime.jvm.HugePages;
import org.itapi.shm.Libc.Call;

/** Sealed memfds and their mappings. They have no name, so nothing is left when the last process lets go. */
@SuppressWarnings("restricted")
final class SharedFile {
    /** The page of the layout. The system's may be larger. */
    static final long PAGE = 4096;

    static final HugePages.Calls CALLS = new HugePages.Calls() {
        @Override
        public long mmap(long address, long length, int protection, int flags, int file) {
            return Call.MMAP.run(address, length, protection, flags, file, 0);
        }

        @Override
        public long munmap(long address, long length) {
            return Call.MUNMAP.run(address, length, 0);
        }

        @Override
        public long madvise(long address, long length, int advice) {
            return Call.MADVISE.run(address, length, advice);
        }
    };

    private static final int MFD_CLOEXEC_AND_SEALING = 3;
    private static final int MFD_HUGETLB = 4;
    private static final long SMALLEST_HUGE_PAGE = 2 << 20;
    private static final int F_ADD_SEALS = 1033;
    private static final int F_GET_SEALS = 1034;
    private static final int F_SEAL_SEAL = 1;
    private static final int F_SEAL_SHRINK = 2;
    private static final int F_SEAL_GROW = 4;
    private static final int F_SEAL_FUTURE_WRITE = 16;
    private static final int SEEK_END = 2;
    private static final int PROT_READ = 1;
    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_SHARED = 1;
    private static final int MAP_FIXED_PRIVATE_ANONYMOUS = 0x10 | 0x02 | 0x20;
    private static final int MAP_POPULATE = 0x8000;
    private static final int MADV_REMOVE = 9;
    private static final int MADV_POPULATE_WRITE = 23;

    /** How a file is mapped. */
    enum Mode {
        READ_ONLY,
        WRITABLE,
        /** Writable, with every page mapped now so that no operation pays for a fault. */
        POPULATED
    }

    private SharedFile() {}

    /** Makes a file whose size can never change, so that no access to a mapping of it can fault. */
    static int create(String label, long size) {
        return create(label, size, 0);
    }

    /** Makes a file of whole pages from the pool of huge ones, and takes them. Returns -1 if the pool has too few. */
    static int createPooled(String label, long size) {
        int file = -1;
        try {
            file = create(label, size, MFD_HUGETLB);
            reserve(file, size);
            return file;
        } catch (ItException e) {
            Libc.close(file);
            return -1;
        }
    }

    private static int create(String label, long size, int flags) {
        String purpose = "make " + size + " bytes of shared memory";
        int file;
        try (Arena arena = Arena.ofConfined()) {
            file = Call.MEMFD_CREATE.run(
                    arena.allocateFrom("itapi-" + label).address(), MFD_CLOEXEC_AND_SEALING | flags, 0);
        }
        Call.MEMFD_CREATE.check(file, purpose);
        try {
            Call.FTRUNCATE.check(Call.FTRUNCATE.run(file, size, 0), purpose);
            Call.FCNTL.check(Call.FCNTL.run(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW), purpose);
            return file;
        } catch (ItException e) {
            Libc.close(file);
            throw e;
        }
    }

    /** Takes the file's pages now, so that a shortage is an error here and no fault later. */
    static void reserve(int file, long size) {
        Call.FALLOCATE.check(Call.FALLOCATE.run(file, 0, 0, size), "reserve " + size + " bytes of shared memory");
    }

    /** Makes every later mapping read-only. Those that exist stay writable. */
    static void sealWrites(int file) {
        Call.FCNTL.check(Call.FCNTL.run(file, F_ADD_SEALS, F_SEAL_FUTURE_WRITE | F_SEAL_SEAL), "seal the key table");
    }

    /** Returns the size of a file from a peer, or -1 unless it is a memfd that cannot shrink. */
    static long sealedSize(int file) {
        int seals = Call.FCNTL.run(file, F_GET_SEALS, 0);
        return seals < 0 || (seals & F_SEAL_SHRINK) == 0 ? -1 : Call.LSEEK.run(file, 0, SEEK_END, 0, 0, 0);
    }

    /** Maps a file until the arena closes, and then runs a last task just before the unmapping. */
    static MemorySegment map(int file, long size, Mode mode, Arena arena, Consumer<MemorySegment> last) {
        return own(mmap(file, size, mode), size, arena, last);
    }

    /** As {@link #map}, for a mapping that exists. */
    static MemorySegment own(long address, long size, Arena arena, Consumer<MemorySegment> last) {
        return MemorySegment.ofAddress(address).reinterpret(size, arena, mapping -> {
            last.accept(mapping);
            Call.MUNMAP.run(address, size, 0);
        });
    }

    private static long mmap(int file, long size, Mode mode) {
        int protection = mode == Mode.READ_ONLY ? PROT_READ : PROT_READ_WRITE;
        int flags = mode == Mode.POPULATED ? MAP_SHARED | MAP_POPULATE : MAP_SHARED;
        // The file may be a peer's, on transparent huge pages, which only an aligned mapping gains from.
        long hint = size % SMALLEST_HUGE_PAGE == 0 && mode != Mode.READ_ONLY ? HugePages.alignedHint(CALLS, size) : 0;
        return Call.MMAP.check(
                Call.MMAP.run(hint, size, protection, flags, file, 0), "map " + size + " bytes of shared memory");
    }

    /** Frees the pages behind part of a live mapping, in every process. They read as zeros afterwards. */
    static void discard(MemorySegment mapping) {
        Call.MADVISE.run(mapping.address(), mapping.byteSize(), MADV_REMOVE);
    }

    /** Returns the whole pages within part of a mapping. Only those can be discarded without their neighbours. */
    static MemorySegment wholePages(MemorySegment part, long pageSize) {
        long skipped = Math.min(-part.address() & (pageSize - 1), part.byteSize());
        return part.asSlice(skipped, (part.byteSize() - skipped) & -pageSize);
    }

    /** Maps every page now, so that no operation pays for a fault. Before Linux 5.14 it does nothing. */
    static void populate(MemorySegment mapping) {
        Call.MADVISE.run(mapping.address(), mapping.byteSize(), MADV_POPULATE_WRITE);
    }

    /** A mapping with an arena of its own, so that an access after {@link #close()} throws rather than crashes. */
    record Mapping(MemorySegment memory, Arena arena) {
        @SuppressWarnings("MustBeClosedChecker") // The mapping closes it.
        static Mapping of(int file, long size, Mode mode) {
            Arena arena = Arena.ofShared();
            return new Mapping(map(file, size, mode, arena, _ -> {}), arena);
        }

        void close() {
            arena.close();
        }
    }

    /**
     * A writable mapping with a read-only view that a thread may use while another closes it. An access that races the
     * close of an arena is not safe: HotSpot interrupts its thread (JDK-8306324), and may crash (JDK-8364167). So the
     * close puts zeros in the file's place, and the addresses are given back once the view is unreachable.
     */
    record Watched(Mapping mapping, MemorySegment view) {
        @SuppressWarnings("MustBeClosedChecker") // The mapping closes it.
        static Watched of(int file, long size) {
            long address = mmap(file, size, Mode.WRITABLE);
            MemorySegment view = MemorySegment.ofAddress(address)
                    .reinterpret(size, Arena.ofAuto(), _ -> Call.MUNMAP.run(address, size, 0))
                    .asReadOnly();
            Arena arena = Arena.ofShared();
            // This task keeps the view reachable, and so the addresses ours, for as long as the mapping can be used.
            MemorySegment memory = MemorySegment.ofAddress(address).reinterpret(size, arena, _ -> {
                try {
                    Call.MMAP.run(address, size, PROT_READ_WRITE, MAP_FIXED_PRIVATE_ANONYMOUS, -1, 0);
                } finally {
                    Reference.reachabilityFence(view);
                }
            });
            return new Watched(new Mapping(memory, arena), view);
        }
    }
}
