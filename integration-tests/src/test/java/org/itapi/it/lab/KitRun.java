package org.itapi.it.lab;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.Suite;
import org.itapi.conformance.Target;
import org.itapi.conformance.report.Report;

/** Runs the whole API suite in the guest, prints a line for each rule, and writes the kit's report. */
public final class KitRun {
    static final String PREFIX = "rule ";

    private KitRun() {}

    /** Takes the name of a {@link LabDevice}, the report's file, and the rules that are expected to fail. */
    public static void main(String[] args) throws IOException {
        LabDevice device = LabDevice.valueOf(args[0]);
        List<String> failing = List.of(args).subList(2, args.length);
        Target target = Target.of(device.adapter())
                .withAddress(InetAddress.ofLiteral(System.getenv(device.addressVariable)))
                .withTimeoutScale(10)
                .withConcurrency(4);
        Instant start = Instant.now();

        var results = new ArrayList<>(run(target, id -> !failing.contains(id) && !id.startsWith("PROCESS")));
        // These wait for what never comes, so they get less time, once the JVM is warm.
        results.addAll(run(target.withArrivalTimeout(Duration.ofMillis(500)), failing::contains));
        // Each of these starts a JVM, which needs the guest's one processor to itself.
        results.addAll(run(target.withConcurrency(1), id -> !failing.contains(id) && id.startsWith("PROCESS")));

        results.sort(Comparator.comparing(RuleResult::id));
        Files.writeString(
                Path.of(args[1]),
                Report.of(target, Suite.API, results, start, Duration.between(start, Instant.now()))
                        .json());
    }

    private static List<RuleResult> run(Target target, Predicate<String> ids) {
        return Kit.of(target)
                .withFilter(ids)
                .run(result -> System.out.println(PREFIX + result.id() + " " + result.outcome() + " "
                        + result.reason().replace('\n', ' ')));
    }
}
