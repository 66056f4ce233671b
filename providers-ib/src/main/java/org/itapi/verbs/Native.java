package org.itapi.verbs;

import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.jvm.GuardedLogger;

/** Makes C calls, repeats those that a signal interrupted, and turns a failure into its cause and remedy. */
final class Native {
    static final System.Logger LOG = new GuardedLogger("org.itapi.verbs");

    private static final int CAP_IPC_LOCK = 14;

    private final Library library;

    Native(Library library) {
        this.library = library;
    }

    boolean has(Call call) {
        return library.has(call);
    }

    /** Returns the call's value, or throws a failure that says it could not {@code purpose}. */
    long call(String purpose, Call call, long... arguments) {
        Library.Result result = attempt(call, arguments);
        if (result.errno() != 0) {
            throw new ItException(failure(purpose, call.symbol(), result.errno()));
        }
        return result.value();
    }

    /** Returns the call's value, with an errno of 0 if it succeeded. */
    Library.Result attempt(Call call, long... arguments) {
        while (true) {
            Library.Result result = library.invoke(call, arguments);
            int errno = call.errorOf(result);
            if (errno != C.EINTR || call == Call.CLOSE) {
                return new Library.Result(
                        call.fails() == Call.Fails.NEGATIVE ? (int) result.value() : result.value(), errno);
            }
        }
    }

    /** Returns the call's errno, or 0. */
    int errno(Call call, long... arguments) {
        return attempt(call, arguments).errno();
    }

    /** Makes a call that tidies up, and whose failure therefore has nobody to go to but the log. */
    void tidy(Call call, long... arguments) {
        int errno = errno(call, arguments);
        if (errno != 0) {
            // A removed device answers EIO to everything, and its removal has been reported.
            LOG.log(
                    errno == C.EIO ? Level.DEBUG : Level.WARNING,
                    failure("free a resource", call.symbol(), errno).message());
        }
    }

    /** Makes an object with one call, to be freed with another. */
    Owned own(LongSupplier make, Call free, Owned... parents) {
        return Owned.create(make, address -> tidy(free, address), parents);
    }

    /** Allocates zeroed memory. */
    Owned allocate(long size) {
        return own(() -> call("allocate " + size + " bytes", Call.CALLOC, 1, size), Call.FREE);
    }

    /** Returns the library's own words for a code. */
    String text(Call call, int code) {
        long text = attempt(call, code).value();
        return text == 0 ? "unknown" : Mem.getString(text);
    }

    void setNonBlocking(int descriptor) {
        long flags = call("read a descriptor's flags", Call.FCNTL, descriptor, C.F_GETFL);
        call("make a descriptor non-blocking", Call.FCNTL, descriptor, C.F_SETFL, flags | C.O_NONBLOCK);
    }

    /** Returns how many bytes this process may pin, if that is limited. */
    OptionalLong lockLimit() {
        String capabilities = library.processStatus("CapEff");
        if (!capabilities.isEmpty() && (Long.parseUnsignedLong(capabilities, 16) >>> CAP_IPC_LOCK & 1) != 0) {
            return OptionalLong.empty();
        }
        try (Arena arena = Arena.ofConfined()) {
            long limit = Mem.allocate(arena, Rdma.Rlimit.SIZE);
            boolean limited = errno(Call.GETRLIMIT, C.RLIMIT_MEMLOCK, limit) == 0
                    && Mem.getLong(limit + Rdma.Rlimit.CURRENT) >= 0;
            return limited ? OptionalLong.of(Mem.getLong(limit + Rdma.Rlimit.CURRENT)) : OptionalLong.empty();
        }
    }

    Failure failure(String purpose, String function, int errno) {
        return failure(statusOf(errno), purpose, function, errno, remedy(errno));
    }

    Failure failure(Status status, String purpose, String function, int errno, String remedy) {
        return Failure.of(
                        status,
                        "Cannot %s: %s failed with errno %d (%s). %s"
                                .formatted(purpose, function, errno, text(Call.STRERROR, errno), remedy))
                .withVendorCode(errno);
    }

    private static Status statusOf(int errno) {
        return switch (errno) {
            case C.ENOMEM, C.ENOSPC, C.EMFILE, C.ENFILE, C.EAGAIN -> Status.NO_RESOURCES;
            case C.EPERM, C.EACCES -> Status.PERMISSION_DENIED;
            case C.EADDRINUSE -> Status.ADDRESS_IN_USE;
            case C.EADDRNOTAVAIL -> Status.ADDRESS_UNAVAILABLE;
            case C.ECONNREFUSED -> Status.NO_LISTENER;
            case C.ENETUNREACH, C.EHOSTUNREACH, C.ENETDOWN -> Status.UNREACHABLE;
            case C.ETIMEDOUT -> Status.TIMED_OUT;
            case C.ECONNRESET, C.EPIPE, C.ENOTCONN -> Status.PEER_LOST;
            case C.EOPNOTSUPP, C.ENOSYS -> Status.UNSUPPORTED;
            case C.EFAULT -> Status.UNSUITABLE_MEMORY;
            case C.EIO, C.ENODEV -> Status.DEVICE_FAILED;
            default -> Status.PROVIDER_ERROR;
        };
    }

    private String remedy(int errno) {
        return switch (statusOf(errno)) {
            case NO_RESOURCES ->
                errno == C.EMFILE || errno == C.ENFILE
                        ? "Close some files, or raise the limit on descriptors ('ulimit -n')."
                        : memoryRemedy();
            case PERMISSION_DENIED ->
                "Give this user read and write access to /dev/infiniband/*. A port below 1024 needs root.";
            case ADDRESS_IN_USE -> "Stop what listens there, or choose another port.";
            case ADDRESS_UNAVAILABLE -> "Use one of the addresses that 'itapi info' lists for this adapter.";
            case NO_LISTENER -> "Start the listener first, and check its address and port.";
            case UNREACHABLE, TIMED_OUT -> "Check the route, the link ('rdma link') and that the peer is up.";
            case PEER_LOST -> "The peer has gone: see its log, and connect again.";
            case UNSUPPORTED -> "The driver lacks this. Do without it, or use another adapter.";
            case UNSUITABLE_MEMORY ->
                "The kernel cannot pin that memory. Linux 6.1 refuses a READ_ONLY mapping of a file, and newer kernels a"
                        + " READ_WRITE one on ext4 or xfs. Map it PRIVATE, put it on tmpfs, or copy it to allocated memory.";
            case DEVICE_FAILED -> "Check that the device is still there ('rdma link'), and open the adapter again.";
            default -> "Compare the request with the adapter's limits, and see the kernel's log ('dmesg').";
        };
    }

    /** Blames the limit only if there is one: ENOMEM has other causes. */
    private String memoryRemedy() {
        OptionalLong limit = lockLimit();
        if (limit.isEmpty()) {
            return "The host or the device has run out. Close what is unused, or ask for less.";
        }
        String pinnedKib = library.processStatus("VmPin").replace("kB", "").strip();
        return "This process has pinned %s bytes and may pin only %d. Use less, or raise the limit ('ulimit -l'; LimitMEMLOCK under systemd)."
                .formatted(
                        pinnedKib.isEmpty() ? "an unknown number of" : Long.parseLong(pinnedKib) << 10,
                        limit.getAsLong());
    }
}
