package org.itapi.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.cm.EndpointMachine;
import org.itapi.cm.IwarpMachines;
import org.itapi.cm.StateTable;
import org.itapi.runtime.settings.Settings;

/**
 * Writes the AsciiDoc that Asciidoctor renders, into target/adoc. Arguments: the module's folder and the version.
 *
 * <p>A section 3 page gets its synopsis, details and capability table from what it covers. Any page may have lines of
 * the form {@code generate::WHAT[ARGUMENT]}; see {@link #generate}.
 */
public final class Expand {
    private static final Pattern MACRO = Pattern.compile("generate::(\\w+)\\[(.*)]");

    /** The packages that applications use. Each of their public members needs a page. */
    private static final List<String> PACKAGES = List.of(
            "it-api/src/main/java/org/itapi",
            "it-api/src/main/java/org/itapi/util",
            "it-api/src/main/java/org/itapi/metrics",
            "it-api/src/main/java/org/itapi/management",
            "upper-layers/sockets/src/main/java/org/itapi/sockets",
            "upper-layers/netty/src/main/java/org/itapi/netty",
            "upper-layers/storage/src/main/java/org/itapi/storage");

    private final Problems problems = new Problems();
    private final Map<String, Page> guides = new HashMap<>();
    private final Path module;
    private final Path root;
    private final Path out;
    private final String version;
    private final List<Page> pages;
    private final List<Member> api;
    private final Catalogue catalogue;
    private final Adapters adapters;
    private final Promises promises;

    private Expand(Path module, String version) throws IOException {
        this.module = module;
        this.version = version;
        root = module.resolve("..").normalize();
        out = module.resolve("target/adoc");
        for (String stale : List.of("adoc", "man", "site")) {
            Folders.delete(module.resolve("target/" + stale));
        }
        pages = Page.readAll(module);
        pages.addAll(Commands.pages(out.resolve("man1")));
        for (Page page : pages) {
            MACRO.matcher(page.body())
                    .results()
                    .filter(macro -> macro.group(1).equals("guide"))
                    .forEach(macro -> guides.put(macro.group(2), page));
        }
        api = Api.read(PACKAGES.stream().map(root::resolve).toArray(Path[]::new));
        catalogue = new Catalogue(pages, api, problems);
        adapters = new Adapters(root.resolve("docs"), problems);
        promises = new Promises(root);
    }

    public static void main(String[] arguments) throws IOException {
        var expand = new Expand(Path.of(arguments[0]).toAbsolutePath(), arguments[1]);
        for (Page page : expand.pages) {
            expand.write(page, Format.HTML);
            if (page.section() != 1) {
                expand.write(page, Format.ROFF);
            }
        }
        expand.writeIndex();
        expand.problems.exitIfAny();
    }

    private void write(Page page, Format format) throws IOException {
        var body = new StringBuilder();
        for (String line : withReference(page, format).lines().toList()) {
            Matcher macro = MACRO.matcher(line);
            body.append(macro.matches() ? generate(macro.group(1), macro.group(2), format) : line)
                    .append('\n');
        }
        Folders.write(
                out.resolve(format.folder()).resolve(page.path() + ".adoc"),
                header(page.title(), "manpage", "..")
                        + "== Name\n\n" + String.join(", ", page.names()) + " - " + page.summary() + "\n\n"
                        + new Links(catalogue, page, format, problems).apply(body.toString()));
    }

    private String withReference(Page page, Format format) {
        if (page.section() != 3) {
            return page.body();
        }
        List<List<Member>> types = catalogue.membersOf(page);
        String details = Reference.details(types);
        return Reference.synopsis(types)
                + page.body()
                        .replace("== Errors\n", details + "== Errors\n")
                        .replace("== Example\n", adapters.capabilities(details + page.body(), format) + "== Example\n")
                + Reference.javadoc(types);
    }

    private String generate(String what, String argument, Format format) throws IOException {
        return switch (what) {
            case "guide" -> new Markdown(root.resolve("docs/" + argument), format, guides, problems).convert();
            case "limits" -> adapters.limits(argument, format);
            case "rules" -> promises.rulesOf(argument, problems);
            case "pages" -> list(Integer.parseInt(argument), Page::title);
            case "machine" -> machine(argument, format);
            case "glossary" ->
                glossary(Api.read(root.resolve("cm-state-machines/src/main/java/org/itapi/cm")), argument);
            case "spi" -> spi();
            case "settings" -> settings();
            default -> throw new IllegalArgumentException("There is no generate::" + what);
        };
    }

    private String machine(String name, Format format) throws IOException {
        var tables = new ArrayList<StateTable<?, ?, ?>>(IwarpMachines.all());
        tables.add(EndpointMachine.TABLE);
        var diagram = new Diagram(tables.stream()
                .filter(table -> table.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("There is no state machine '" + name + "'")));
        String text = "....\n" + diagram.text() + "....\n";
        if (format == Format.ROFF) {
            return text;
        }
        Folders.write(out.resolve("html/man7/" + diagram.fileName()), diagram.svg());
        return "image::%s[The %s machine]\n\n.As text, with the actions\n[%%collapsible]\n====\n%s====\n"
                .formatted(diagram.fileName(), name, text);
    }

    private static String glossary(List<Member> members, String type) {
        return definitions(
                members.stream().filter(member -> member.type().equals(type) && member.kind() == Member.Kind.CONSTANT),
                Member::name);
    }

    private static String settings() {
        return Settings.rows().stream()
                .map(row -> "`%s`, `%s`:: %s Give %s. Default: %s.\n"
                        .formatted(row.name(), row.variable(), row.meaning(), row.expected(), row.fallback()))
                .collect(Collectors.joining());
    }

    private String spi() throws IOException {
        var members = Api.read(root.resolve("it-api/src/main/java/org/itapi/spi"));
        return definitions(members.stream().filter(member -> member.kind() == Member.Kind.TYPE), Member::type);
    }

    private static String definitions(Stream<Member> members, Function<Member, String> term) {
        return members.map(member -> "`" + term.apply(member) + "`:: "
                        + String.join("\n+\n", Reference.paragraphs(member.comment())) + "\n")
                .collect(Collectors.joining());
    }

    private String list(int section, Function<Page, String> term) {
        return pages.stream()
                .filter(page -> page.section() == section)
                .sorted(Comparator.comparing(Page::name))
                .map(page -> term.apply(page) + ":: " + page.summary() + "\n")
                .collect(Collectors.joining());
    }

    private void writeIndex() throws IOException {
        var text = new StringBuilder(header("The itapi manual", "article", "."));
        text.append("RDMA for Java, in the style of IT-API. Start at link:man7/itapi.html[itapi(7)].\n");
        Function<Page, String> names = page -> page.names().stream()
                .map(name -> "link:%s.html[%s]".formatted(page.path(), name))
                .collect(Collectors.joining(", "));
        text.append("\n== Topics, section 7\n\n[horizontal]\n").append(list(7, names));
        text.append("\n== Calls, section 3\n\n[horizontal]\n").append(list(3, names));
        text.append("\n== Commands, section 1\n\n[horizontal]\n").append(list(1, names));
        text.append("\n== Java types\n\n");
        api.stream()
                .filter(member -> member.kind() == Member.Kind.TYPE)
                .sorted(Comparator.comparing(Member::type))
                .forEach(type -> catalogue
                        .home(type)
                        .ifPresent(page -> text.append("link:%s.html[`%s`]\n".formatted(page.path(), type.type()))));
        Folders.write(out.resolve("html/index.adoc"), text.toString());
        Files.copy(module.resolve("src/main/site/manual.css"), out.resolve("html/manual.css"));
    }

    private String header(String title, String doctype, String top) {
        return """
                = %s
                :doctype: %s
                :manmanual: itapi manual
                :mansource: itapi %s
                :top: %s
                :stylesheet: {top}/manual.css
                :linkcss:
                :!copycss:
                :nofooter:
                :docinfo: shared-header
                :docinfodir: %s

                """.formatted(title, doctype, version, top, module.resolve("src/main/site"));
    }
}
