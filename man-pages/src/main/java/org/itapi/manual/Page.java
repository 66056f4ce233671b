package org.itapi.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The source of one page.
 *
 * @param names the page's own name, then its aliases
 * @param covers the members that it documents: {@code Type} for the class comment, {@code Type#name}, {@code
 *     Type#name(FirstParameterType} for some overloads, or {@code Type#*} for all that no page names
 * @param body what follows the Name section
 */
record Page(int section, List<String> names, String summary, List<String> covers, String body) {
    private static final Pattern FORM = Pattern.compile(
            "= ([\\w-]+)\\((\\d)\\)\n((?::covers: [^\n]+\n)*)\n== Name\n\n(\\1(?:, [\\w-]+)*) - ([^\n]+)\n\n(.*)",
            Pattern.DOTALL);

    static Page parse(String where, String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    where + " must start with '= name(N)', any ':covers:' lines, and a Name section of one line.");
        }
        return new Page(
                Integer.parseInt(parts.group(2)),
                List.of(parts.group(4).split(", ", -1)),
                parts.group(5),
                Stream.of(parts.group(3).split("\\s+", -1))
                        .filter(word -> !word.isEmpty() && !word.equals(":covers:"))
                        .toList(),
                parts.group(6));
    }

    static List<Page> readAll(Path module) throws IOException {
        var pages = new ArrayList<Page>();
        for (String section : List.of("man3", "man7")) {
            for (Path file : Folders.list(module.resolve("src/main/asciidoc/" + section), ".adoc")) {
                pages.add(parse(file.toString(), Files.readString(file)));
            }
        }
        return pages;
    }

    String name() {
        return names.getFirst();
    }

    /** Returns the form in which text refers to this page. */
    String title() {
        return name() + "(" + section + ")";
    }

    /** Returns the place in an output folder, without a suffix. */
    String path() {
        return "man" + section + "/" + name();
    }
}
