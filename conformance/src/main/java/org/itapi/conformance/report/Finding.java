package org.itapi.conformance.report;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.conformance.RuleResult;

/** The parts of a failure that several formats show. Nothing here is escaped yet. */
final class Finding {
    private Finding() {}

    /** Returns the reason without the lines that only repeat the expected and the actual value. */
    static String reason(RuleResult result) {
        return Stream.of(result.reason().split("\n", -1))
                .filter(line ->
                        !repeats(line, "expected:", result.expected()) && !repeats(line, "actual:", result.actual()))
                .collect(Collectors.joining("\n"));
    }

    static Optional<String> stackTrace(RuleResult result) {
        return result.cause().map(cause -> {
            var text = new StringWriter();
            cause.printStackTrace(new PrintWriter(text));
            return text.toString()
                    .replace("\n\t", "\n    ")
                    .replace("    \t", "        ")
                    .strip();
        });
    }

    private static boolean repeats(String line, String label, Optional<String> value) {
        String rest = line.strip();
        return rest.startsWith(label)
                && value.equals(Optional.of(rest.substring(label.length()).strip()));
    }
}
