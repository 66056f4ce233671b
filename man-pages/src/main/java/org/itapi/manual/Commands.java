package org.itapi.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.itapi.tools.ManPages;

/** Brings section 1 to the site. The tools write it as roff, with a handful of macros. */
final class Commands {
    private Commands() {}

    static List<Page> pages(Path scratch) throws IOException {
        ManPages.main(new String[] {scratch.toString()});
        var pages = new ArrayList<Page>();
        for (Path file : Folders.list(scratch, ".1")) {
            var text = new StringBuilder("= " + Folders.stem(file) + "(1)\n");
            boolean tag = false;
            for (String line : Files.readAllLines(file)) {
                String plain = line.replaceAll("^\\.B |\\\\&|\\\\f[BR]", "")
                        .replace("\\-", "-")
                        .replace("\\e", "\\");
                if (line.startsWith(".SH ")) {
                    text.append("\n== " + line.charAt(4) + line.substring(5).toLowerCase(Locale.ROOT) + "\n\n");
                } else if (line.equals(".TP") || line.equals(".PP")) {
                    text.append('\n');
                } else if (tag || text.toString().endsWith("== Synopsis\n\n")) {
                    text.append("`" + plain + (tag ? "`::\n" : "`\n"));
                } else if (!line.startsWith(".TH ")) {
                    text.append(plain).append('\n');
                }
                tag = line.equals(".TP");
            }
            pages.add(Page.parse(file.toString(), text.toString()));
        }
        return pages;
    }
}
