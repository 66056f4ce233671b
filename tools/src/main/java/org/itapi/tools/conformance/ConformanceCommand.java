package org.itapi.tools.conformance;

import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.AdapterInfo;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Transport;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.Suite;
import org.itapi.conformance.Target;
import org.itapi.conformance.report.Report;
import org.itapi.tools.support.AdapterFlags;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Text;
import org.itapi.tools.support.Usage;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code itapi conformance}. */
@Command(
        name = "conformance",
        header = "Check a provider against the conformance kit, rule by rule.",
        description = "Runs the API suite, or the wire suite, with both ends on this host. Progress goes to standard"
                + " error and the results to standard output. The exit status is 1 if any rule fails. A rule that"
                + " needs a capability which the adapter lacks is skipped, and is not counted as passed.",
        sortOptions = false,
        sortSynopsis = false,
        modelTransformer = ConformanceCommand.WithoutCapture.class)
@SuppressWarnings("NullAway.Init")
public final class ConformanceCommand implements Callable<Integer> {
    private static final Logger SDK_LOG = Logger.getLogger("org.itapi");

    @Spec
    CommandSpec command;

    @Mixin
    AdapterFlags adapter;

    @Option(names = "--wire", description = "Run the wire suite, for iWARP adapters, instead of the API suite.")
    boolean wire;

    @Option(
            names = "--rule",
            paramLabel = "NAME",
            split = ",",
            description = "Run only this rule or group, such as ORDER-1, ORDER or DDP.4. May be repeated.")
    List<String> rules = new ArrayList<>();

    @Option(
            names = "--jar",
            paramLabel = "FILE",
            description = "The provider's jar or folder of classes. Repeat it for the libraries that it needs.")
    List<Path> jars = new ArrayList<>();

    @Option(names = "--json", description = "Print the results as one JSON object instead of text.")
    boolean json;

    @Option(names = "--html", paramLabel = "FILE", description = "Also write the results as one HTML page.")
    @Nullable
    Path html;

    @Option(names = "--junit", paramLabel = "FILE", description = "Also write the results as JUnit XML.")
    @Nullable
    Path junit;

    @Option(
            names = {"-q", "--quiet"},
            description = "Show no progress.")
    boolean quiet;

    @Option(
            names = {"-a", "--address"},
            paramLabel = "ADDR",
            description = "The adapter's own address. The default is loopback if it has that, else its first address.")
    @Nullable
    String address;

    @Option(
            names = "--memory",
            paramLabel = "KIND",
            description = "Where the rules get their memory: allocated (the default) or registered.")
    Target.Memory memory = Target.Memory.ALLOCATED;

    @Option(
            names = "--timeout-scale",
            paramLabel = "FACTOR",
            description = "Multiply the timeouts, for a slow machine. Above 1, long loops shrink by the same factor.")
    double timeoutScale = 1;

    @Option(names = "--jobs", paramLabel = "N", description = "Run this many cases at once. The default is 6.")
    @Nullable
    Integer jobs;

    @Override
    public Integer call() throws IOException {
        PrintWriter out = command.commandLine().getOut();
        for (Path file : Stream.of(html, junit).filter(Objects::nonNull).toList()) {
            Usage.writable(command, file);
        }
        Usage.require(
                command,
                jars.isEmpty() || given("--adapter"),
                "--jar needs --adapter, with the name of the jar's adapter.");
        Report report;
        // A provider that prints must not spoil the results.
        PrintStream standardOut = System.out;
        System.setOut(System.err);
        Level level = SDK_LOG.getLevel();
        try (var providers = new ProviderJars(command, jars)) {
            providers.requireAdapter(adapter.name());
            Target target = target();
            // Rules provoke warnings on purpose, and one opens the default adapter, which logs another's name.
            SDK_LOG.setLevel(System.getenv("ITAPI_TRACE") == null ? Level.SEVERE : level);
            report = run(target);
        } finally {
            SDK_LOG.setLevel(level);
            System.setOut(standardOut);
        }
        out.print(json ? report.json() + "\n" : report.text());
        out.flush();
        write(html, report::html);
        write(junit, report::junitXml);
        return report.count(RuleResult.Outcome.FAILED) == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private Report run(Target target) {
        Instant start = Instant.now();
        long startNs = System.nanoTime();
        Suite suite = wire ? Suite.WIRE : Suite.API;
        Kit kit = Kit.of(target).withSuite(suite);
        Set<String> ids = chosenIds(kit);
        PrintWriter err = command.commandLine().getErr();
        String count = "[%" + Integer.toString(ids.size()).length() + "d/" + ids.size() + "] %s%n";
        var done = new AtomicInteger();
        List<RuleResult> results = kit.withFilter(ids::contains).run(result -> {
            if (!quiet) {
                err.printf(count, done.incrementAndGet(), Report.line(result)).flush();
            }
        });
        return Report.of(target, suite, results, start, Duration.ofNanos(System.nanoTime() - startNs))
                .withSelection(rules);
    }

    /** Every name must match, so that a slip in one does not pass unseen behind the others. */
    private Set<String> chosenIds(Kit kit) {
        Usage.require(command, !rules.isEmpty() || !given("--rule"), "--rule needs the name of a rule or a group.");
        var chosen = new HashSet<String>();
        for (String name : rules) {
            Set<String> matches = kit.withRules(name).ruleIds();
            if (matches.isEmpty()) {
                String groups = kit.ruleIds().stream()
                        .map(id -> id.split("[-.]", 2)[0])
                        .distinct()
                        .sorted()
                        .collect(Collectors.joining(", "));
                throw new ParameterException(
                        command.commandLine(),
                        "No rule of this suite matches '%s'. Give a rule's ID, or one of the groups %s."
                                .formatted(name, groups));
            }
            chosen.addAll(matches);
        }
        return rules.isEmpty() ? kit.ruleIds() : chosen;
    }

    private Target target() {
        Target target = settings(Target.of(adapter.name()));
        try (InterfaceAdapter opened = open(target)) {
            AdapterInfo info = opened.info();
            Usage.require(
                    command,
                    !wire || info.transport() == Transport.IWARP,
                    "--wire tests iWARP, but the transport of %s is %s. Leave --wire out."
                            .formatted(target.adapter(), Text.name(info.transport())));
            Usage.require(
                    command,
                    !wire || target.options().tls().isEmpty(),
                    "The peer of --wire speaks clear text. Leave the TLS options out.");
            InetAddress own = address == null ? Addresses.local(info) : Addresses.resolve(address);
            // One error now is better than the same one from every rule, and it keeps the traffic on this host.
            Usage.check(command, () -> opened.listen(new InetSocketAddress(own, 0), opened.createRequestDispatcher(1)))
                    .close();
            return target.withAddress(own);
        }
    }

    private InterfaceAdapter open(Target target) {
        try {
            return Usage.check(command, () -> InterfaceAdapter.open(target.adapter(), target.options()));
        } catch (LinkageError e) {
            throw new CommandFailure(
                    "Cannot open %s: %s. Build its provider against this release, and give its libraries with --jar."
                            .formatted(target.adapter(), e),
                    e);
        }
    }

    private Target settings(Target plain) {
        try {
            Target target =
                    plain.withOptions(adapter.options()).withMemory(memory).withTimeoutScale(timeoutScale);
            return jobs == null ? target : target.withConcurrency(jobs);
        } catch (ItException e) {
            throw wrongUsage(e);
        }
    }

    private ParameterException wrongUsage(ItException refusal) {
        return new ParameterException(command.commandLine(), refusal.failure().message(), refusal);
    }

    private boolean given(String option) {
        return command.commandLine().getParseResult().hasMatchedOption(option);
    }

    private static void write(@Nullable Path file, Supplier<String> text) {
        try {
            if (file != null) {
                Files.writeString(file, text.get());
            }
        } catch (IOException e) {
            throw new CommandFailure("Cannot write %s: %s".formatted(file, e.getMessage()), e);
        }
    }

    /** The kit opens hundreds of adapters, which cannot share a capture file. */
    static final class WithoutCapture implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec spec) {
            return spec.remove(spec.findOption("--capture"));
        }
    }
}
