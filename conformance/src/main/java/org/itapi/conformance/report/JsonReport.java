package org.itapi.conformance.report;

import java.io.Serial;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.CharacterEscapes;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;

/** The report for programs, in printable ASCII. */
final class JsonReport {
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
            .characterEscapes(new ControlEscapes())
            .build();

    private final JsonGenerator out;

    private JsonReport(JsonGenerator out) {
        this.out = out;
    }

    static String of(Report report) {
        var text = new StringWriter();
        try (JsonGenerator out = FACTORY.createGenerator(ObjectWriteContext.empty(), text)) {
            new JsonReport(out).write(report);
        }
        return text.toString();
    }

    private void write(Report report) {
        out.writeStartObject();
        text("adapter", report.target.adapter());
        text("suite", Report.name(report.suite));
        out.writeObjectPropertyStart("settings");
        report.settings().forEach(this::text);
        out.writeEndObject();
        text("started", report.start.toString());
        out.writeName("seconds").writeNumber(Report.seconds(report.duration, 3));
        counts(report.results);
        out.writeArrayPropertyStart("groups");
        for (Group group : report.groups()) {
            out.writeStartObject();
            text("name", group.name());
            counts(group.results());
            out.writeEndObject();
        }
        out.writeEndArray();
        out.writeArrayPropertyStart("results");
        report.results.forEach(this::result);
        out.writeEndArray();
        out.writeEndObject();
    }

    private void result(RuleResult result) {
        out.writeStartObject();
        text("id", result.id());
        text("outcome", Report.name(result.outcome()));
        text("reason", result.reason());
        text("group", result.rule().group());
        text("strength", Report.name(result.rule().strength()));
        text("source", result.rule().source());
        text("text", result.rule().text());
        out.writeName("seconds").writeNumber(Report.seconds(result.duration(), 3));
        result.expected().ifPresent(value -> text("expected", value));
        result.actual().ifPresent(value -> text("actual", value));
        out.writeEndObject();
    }

    private void counts(List<RuleResult> results) {
        for (Outcome outcome : Outcome.values()) {
            out.writeNumberProperty(Report.name(outcome), Group.count(results, outcome));
        }
    }

    private void text(String name, String value) {
        out.writeStringProperty(Escape.wholeCharacters(name), Escape.wholeCharacters(value));
    }

    /** Writes every control character by its number, DEL included. */
    private static final class ControlEscapes extends CharacterEscapes {
        @Serial
        private static final long serialVersionUID = 1;

        @Override
        public int[] getEscapeCodesForAscii() {
            int[] codes = standardAsciiEscapesForJSON();
            Arrays.fill(codes, 0, ' ', ESCAPE_STANDARD);
            codes[0x7f] = ESCAPE_STANDARD;
            codes['/'] = ESCAPE_NONE;
            return codes;
        }

        @Override
        public @Nullable SerializableString getEscapeSequence(int character) {
            return null;
        }
    }
}
