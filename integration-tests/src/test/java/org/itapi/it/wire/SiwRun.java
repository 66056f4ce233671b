package org.itapi.it.wire;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.Suite;
import org.itapi.conformance.Target;
import org.itapi.conformance.report.Report;

/** The guest's side of {@link SiwWireLab}: {@code SiwRun ADDRESS REPORT [RULE_TO_LEAVE_OUT]...}. */
public final class SiwRun {
    /** Starts each line that holds a rule's ID, outcome and reason, with tabs between them. */
    static final String RESULT = "result\t";

    private SiwRun() {}

    public static void main(String[] args) throws IOException {
        Target target = Target.of("verbs:siw0")
                .withAddress(InetAddress.ofLiteral(args[0]))
                .withTimeoutScale(3)
                .withQuietTime(Duration.ofMillis(400))
                .withConcurrency(6);
        Set<String> leftOut = Set.of(Arrays.copyOfRange(args, 2, args.length));
        Instant start = Instant.now();
        List<RuleResult> results = Kit.of(target)
                .withSuite(Suite.WIRE)
                .withFilter(id -> !leftOut.contains(id))
                .run(result -> System.out.println(RESULT
                        + String.join("\t", result.id(), result.outcome().name(), result.reason().replaceAll("\\s+", " "))));
        Duration took = Duration.between(start, Instant.now());
        Files.writeString(Path.of(args[1]), Report.of(target, Suite.WIRE, results, start, took).json());
    }
}
