package org.itapi.tools.perf;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.itapi.tools.support.Jvm;

/** The server's totals at a mark. It keeps them in its memory, where the client reads them outside the timed part. */
record Report(long received, long allocatedBytes, long compileMillis) {
    static final int BYTES = 24;

    private static final ValueLayout.OfLong FIELD = ValueLayout.JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN);

    static void write(MemorySegment memory, long received) {
        memory.set(FIELD, Buffers.REPORT, received);
        memory.set(FIELD, Buffers.REPORT + 8, Jvm.allocatedBytes());
        memory.set(FIELD, Buffers.REPORT + 16, Jvm.compileMillis());
    }

    static Report read(MemorySegment memory) {
        return new Report(
                memory.get(FIELD, Buffers.REPORT),
                memory.get(FIELD, Buffers.REPORT + 8),
                memory.get(FIELD, Buffers.REPORT + 16));
    }
}
