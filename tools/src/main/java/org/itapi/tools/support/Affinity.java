package org.itapi.tools.support;

import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;

/** Pins this process to one CPU, on Linux. */
public final class Affinity {
    /** The CPUs that glibc's {@code cpu_set_t} holds. */
    public static final int CPUS = 1024;

    private Affinity() {}

    /** Tells whether this process may run on a CPU. It tries, since that may be one outside its present mask. */
    public static boolean allows(int cpu) {
        MethodHandle setAffinity = link();
        try (var scratch = Executors.newSingleThreadExecutor()) {
            return CompletableFuture.supplyAsync(() -> set(setAffinity, 0, maskOf(cpu)), scratch)
                    .join();
        }
    }

    /** Moves every thread to a CPU. Threads and processes that start later inherit it. */
    public static void pin(int cpu) {
        MethodHandle setAffinity = link();
        MemorySegment mask = maskOf(cpu);
        if (!set(setAffinity, 0, mask)) {
            throw new CommandFailure(refusal(cpu));
        }
        // Twice, for a thread that an unpinned one starts meanwhile. Only a thread that has ended can fail here.
        for (int sweep = 0; sweep < 2; sweep++) {
            for (String thread : Objects.requireNonNullElse(new File("/proc/self/task").list(), new String[0])) {
                set(setAffinity, Integer.parseInt(thread), mask);
            }
        }
    }

    public static String refusal(int cpu) {
        return "Cannot run on CPU %d. Choose among those that 'taskset -cp $$' lists.".formatted(cpu);
    }

    @SuppressWarnings("restricted")
    private static MethodHandle link() {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup()
                        .find("sched_setaffinity")
                        .orElseThrow(() -> new CommandFailure("Pinning works on Linux only. Leave --cpus out.")),
                FunctionDescriptor.of(
                        ValueLayout.JAVA_INT, ValueLayout.JAVA_INT, ValueLayout.JAVA_LONG, ValueLayout.ADDRESS));
    }

    private static MemorySegment maskOf(int cpu) {
        MemorySegment mask = Arena.ofAuto().allocate(ValueLayout.JAVA_LONG, CPUS / Long.SIZE);
        mask.setAtIndex(ValueLayout.JAVA_LONG, cpu / Long.SIZE, 1L << (cpu % Long.SIZE));
        return mask;
    }

    private static boolean set(MethodHandle setAffinity, int thread, MemorySegment mask) {
        try {
            return (int) setAffinity.invokeExact(thread, mask.byteSize(), mask) == 0;
        } catch (Throwable e) {
            throw new CommandFailure("Cannot call sched_setaffinity: " + e, e);
        }
    }
}
