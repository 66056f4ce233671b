package org.itapi.bench.own;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.Json;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * What the runtime and the verbs provider cost, by JMH, over a function table that does nothing. Arguments: {@code
 * BENCHMARK CPU}. It prints one line for each iteration.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
// The compiler shares the pinned CPU, and needs about 2 s for a batch.
@Warmup(iterations = 5, time = 1000, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@SuppressWarnings("restricted")
public class VerbsLayer {
    private static final int BATCH = 64;

    private static final MethodHandle DO_NOTHING = Linker.nativeLinker()
            .downcallHandle(
                    SymbolLookup.libraryLookup("libibverbs.so.1", Arena.global())
                            .findOrThrow("do_nothing"),
                    FunctionDescriptor.of(
                            ValueLayout.JAVA_INT, ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG));

    private final NothingDevice device = new NothingDevice();

    public static void main(String[] arguments) throws RunnerException {
        Affinity.pin(Integer.parseInt(arguments[1]));
        RunResult run = new Runner(new OptionsBuilder()
                        .include(VerbsLayer.class.getName() + "." + arguments[0] + "$")
                        .verbosity(VerboseMode.SILENT)
                        .shouldFailOnError(true)
                        .build())
                .runSingle();
        run.getAggregatedResult()
                .getIterationResults()
                .forEach(iteration -> System.out.println(
                        Json.of(Map.of("ns", iteration.getPrimaryResult().getScore()))));
    }

    @Benchmark
    public int bareDowncall() throws Throwable {
        return (int) DO_NOTHING.invokeExact(0L, 0L, 0L);
    }

    @Benchmark
    public int emptyPoll() {
        return device.poll();
    }

    @Benchmark
    public void postAndPoll() {
        device.send(1);
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void postInBatch() {
        device.send(BATCH);
    }

    @TearDown
    public void close() {
        device.close();
    }
}
