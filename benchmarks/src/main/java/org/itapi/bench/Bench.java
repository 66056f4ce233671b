package org.itapi.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Usage;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code ./dev bench}. */
@Command(
        name = "./dev bench",
        description = "Measures the SDK beside UCX and others, and prints the table; docs/benchmarks.md has the method."
                + " It fails if a measurement of the SDK does, but not for a missed target.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init")
public final class Bench implements Callable<Integer> {
    private static final Path DOCS = Path.of("docs");
    private static final int LEAST_REPEATS = 5;

    /** The rounds in which all of a row's references take part. */
    private static final int OPEN_ROUNDS = 2;

    @Spec
    CommandSpec command;

    @Parameters(
            paramLabel = "ROW",
            description =
                    "Only these rows: by name, by a regular expression such as 'shm-.*', or the group data-path or server.")
    List<Pattern> filters = new ArrayList<>();

    @Option(names = "--list", description = "List the rows, and run nothing.")
    boolean list;

    @Option(names = "--repeats", paramLabel = "N", description = "Runs of each program. The default is 5.")
    int repeats = LEAST_REPEATS;

    @Option(names = "--seconds", paramLabel = "S", description = "The timed part of a run. The default is 0.25.")
    double seconds = 0.25;

    @Option(names = "--cpus", paramLabel = "A,B", split = ",", description = "The client's and the server's CPU: 0,1.")
    int[] cpus = {0, 1};

    @Option(names = "--brief", description = "Leave out the programs that are measured only for context.")
    boolean brief;

    @Option(names = "--out", paramLabel = "DIR", description = "Where results.md and images/ go.")
    Path folder = Path.of("benchmarks/target/results");

    @Option(names = "--docs", description = "Put the results into docs/performance.md. Its other rows stay.")
    boolean docs;

    @Option(
            names = "--resume",
            description = "Keep the samples of the last run in that folder, and take only the rest.")
    boolean resume;

    @Option(
            names = "--released",
            paramLabel = "COMMIT|JAR",
            description =
                    "Run this tools jar, on the checkout's other jars, in the shm rows that have an exclusive twin.")
    @Nullable
    String released;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show the usage.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .setExecutionExceptionHandler((failure, line, _) -> {
                    line.getErr().println("bench: " + CommandFailure.describe(failure));
                    return CommandLine.ExitCode.SOFTWARE;
                })
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException {
        Usage.between(command, "--repeats", repeats, 1, 1000);
        Usage.require(command, seconds > 0 && seconds <= 60, "--seconds must be above 0 and at most 60.");
        Usage.require(command, cpus.length == 2, "--cpus takes two CPU numbers, such as 0,1.");
        Usage.require(command, !docs || repeats >= LEAST_REPEATS, "--docs needs at least 5 repeats.");
        var journal = new Journal(folder.resolve("samples.txt"), resume);
        var settings = new Settings(cpus[0], cpus[1], seconds, repeats, folder, journal);
        try (var own = new OwnProbes(settings, released == null ? null : ReleasedTools.of(released, folder))) {
            var all = new Rows(own, new OtherProbes(settings));
            List<Row> rows = all.table().stream()
                    .filter(row -> isChosen(row.id()))
                    .map(row -> brief ? row.beside() : row)
                    .toList();
            List<Plot> plots =
                    all.plots().stream().filter(plot -> isChosen(plot.id())).toList();
            Usage.require(command, rows.size() + plots.size() > 0, "No row matches " + filters + ". See --list.");
            if (list) {
                rows.forEach(row -> System.out.printf("%-32s %s%n", row.id(), row.title()));
                plots.forEach(plot -> System.out.printf("%-32s %s%n", plot.id(), plot.caption()));
                return 0;
            }
            publish(
                    Report.of(conditions(settings), measure(rows, plots), plots),
                    plots,
                    all.table().stream().map(Row::id).toList());
            return rows.stream().anyMatch(row -> row.ours().failed) ? 1 : 0;
        }
    }

    private boolean isChosen(String id) {
        return filters.isEmpty()
                || filters.stream()
                        .anyMatch(filter -> id.matches(Rows.GROUPS.getOrDefault(filter.pattern(), filter.pattern())));
    }

    /** Each round runs every program once, ours next to its references, so that a drift in the machine hits all alike. */
    private List<Row> measure(List<Row> chosen, List<Plot> plots) {
        List<Row> rows = chosen;
        long start = System.nanoTime();
        for (int round = 1; round <= repeats; round++) {
            if (round == OPEN_ROUNDS + 1) {
                rows = rows.stream().map(Row::shortlisted).toList();
            }
            for (Row row : rows) {
                progress(start, "round %d of %d: %s".formatted(round, repeats, row.id()));
                for (Probe probe : row.probes().toList()) {
                    probe.sampleUpTo(round);
                }
            }
        }
        // Last, because other sizes change what the JIT has made of the JVMs that the rows share.
        for (Plot plot : plots) {
            progress(start, plot.id());
            plot.probes().forEach(probe -> probe.sampleUpTo(1));
        }
        progress(start, "done");
        return rows;
    }

    private static void progress(long start, String step) {
        System.err.printf(
                "[%3d s] %s%n", Duration.ofNanos(System.nanoTime() - start).toSeconds(), step);
    }

    private static String conditions(Settings settings) throws IOException {
        String model = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse(System.getProperty("os.arch"));
        return ("Measured by `./dev bench` on CPUs %s of %d (%s), Linux %s and Java %s; the system's UCX is %s.\n"
                        + "Each figure is the median of %d runs, with the lowest and the highest.")
                .formatted(
                        settings.cpus(),
                        Runtime.getRuntime().availableProcessors(),
                        model,
                        System.getProperty("os.version").replaceFirst("^(\\d+\\.\\d+).*", "$1"),
                        System.getProperty("java.version"),
                        OtherProbes.systemUcxVersion(),
                        settings.repeats());
    }

    private void publish(Results results, List<Plot> plots, List<String> ids) throws IOException {
        new PrintStream(System.out, true, StandardCharsets.UTF_8).print(results.markdown());
        for (Path place : docs ? List.of(folder, DOCS) : List.of(folder)) {
            Path images = Files.createDirectories(place.resolve("images"));
            for (Plot plot : plots) {
                Files.writeString(images.resolve(plot.name() + ".svg"), plot.svg());
            }
        }
        Files.writeString(folder.resolve("results.md"), results.markdown());
        if (docs) {
            Path page = DOCS.resolve("performance.md");
            Files.writeString(page, Report.splice(Files.readString(page), results, ids));
        }
        System.err.println("The results are in " + folder + (docs ? " and in docs/performance.md" : ""));
    }
}
