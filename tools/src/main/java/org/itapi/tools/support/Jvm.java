package org.itapi.tools.support;

import com.sun.management.ThreadMXBean;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What a measurement needs to know about the JVM that it runs in. */
public final class Jvm {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final @Nullable CompilationMXBean COMPILER = ManagementFactory.getCompilationMXBean();

    private static final int LEAST_PASSES = 6;
    private static final int QUIET_PASSES = 3;
    private static final long QUIET_MILLIS = 2;

    /** How long one pass of a warm-up should take. */
    public static final Duration WARM_UP_PASS = Duration.ofMillis(100);

    /**
     * What a warm-up must move over TLS. The JDK's fast AES-GCM starts only after thousands of records, and until then the
     * compilers may rest.
     */
    public static final long TLS_WARM_UP_BYTES = 1 << 30;

    private Jvm() {}

    /** Returns the heap bytes that all threads have allocated so far, the SDK's own included. */
    public static long allocatedBytes() {
        return THREADS.getTotalThreadAllocatedBytes();
    }

    /** Returns how long the JIT compilers have worked so far. */
    public static long compileMillis() {
        return COMPILER == null ? 0 : COMPILER.getTotalCompilationTime();
    }

    /**
     * Repeats a pass until the compilers have been idle for three passes in a row, and tells whether they were before
     * the limit. The pass returns the compile time so far of every JVM that takes part.
     */
    public static boolean warmUp(Duration limit, LongSupplier pass) {
        return warmUp(limit, pass, () -> true);
    }

    /** As {@link #warmUp(Duration, LongSupplier)}, but goes on until a further condition holds too. */
    public static boolean warmUp(Duration limit, LongSupplier pass, BooleanSupplier enough) {
        long start = System.nanoTime();
        long compiled = 0;
        int quiet = 0;
        for (int passes = 1; System.nanoTime() - start < limit.toNanos(); passes++) {
            long total = pass.getAsLong();
            quiet = total - compiled <= QUIET_MILLIS ? quiet + 1 : 0;
            compiled = total;
            if (quiet >= QUIET_PASSES && passes >= LEAST_PASSES && enough.getAsBoolean()) {
                return true;
            }
        }
        return false;
    }
}
