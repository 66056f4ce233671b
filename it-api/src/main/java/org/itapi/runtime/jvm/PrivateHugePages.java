package org.itapi.runtime.jvm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/** Allocates huge pages that no other process maps. It is this module's only use of native code. */
@SuppressWarnings("restricted")
public final class PrivateHugePages implements HugePages.Source, HugePages.Calls {
    private static final int MAP_POPULATE = 0x8000;
    private static final int MAP_HUGETLB = 0x40000;

    private static @Nullable PrivateHugePages linked;

    /** Both ABIs pass up to six integers or pointers in registers, so one shape of call fits all. */
    private final MethodHandle invoke = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private PrivateHugePages() {}

    /** Returns the allocator, or throws {@link Status#UNSUPPORTED}. */
    public static synchronized HugePages.Source get() {
        String system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        if (!system.equals("Linux on amd64") && !system.equals("Linux on aarch64")) {
            throw new ItException(
                    Status.UNSUPPORTED,
                    "Allocating on huge pages needs Linux on amd64 or aarch64, and this is %s. Leave out MemoryOptions.withHugePages."
                            .formatted(system));
        }
        try {
            if (linked == null) {
                linked = new PrivateHugePages();
            }
            return linked;
        } catch (IllegalCallerException e) {
            throw new ItException(
                    Status.UNSUPPORTED,
                    "Allocating on huge pages calls libc. Start Java with --enable-native-access=ALL-UNNAMED, or =org.itapi on the module path.",
                    e);
        }
    }

    @Override
    public MemorySegment allocateHuge(long size, Arena arena) {
        long pooled = mapPooled(HugePages.pooledLength(size));
        long length = pooled >= 0 ? HugePages.pooledLength(size) : HugePages.transparentLength(size);
        long address = pooled >= 0 ? pooled : HugePages.mapTransparent(this, -1, length);
        return MemorySegment.ofAddress(address).reinterpret(size, arena, _ -> munmap(address, length));
    }

    private long mapPooled(long length) {
        // Shared, so that a fork never makes the kernel look for a second page to copy into.
        int flags = HugePages.MAP_SHARED | HugePages.MAP_ANONYMOUS | MAP_HUGETLB | MAP_POPULATE;
        long address = mmap(0, length, HugePages.PROT_READ_WRITE, flags, -1);
        // At a cgroup's limit on huge pages, populating stops without an error, and a later access gets SIGBUS.
        if (address >= 0 && !isResident(address + length - HugePages.pooledLength(1))) {
            munmap(address, length);
            return -1;
        }
        return address;
    }

    private boolean isResident(long page) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(1);
            return (int) call("mincore", page, 1, answer.address(), 0, 0) == 0 && (answer.get(JAVA_BYTE, 0) & 1) != 0;
        }
    }

    @Override
    public long mmap(long address, long length, int protection, int flags, int file) {
        return call("mmap", address, length, protection, flags, file);
    }

    @Override
    public long munmap(long address, long length) {
        return (int) call("munmap", address, length, 0, 0, 0);
    }

    @Override
    public long madvise(long address, long length, int advice) {
        return (int) call("madvise", address, length, advice, 0, 0);
    }

    private long call(String name, long a, long b, long c, long d, long e) {
        MemorySegment function = Linker.nativeLinker().defaultLookup().findOrThrow(name);
        try {
            return (long) invoke.invokeExact(function, a, b, c, d, e, 0L);
        } catch (RuntimeException | Error thrown) {
            throw thrown;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
