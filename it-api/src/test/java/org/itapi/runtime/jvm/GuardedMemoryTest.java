package org.itapi.runtime.jvm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.itapi.testing.Child;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks the JVM's behaviour that {@link GuardedMemory} rests on, in code that C2 has compiled as one piece. */
class GuardedMemoryTest {
    @Test
    void compiledCodeHearsOfAMissingPageWithinItsTry(@TempDir Path folder) throws Exception {
        var flags = List.of("-Xbatch", "-XX:-TieredCompilation");
        Child.run(List.of(), flags, Run.class, folder.resolve("mapped"));
    }

    static final class Run {
        private static final int BYTES = 4096;
        private static final MemorySegment SINK = Arena.global().allocate(BYTES, 8);
        private static final MemorySegment BEFORE =
                Arena.global().allocate(BYTES).fill((byte) 1);

        public static void main(String[] arguments) throws IOException {
            try (var file = new RandomAccessFile(arguments[0], "rw")) {
                MemorySegment mapped = file.getChannel().map(MapMode.READ_WRITE, 0, BYTES, Arena.global());
                check(file, () -> load(mapped));
                for (int size : List.of(8, 48, 1000)) {
                    check(file, () -> copy(mapped, SINK, size));
                    check(file, () -> copy(SINK, mapped, size));
                }
            }
        }

        private static void check(RandomAccessFile file, BooleanSupplier access) throws IOException {
            file.setLength(BYTES);
            for (int i = 0; i < 20_000; i++) {
                assertTrue(access.getAsBoolean());
            }
            SINK.copyFrom(BEFORE);
            file.setLength(0);
            assertFalse(access.getAsBoolean());
            assertEquals(-1, SINK.mismatch(BEFORE), "an invented byte at");
        }

        private static boolean load(MemorySegment mapped) {
            try {
                long value = mapped.get(JAVA_LONG, 0);
                GuardedMemory.throwIfFaulted();
                SINK.set(JAVA_LONG, 0, value);
                return true;
            } catch (InternalError e) {
                return false;
            }
        }

        private static boolean copy(MemorySegment from, MemorySegment to, int size) {
            try {
                GuardedMemory.copy(from, 0, to, 0, size);
                return true;
            } catch (InternalError e) {
                return false;
            }
        }
    }
}
