package org.itapi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.itapi.ItException;
import org.itapi.Status;

/**
 * The system's libibverbs, librdmacm and libc.
 *
 * <p>Every function takes only integers and pointers, which 64-bit Linux ABIs pass in the same registers whatever
 * their width. So one downcall handle serves them all, and opening an adapter does not wait for sixty to be generated.
 */
@SuppressWarnings("restricted")
final class SystemLibrary implements Library {
    static final String VERBS = "libibverbs.so.1";
    static final String CM = "librdmacm.so.1";

    private final Map<Call, MemorySegment> symbols = new EnumMap<>(Call.class);

    /** Loaded on first use, so that a host without the libraries pays nothing. */
    private static final class Handles {
        static final StructLayout STATE = Linker.Option.captureStateLayout();
        static final long ERRNO = STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
        static final MethodHandle PLAIN = Linker.nativeLinker()
                .downcallHandle(
                        FunctionDescriptor.of(
                                JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                        Linker.Option.captureCallState("errno"));
        static final MethodHandle VARIADIC = Linker.nativeLinker()
                .downcallHandle(
                        FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                        Linker.Option.captureCallState("errno"),
                        Linker.Option.firstVariadicArg(2));
    }

    /** Binds libc and the named libraries, or throws the reason why this host cannot. */
    SystemLibrary(String... libraries) {
        if (!"Linux".equals(System.getProperty("os.name")) || ValueLayout.ADDRESS.byteSize() != Long.BYTES) {
            throw unavailable("The verbs provider needs 64-bit Linux. Use the iwarp adapter here.");
        }
        SymbolLookup lookup = Linker.nativeLinker().defaultLookup();
        for (String library : libraries) {
            lookup = lookup.or(load(library));
        }
        for (Call call : Call.values()) {
            Optional<MemorySegment> symbol = lookup.find(call.symbol());
            if (symbol.isPresent()) {
                symbols.put(call, symbol.get());
            } else if (libraries.length > 0 && !call.isOptional()) {
                throw unavailable("The installed rdma-core has no " + call.symbol() + ". Install version 23 or later.");
            }
        }
    }

    private static SymbolLookup load(String library) {
        try {
            return SymbolLookup.libraryLookup(library, Arena.global());
        } catch (IllegalArgumentException e) {
            throw unavailable("The library " + library + " is missing. Install rdma-core: 'apt install libibverbs1"
                    + " librdmacm1 ibverbs-providers' or 'dnf install libibverbs librdmacm'.");
        } catch (IllegalCallerException e) {
            throw unavailable("This JVM denies native access. Start it with --enable-native-access=org.itapi.verbs,"
                    + " or with ALL-UNNAMED for the class path.");
        }
    }

    private static ItException unavailable(String message) {
        return new ItException(Status.ADAPTER_UNAVAILABLE, message);
    }

    @Override
    public boolean has(Call call) {
        return symbols.containsKey(call);
    }

    @Override
    public Result invoke(Call call, long... arguments) {
        long[] a = Arrays.copyOf(arguments, 6);
        MemorySegment function = switch (call) {
            case IBV_ALLOC_MW -> Table.entry(Mem.getLong(a[0] + Ibv.Pd.CONTEXT), Ibv.Context.ALLOC_MW);
            case IBV_DEALLOC_MW -> Table.entry(Mem.getLong(a[0] + Ibv.Mw.CONTEXT), Ibv.Context.DEALLOC_MW);
            default -> Objects.requireNonNull(symbols.get(call), call.name());
        };
        if (function.address() == 0) {
            return new Result(0, C.EOPNOTSUPP);
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Handles.STATE);
            long value = call == Call.FCNTL
                    ? (long) Handles.VARIADIC.invokeExact(function, state, a[0], a[1], a[2])
                    : (long) Handles.PLAIN.invokeExact(function, state, a[0], a[1], a[2], a[3], a[4], a[5]);
            return new Result(value, state.get(JAVA_INT, Handles.ERRNO));
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("A downcall has no checked exceptions", e);
        }
    }

    @Override
    public String processStatus(String field) {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1)) {
                if (line.startsWith(field + ":")) {
                    return line.substring(field.length() + 1).strip();
                }
            }
            return "";
        } catch (IOException e) {
            return "";
        }
    }
}
