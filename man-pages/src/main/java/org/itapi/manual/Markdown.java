package org.itapi.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.commonmark.ext.gfm.tables.TableBlock;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.node.BlockQuote;
import org.commonmark.node.Code;
import org.commonmark.node.Emphasis;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.IndentedCodeBlock;
import org.commonmark.node.Link;
import org.commonmark.node.ListBlock;
import org.commonmark.node.Node;
import org.commonmark.node.OrderedList;
import org.commonmark.node.SoftLineBreak;
import org.commonmark.node.StrongEmphasis;
import org.commonmark.node.Text;
import org.commonmark.parser.Parser;

/** Turns a page of docs/ into AsciiDoc, so that its facts stand in one place. */
final class Markdown {
    private final Path file;
    private final Format format;
    private final Map<String, Page> guides;
    private final Problems problems;

    /** The guides are the pages that include a file of docs/, by that file's name. */
    Markdown(Path file, Format format, Map<String, Page> guides, Problems problems) {
        this.file = file;
        this.format = format;
        this.guides = guides;
        this.problems = problems;
    }

    /** Returns the cells of every table in a file. */
    static List<List<String>> tableRows(Path file) throws IOException {
        var plain = new Markdown(file, Format.ROFF, Map.of(), new Problems());
        return plain.parse().stream()
                .filter(TableBlock.class::isInstance)
                .flatMap(table -> plain.rows(table).stream())
                .toList();
    }

    String convert() throws IOException {
        return parse().stream().map(this::block).collect(Collectors.joining());
    }

    private List<Node> parse() throws IOException {
        return children(Parser.builder()
                .extensions(List.of(TablesExtension.create()))
                .build()
                .parse(Files.readString(file)));
    }

    private String block(Node node) {
        return switch (node) {
            case Heading title when title.getLevel() == 1 -> "";
            case Heading heading ->
                "=".repeat(heading.getLevel()) + " " + inline(heading).replace("`", "") + "\n\n";
            case FencedCodeBlock code -> "----\n" + code.getLiteral() + "----\n\n";
            case IndentedCodeBlock code -> "----\n" + code.getLiteral() + "----\n\n";
            case TableBlock table -> format.table(rows(table));
            case BlockQuote quote -> children(quote).stream().map(this::block).collect(Collectors.joining());
            case ListBlock list ->
                children(list).stream()
                        .map(item -> children(item).stream()
                                .map(part -> block(part).strip())
                                .collect(Collectors.joining("\n+\n", list instanceof OrderedList ? ". " : "* ", "\n")))
                        .collect(Collectors.joining("", "", "\n//-\n\n"));
            default -> "{empty}" + inline(node) + "\n\n";
        };
    }

    private List<List<String>> rows(Node table) {
        return children(table).stream()
                .flatMap(part -> children(part).stream())
                .map(row -> children(row).stream().map(this::inline).toList())
                .toList();
    }

    private String inline(Node parent) {
        return children(parent).stream()
                .map(node -> switch (node) {
                    case Text text -> text.getLiteral();
                    case Code code -> "`" + code.getLiteral() + "`";
                    case SoftLineBreak _ -> " ";
                    case StrongEmphasis _, Emphasis _ -> "__" + inline(node) + "__";
                    case Link link -> inline(link) + target(link.getDestination());
                    default -> inline(node);
                })
                .collect(Collectors.joining());
    }

    /** Names the page that a link leads to, or else the file in the source tree. */
    private String target(String destination) {
        String name = destination.replaceFirst("#.*", "");
        if (name.isEmpty() || name.contains("://")) {
            return name.isEmpty() ? "" : " (" + destination + ")";
        }
        if (!Files.exists(file.resolveSibling(name))) {
            problems.add("docs/" + file.getFileName(), "dead link to " + destination);
        }
        Page guide = guides.get(name);
        String path = Path.of("docs").resolve(name).normalize().toString().replaceFirst("/src/main/java/.*/", "/.../");
        return " (" + (guide != null ? "see " + guide.title() : "`" + path + "` in the source") + ")";
    }

    private static List<Node> children(Node parent) {
        return Stream.iterate(parent.getFirstChild(), Objects::nonNull, Node::getNext)
                .toList();
    }
}
