package org.itapi.manual;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The parts of a section 3 page that come from the API's sources. */
final class Reference {
    private static final Pattern INLINE = Pattern.compile("\\{@(?:code|link) ([^}]*)}");

    private Reference() {}

    static String synopsis(List<List<Member>> types) {
        var out = new StringBuilder("== Synopsis\n\n[source,java]\n----\n");
        types.stream()
                .map(type -> type.getFirst().pkg())
                .distinct()
                .forEach(pkg -> out.append("import " + pkg + ".*;\n"));
        for (List<Member> type : types) {
            Member first = type.getFirst();
            String head = first.kind() == Member.Kind.TYPE ? first.head() : "// in " + first.type();
            out.append('\n')
                    .append(Format.wrap("", List.of(head.split(" ", -1)), "        "))
                    .append('\n');
            var constants = type.stream()
                    .filter(m -> m.kind() == Member.Kind.CONSTANT)
                    .map(Member::name)
                    .toList();
            if (!constants.isEmpty()) {
                out.append(Format.wrap("    ", commas(constants, ""), "    ")).append('\n');
            }
            for (Member member : type) {
                if (member.kind() == Member.Kind.METHOD) {
                    out.append(Format.wrap("    " + member.head() + "(", afterName(member), "        "))
                            .append('\n');
                } else if (member.kind() == Member.Kind.FIELD) {
                    out.append("    ").append(member.head()).append(";\n");
                }
            }
        }
        return out + "----\n\n";
    }

    static String details(List<List<Member>> types) {
        var out = new StringBuilder("== Details\n\n");
        for (List<Member> type : types) {
            out.append("=== ").append(type.getFirst().type()).append("\n\n");
            for (Member member : type) {
                List<String> paragraphs = paragraphs(member.comment());
                if (member.kind() == Member.Kind.TYPE) {
                    out.append(String.join("\n\n", paragraphs)).append("\n\n");
                } else if (!paragraphs.isEmpty() && !isGetter(member, type)) {
                    out.append("`" + member.label() + "`::\n" + String.join("\n+\n", paragraphs) + "\n\n");
                }
            }
        }
        return out.toString();
    }

    static String javadoc(List<List<Member>> types) {
        return types.stream()
                .map(type -> type.getFirst().pkg() + "." + type.getFirst().type())
                .collect(Collectors.joining(", ", "\nJavadoc: ", ".\n"));
    }

    /** Turns a comment into AsciiDoc, without its pointer to the manual. */
    static List<String> paragraphs(String comment) {
        String text = comment.replaceAll("\\s+", " ")
                .replaceFirst("<p>Manual: [^.]*\\.", "")
                .replaceAll("\\{@snippet .*?} (?=<p>|$)", "")
                .replaceAll("</?ul>|<li>", "")
                .replace("@throws ItException ", "<p>Throws ")
                .replaceAll("@throws (\\S+) ", "<p>Throws `$1` ")
                .replaceAll("@param (\\w+) ", "<p>`$1`: ")
                .replaceAll("</?em>", "_");
        text = INLINE.matcher(text)
                .replaceAll(tag -> Matcher.quoteReplacement("`"
                        + (tag.group().startsWith("{@link")
                                ? tag.group(1).replaceFirst("^#|\\(.*", "").replace('#', '.')
                                : tag.group(1))
                        + "`"));
        return Stream.of(text.split("<p>", -1))
                .map(String::strip)
                .filter(paragraph -> !paragraph.isEmpty())
                .map(paragraph -> paragraph.endsWith(".") ? paragraph : paragraph + ".")
                .toList();
    }

    /** An option's getter says nothing that its setter has not. */
    private static boolean isGetter(Member member, List<Member> type) {
        return member.type().matches(".*(Options|Attributes)")
                && type.stream().anyMatch(other -> other.name().equalsIgnoreCase("with" + member.name()));
    }

    private static List<String> afterName(Member method) {
        if (method.thrown().isEmpty()) {
            return commas(method.parameters(), ");");
        }
        var words = new ArrayList<>(commas(method.parameters(), ")"));
        words.add("throws");
        words.addAll(commas(method.thrown(), ";"));
        return words;
    }

    private static List<String> commas(List<String> items, String end) {
        var words = new ArrayList<>(items.stream().map(item -> item + ",").toList());
        words.add((items.isEmpty() ? "" : words.removeLast().replaceFirst(",$", "")) + end);
        return words;
    }
}
