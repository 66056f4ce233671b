package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;

/**
 * The libc calls that this provider makes, on 64-bit x86 or Arm Linux. Each returns its result, or minus its errno, and
 * is repeated after a signal.
 */
@SuppressWarnings("restricted")
final class Libc {
    static final int EPERM = 1;
    static final int EAGAIN = 11;
    static final int ENOMEM = 12;
    static final int EACCES = 13;
    static final int ENFILE = 23;
    static final int EMFILE = 24;
    static final int EFBIG = 27;
    static final int ENOSPC = 28;
    static final int EPIPE = 32;
    static final int EADDRINUSE = 98;
    static final int ECONNRESET = 104;
    static final int ENOBUFS = 105;
    static final int ETOOMANYREFS = 109;
    static final int ECONNREFUSED = 111;
    private static final int EINTR = 4;

    /** SOCK_CLOEXEC, EFD_CLOEXEC and EPOLL_CLOEXEC. */
    static final int CLOEXEC = 0x80000;
    /** SOCK_NONBLOCK and EFD_NONBLOCK. */
    static final int NONBLOCK = 0x800;

    /** One function. Both ABIs pass up to six integers or pointers in registers, so one shape of call fits all. */
    enum Call {
        ACCEPT4,
        BIND,
        CLOSE,
        CONNECT,
        EPOLL_CREATE1,
        EPOLL_CTL,
        EPOLL_WAIT,
        EVENTFD,
        FALLOCATE,
        FCNTL,
        FTRUNCATE,
        GETEUID,
        GETPAGESIZE,
        GETSOCKOPT,
        IOCTL,
        LISTEN,
        LSEEK,
        MADVISE,
        MEMFD_CREATE(319, 279),
        MMAP,
        MUNMAP,
        PIDFD_SEND_SIGNAL(424, 424),
        READ,
        RECVMSG,
        SEND,
        SENDMSG,
        SOCKET,
        WRITE;

        @SuppressWarnings("ImmutableEnumChecker") // A function's address.
        private final MemorySegment function;

        /** The number to give to syscall(2), or -1 for a function of its own. */
        private final int number;

        Call() {
            number = -1;
            function = find(name().toLowerCase(Locale.ROOT));
        }

        /** For a system call that the oldest glibc that runs Java has no function for. It takes five arguments at most. */
        Call(int onAmd64, int onAarch64) {
            number = "amd64".equals(System.getProperty("os.arch")) ? onAmd64 : onAarch64;
            function = find("syscall");
        }

        private static MemorySegment find(String name) {
            return Linker.nativeLinker().defaultLookup().find(name).orElse(MemorySegment.NULL);
        }

        long run(long a, long b, long c, long d, long e, long f) {
            MemorySegment state = STATE.get();
            try {
                while (true) {
                    long result = number < 0
                            ? (long) INVOKE.invokeExact(function, state, a, b, c, d, e, f)
                            : (long) INVOKE.invokeExact(function, state, (long) number, a, b, c, d, e);
                    // The rest return an int, or a count that fits one.
                    result = this == MMAP || this == LSEEK ? result : (int) result;
                    if (result != -1) {
                        return result;
                    }
                    int errno = state.get(JAVA_INT, ERRNO);
                    // Linux frees the descriptor even when close is interrupted.
                    if (errno != EINTR || this == CLOSE) {
                        return -errno;
                    }
                }
            } catch (RuntimeException | Error thrown) {
                throw thrown;
            } catch (Throwable impossible) {
                throw new AssertionError(impossible);
            }
        }

        int run(long a, long b, long c, long d) {
            return (int) run(a, b, c, d, 0, 0);
        }

        int run(long a, long b, long c) {
            return run(a, b, c, 0);
        }

        int run(long a) {
            return run(a, 0, 0, 0);
        }

        /** Makes one try, and returns -1 for any failure. Saving errno would allocate until C2 has compiled the caller. */
        int runWithoutErrno(long a, long b, long c, long d) {
            try {
                return (int) INVOKE_WITHOUT_ERRNO.invokeExact(function, a, b, c, d);
            } catch (RuntimeException | Error thrown) {
                throw thrown;
            } catch (Throwable impossible) {
                throw new AssertionError(impossible);
            }
        }

        /** Returns a result, or throws its errno. */
        long check(long result, String purpose) {
            if (result < 0) {
                throw new ItException(failure((int) -result, purpose));
            }
            return result;
        }

        Failure failure(int errno, String purpose) {
            String start =
                    "Cannot %s: %s failed with errno %d".formatted(purpose, name().toLowerCase(Locale.ROOT), errno);
            Failure failure = switch (errno) {
                case EMFILE, ENFILE, ETOOMANYREFS ->
                    Failure.of(
                            Status.NO_RESOURCES,
                            start
                                    + ", out of descriptors. Each endpoint and allocation holds one: close some, or raise 'ulimit -n'.");
                case ENOMEM, ENOSPC, ENOBUFS ->
                    Failure.of(
                            Status.NO_RESOURCES,
                            start
                                    + ", out of memory or mappings. Use less, or raise the memory limit or vm.max_map_count.");
                case EFBIG ->
                    Failure.of(
                            Status.NO_RESOURCES,
                            start + ", above the limit on file size. Use less, or raise 'ulimit -f'.");
                case EPERM, EACCES ->
                    Failure.of(
                            Status.PERMISSION_DENIED, start + ", not permitted. Check the sandbox or security policy.");
                default ->
                    Failure.of(
                            Status.PROVIDER_ERROR,
                            start + ". Look it up in errno(3); the shm adapter needs Linux 5.1 or later.");
            };
            return failure.withVendorCode(errno);
        }
    }

    private static final long ERRNO =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final ThreadLocal<MemorySegment> STATE =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));
    // Declared variadic for fcntl's sake; on these ABIs that changes nothing for the others.
    private static final MethodHandle INVOKE = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"),
                    Linker.Option.firstVariadicArg(2));
    private static final MethodHandle INVOKE_WITHOUT_ERRNO = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private static final MethodHandle MEMMOVE = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("memmove"),
                    FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private Libc() {}

    static Optional<String> missingFunction() {
        return Arrays.stream(Call.values())
                .filter(call -> call.function.address() == 0)
                .map(call -> call.name().toLowerCase(Locale.ROOT))
                .findFirst();
    }

    /** Copies memory whose pages cannot vanish: a fault in libc would kill the JVM. */
    static void move(long to, long from, long length) {
        try {
            MEMMOVE.invokeExact(to, from, length);
        } catch (RuntimeException | Error thrown) {
            throw thrown;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    static void close(int descriptor) {
        if (descriptor >= 0) {
            Call.CLOSE.run(descriptor);
        }
    }
}
