package org.itapi.it.wire;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.Suite;
import org.itapi.conformance.Target;
import org.itapi.conformance.report.Report;

/** The guest's side of {@link SiwWireLab}: {@code SiwRun ADDRESS JSON_REPORT}. */
public final class SiwRun {
    /** Its 131,200 messages take too long under emulation. */
    private static final String SLOW = "EDGE.MSN-2::a";

    private SiwRun() {}

    public static void main(String[] args) throws IOException {
        Target target = Target.of("verbs:siw0")
                .withAddress(InetAddress.ofLiteral(args[0]))
                .withTimeoutScale(3)
                .withQuietTime(Duration.ofMillis(400));
        Instant start = Instant.now();
        var results = new LinkedHashMap<String, RuleResult>();
        Kit.of(target)
                .withSuite(Suite.WIRE)
                .withFilter(id -> !SiwFault.CRASH_THE_KERNEL.contains(id) && !id.equals(SLOW))
                .run()
                .forEach(result -> results.put(result.id(), result));

        // Two of siw's faults can hit any rule: while its sender thread is at work, it leaves out a Terminate and
        // answers an empty Read with stale data. So a surprise must repeat when its rule runs alone.
        for (RuleResult first : List.copyOf(results.values())) {
            if (!SiwFault.isExpected(first)) {
                System.out.println("Running again: " + first);
                Kit alone =
                        Kit.of(target.withConcurrency(1)).withSuite(Suite.WIRE).withFilter(first.id()::equals);
                results.put(first.id(), alone.run().getFirst());
            }
        }

        List<RuleResult> all = List.copyOf(results.values());
        Duration took = Duration.between(start, Instant.now());
        Files.writeString(
                Path.of(args[1]),
                Report.of(target, Suite.WIRE, all, start, took).json());
        List<RuleResult> surprises =
                all.stream().filter(result -> !SiwFault.isExpected(result)).toList();
        surprises.forEach(result -> System.out.println("Not as listed in SiwFault: " + result));
        Map<RuleResult.Outcome, Long> counts =
                all.stream().collect(Collectors.groupingBy(RuleResult::outcome, TreeMap::new, Collectors.counting()));
        System.out.println(counts);
        System.exit(surprises.isEmpty() ? 0 : 1);
    }
}
