package org.itapi.tools.support;

import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Objects;

/** Pins this process to one CPU, on Linux. */
public final class Affinity {
    /** The CPUs that glibc's {@code cpu_set_t} holds. */
    public static final int CPUS = 1024;

    private Affinity() {}

    /** Moves every thread to a CPU. Threads and processes that start later inherit it. */
    @SuppressWarnings("restricted")
    public static void pin(int cpu) {
        Linker linker = Linker.nativeLinker();
        MethodHandle setAffinity = linker.downcallHandle(
                linker.defaultLookup()
                        .find("sched_setaffinity")
                        .orElseThrow(() -> new CommandFailure("Pinning works on Linux only. Leave --cpus out.")),
                FunctionDescriptor.of(
                        ValueLayout.JAVA_INT, ValueLayout.JAVA_INT, ValueLayout.JAVA_LONG, ValueLayout.ADDRESS));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(ValueLayout.JAVA_LONG, CPUS / Long.SIZE);
            mask.setAtIndex(ValueLayout.JAVA_LONG, cpu / Long.SIZE, 1L << (cpu % Long.SIZE));
            if (!set(setAffinity, 0, mask)) {
                throw new CommandFailure(
                        "Cannot run on CPU %d. Choose among those that 'taskset -cp $$' lists.".formatted(cpu));
            }
            // Twice, for a thread that an unpinned one starts meanwhile. Only a thread that has ended can fail here.
            for (int sweep = 0; sweep < 2; sweep++) {
                for (String thread : Objects.requireNonNullElse(new File("/proc/self/task").list(), new String[0])) {
                    set(setAffinity, Integer.parseInt(thread), mask);
                }
            }
        }
    }

    private static boolean set(MethodHandle setAffinity, int thread, MemorySegment mask) {
        try {
            return (int) setAffinity.invokeExact(thread, mask.byteSize(), mask) == 0;
        } catch (Throwable e) {
            throw new CommandFailure("Cannot call sched_setaffinity: " + e, e);
        }
    }
}
