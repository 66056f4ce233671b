package org.itapi.conformance.report;

import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;

/** The report for CI servers, in the XML of Ant's JUnit task. */
final class JunitReport {
    /**
     * Stands for a line end within a text, in which every other control character is spelled out. The writer would leave
     * that bare, and a parser turns a bare one in an attribute into a space.
     */
    private static final String LINE_END = "\r";

    private final XMLStreamWriter out;

    private JunitReport(XMLStreamWriter out) {
        this.out = out;
    }

    static String of(Report report) {
        var text = new StringWriter();
        try {
            XMLStreamWriter out = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text);
            new JunitReport(out).write(report);
            out.close();
        } catch (XMLStreamException e) {
            throw new IllegalStateException("Cannot write XML to a string", e);
        }
        return text.toString().replace(LINE_END, "&#10;");
    }

    private void write(Report report) throws XMLStreamException {
        out.writeStartDocument("UTF-8", "1.0");
        out.writeCharacters("\n");
        startSuite("testsuites", report.title(), report.results, report.duration);
        for (Group group : report.groups()) {
            String name = report.target.adapter() + "." + group.name();
            Duration time = group.results().stream().map(RuleResult::duration).reduce(Duration.ZERO, Duration::plus);
            out.writeCharacters("\n  ");
            startSuite("testsuite", name, group.results(), time);
            for (RuleResult result : group.results()) {
                out.writeCharacters("\n    ");
                testCase(name, result);
            }
            out.writeCharacters("\n  ");
            out.writeEndElement();
        }
        out.writeCharacters("\n");
        out.writeEndElement();
        out.writeCharacters("\n");
        out.writeEndDocument();
    }

    private void startSuite(String element, String name, List<RuleResult> results, Duration time)
            throws XMLStreamException {
        out.writeStartElement(element);
        attribute("name", name);
        attribute("tests", results.size());
        attribute("failures", Group.count(results, Outcome.FAILED));
        attribute("errors", 0);
        attribute("skipped", Group.count(results, Outcome.SKIPPED));
        attribute("time", Report.seconds(time, 3));
    }

    private void testCase(String suite, RuleResult result) throws XMLStreamException {
        out.writeStartElement("testcase");
        attribute("classname", suite);
        attribute("name", result.id());
        attribute("time", Report.seconds(result.duration(), 3));
        switch (result.outcome()) {
            case PASSED -> {
                if (!result.reason().isEmpty()) {
                    out.writeStartElement("system-out");
                    out.writeCharacters(safe(result.reason()));
                    out.writeEndElement();
                }
            }
            case SKIPPED -> {
                out.writeEmptyElement("skipped");
                attribute("message", result.reason());
            }
            case FAILED -> {
                out.writeStartElement("failure");
                attribute("message", result.reason());
                attribute("type", result.rule().strength());
                out.writeCharacters(safe(TextReport.failure(result) + "\n"
                        + Finding.stackTrace(result).orElse("")));
                out.writeEndElement();
            }
        }
        out.writeEndElement();
    }

    private void attribute(String name, Object value) throws XMLStreamException {
        out.writeAttribute(name, safe(value.toString()));
    }

    /** XML cannot hold most control characters at all. */
    private static String safe(String text) {
        return String.join(LINE_END, Escape.lines(text));
    }
}
