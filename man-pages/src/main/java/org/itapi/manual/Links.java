package org.itapi.manual;

import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Marks up the references and the code in a page's running text, and checks that what they name exists. */
final class Links {
    private static final Pattern SPAN = Pattern.compile("`([^`]+)`|" + Catalogue.REFERENCE.pattern());
    private static final Pattern API_NAME = Pattern.compile("([A-Z]\\w*)((?:\\.\\w+)*)(?:\\(.*\\))?");
    private static final Pattern ERROR_TERM = Pattern.compile("(`[A-Z_]+`(, )?)+::.*");

    private final Catalogue catalogue;
    private final Page page;
    private final Format format;
    private final Problems problems;

    Links(Catalogue catalogue, Page page, Format format, Problems problems) {
        this.catalogue = catalogue;
        this.page = page;
        this.format = format;
        this.problems = problems;
    }

    String apply(String text) {
        var out = new StringBuilder();
        boolean verbatim = false;
        boolean errors = false;
        for (String line : text.lines().toList()) {
            verbatim ^= line.equals("----") || line.equals("....");
            errors = line.startsWith("== ") ? line.equals("== Errors") : errors;
            int statusesEnd = errors && ERROR_TERM.matcher(line).matches() ? line.indexOf("::") : 0;
            out.append(
                    verbatim
                            ? line
                            : SPAN.matcher(line)
                                    .replaceAll(
                                            span -> Matcher.quoteReplacement(mark(span, span.start() < statusesEnd))));
            out.append('\n');
        }
        return out.toString();
    }

    private String mark(MatchResult span, boolean isStatus) {
        String code = span.group(1);
        if (code == null) {
            Optional<Page> target = catalogue.page(span.group());
            if (target.isEmpty()) {
                problems.add(page.title(), "dead link to " + span.group());
            }
            return link(target, "**++" + span.group(2) + "++**(" + span.group(3) + ")");
        }
        Matcher name = API_NAME.matcher(isStatus ? "Status." + code : code);
        if (!name.matches() || catalogue.find(name.group(1)).isEmpty()) {
            return format.code(code);
        }
        Optional<Member> member = catalogue.find(name.group(1) + name.group(2));
        if (member.isEmpty()) {
            problems.add(page.title(), "names " + name.group() + ", which the API does not declare");
        }
        return link(member.flatMap(catalogue::home), format.code(code));
    }

    private String link(Optional<Page> target, String text) {
        return target.filter(other -> !other.equals(page))
                .map(other -> format.link(other, text))
                .orElse(text);
    }
}
