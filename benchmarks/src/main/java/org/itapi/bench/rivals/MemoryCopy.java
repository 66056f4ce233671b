package org.itapi.bench.rivals;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.Json;
import org.itapi.tools.support.Jvm;

/** Copies one native MiB onto another, again and again. Arguments: {@code SECONDS CPU}. */
public final class MemoryCopy {
    private static final int MIB = 1 << 20;

    private final MemorySegment source = Arena.global().allocate(MIB, 4096).fill((byte) 1);
    private final MemorySegment sink = Arena.global().allocate(MIB, 4096);

    private MemoryCopy() {}

    public static void main(String[] arguments) {
        Affinity.pin(Integer.parseInt(arguments[1]));
        var copy = new MemoryCopy();
        Jvm.warmUp(Duration.ofMillis(500), () -> {
            copy.mibPerSecond(Jvm.WARM_UP_PASS.toNanos());
            return Jvm.compileMillis();
        });
        long nanos = (long) (Double.parseDouble(arguments[0]) * 1e9);
        System.out.println(Json.of(Map.of("mib_per_s", copy.mibPerSecond(nanos))));
    }

    private double mibPerSecond(long nanos) {
        long start = System.nanoTime();
        long copies = 0;
        for (; System.nanoTime() - start < nanos; copies++) {
            sink.copyFrom(source);
        }
        return copies * 1e9 / (System.nanoTime() - start);
    }
}
