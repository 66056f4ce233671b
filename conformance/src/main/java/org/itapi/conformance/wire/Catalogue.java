package org.itapi.conformance.wire;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.conformance.Rule;
import org.itapi.conformance.RuleInfo;

/** The rows that the wire suite answers for, read from the module's resources. */
final class Catalogue {
    static final String BASE = "iwarp-assertions.tsv";
    static final String ADDED = "added-assertions.tsv";

    /**
     * One assertion.
     *
     * @param parties the roles, directions or message kinds that it applies to
     * @param reach {@code socket} if a TCP peer can check it, and otherwise what stands in the way
     */
    record Row(RuleInfo rule, List<String> parties, String reach, String note) {
        boolean isReachable() {
            return reach.equals("socket");
        }
    }

    private static final Map<String, Row> ROWS = Stream.of(BASE, ADDED)
            .flatMap(resource -> read(resource).stream())
            .collect(Collectors.toUnmodifiableMap(row -> row.rule().id(), row -> row));

    private Catalogue() {}

    static Collection<Row> rows() {
        return ROWS.values();
    }

    static Row row(String id) {
        return Objects.requireNonNull(ROWS.get(id), () -> "The catalogue has no row " + id);
    }

    static List<Row> read(String resource) {
        try (InputStream in = Objects.requireNonNull(Catalogue.class.getResourceAsStream(resource), resource)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .skip(1)
                    .map(Catalogue::parse)
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The columns are id, level, layer, spec, applies_to, check, reach and note. */
    private static Row parse(String line) {
        String[] cells = line.split("\t", -1);
        Rule.Strength strength = switch (cells[1]) {
            case "mandatory" -> Rule.Strength.MUST;
            case "suggested" -> Rule.Strength.SHOULD;
            case "optional" -> Rule.Strength.MAY;
            default -> throw new IllegalStateException(cells[0] + " has the unknown level " + cells[1]);
        };
        // "Terminate sender (a, b)" applies to each of the errors in brackets.
        String parties = cells[4].endsWith(")")
                ? cells[4].substring(cells[4].indexOf('(') + 1, cells[4].length() - 1)
                : cells[4];
        return new Row(
                RuleInfo.of(cells[0], strength, cells[3], cells[5]),
                List.of(parties.split(", ", -1)),
                cells[6],
                cells[7]);
    }
}
