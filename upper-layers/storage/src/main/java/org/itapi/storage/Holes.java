package org.itapi.storage;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.nio.channels.FileChannel;

/** Frees a file's storage with {@code madvise(2)}. {@code fallocate(2)} would need a descriptor, which a channel hides. */
final class Holes {
    private static final boolean POSSIBLE = "Linux".equals(System.getProperty("os.name"))
            && Holes.class.getModule().isNativeAccessEnabled();
    private static final int MADV_REMOVE = 9;
    private static final int EOPNOTSUPP = 95;
    private static final long LARGEST_MAPPING = 1L << 30;

    /** Linked at first use. */
    @SuppressWarnings("restricted")
    private static final class Libc {
        static final Linker LINKER = Linker.nativeLinker();
        static final StructLayout STATE = Linker.Option.captureStateLayout();
        static final long ERRNO = STATE.byteOffset(PathElement.groupElement("errno"));
        static final MethodHandle PAGE_SIZE = LINKER.downcallHandle(
                LINKER.defaultLookup().findOrThrow("getpagesize"), FunctionDescriptor.of(JAVA_INT));
        static final MethodHandle MADVISE = LINKER.downcallHandle(
                LINKER.defaultLookup().findOrThrow("madvise"),
                FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT),
                Linker.Option.captureCallState("errno"));
    }

    private Holes() {}

    /** Frees the whole pages in a range, if the system and the file system can. */
    static void punch(FileChannel file, long offset, long length) throws IOException {
        if (!POSSIBLE) {
            return;
        }
        try {
            long page = (int) Libc.PAGE_SIZE.invokeExact();
            long end = (offset + length) & -page;
            for (long start = (offset + page - 1) & -page; start < end; start += LARGEST_MAPPING) {
                try (var arena = Arena.ofConfined()) {
                    MemorySegment pages = file.map(
                            FileChannel.MapMode.READ_WRITE, start, Math.min(end - start, LARGEST_MAPPING), arena);
                    MemorySegment state = arena.allocate(Libc.STATE);
                    int result = (int) Libc.MADVISE.invokeExact(state, pages, pages.byteSize(), MADV_REMOVE);
                    int errno = state.get(JAVA_INT, Libc.ERRNO);
                    if (result != 0 && errno != EOPNOTSUPP) {
                        throw new IOException("madvise(MADV_REMOVE) failed with errno " + errno);
                    }
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
