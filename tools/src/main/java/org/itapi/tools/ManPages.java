package org.itapi.tools;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Writes the manual's section 1 from the commands' own descriptions, into the folder that the argument names. */
public final class ManPages {
    private static final String ENVIRONMENT = """
            .SH ENVIRONMENT
            .TP
            .B ITAPI_ADAPTER
            The adapter to use when none is named. For the other settings, see itapi-settings(7).
            .TP
            .B ITAPI_CLASSPATH
            More jars, such as a vendor's provider.
            .TP
            .B ITAPI_JAVA_OPTS
            More flags for the JVM, and for its second process.
            .TP
            .B ITAPI_TRACE
            If set, a failure prints its stack trace.
            .TP
            .B JAVA_HOME
            The first place to look for Java 25 or later.
            """;

    private final StringBuilder page = new StringBuilder();

    private ManPages() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = Files.createDirectories(Path.of(arguments[0]));
        CommandLine root = Main.commandLine();
        List<CommandSpec> commands = Stream.concat(Stream.of(root), root.getSubcommands().values().stream())
                .map(CommandLine::getCommandSpec)
                .toList();
        for (CommandSpec command : commands) {
            Files.writeString(folder.resolve(name(command) + ".1"), new ManPages().render(command, commands));
        }
    }

    private String render(CommandSpec command, List<CommandSpec> all) {
        String title = name(command).toUpperCase(Locale.ROOT);
        macro("TH %s 1 %s \"itapi %s\"".formatted(title, LocalDate.now(ZoneOffset.UTC), Main.version()));
        macro("SH NAME");
        text(name(command) + " - " + summary(command).replaceFirst("\\.$", ""));
        macro("SH SYNOPSIS");
        text(new Help(command, Help.defaultColorScheme(Help.Ansi.OFF)).synopsis(0));
        macro("SH DESCRIPTION");
        text(summary(command));
        for (String paragraph : command.usageMessage().description()) {
            macro("PP");
            text(paragraph.replace("%n", " "));
        }
        macro("SH OPTIONS");
        Stream.<ArgSpec>concat(command.positionalParameters().stream(), command.options().stream())
                .filter(argument -> !argument.hidden())
                .forEach(argument -> item(label(argument), String.join(" ", argument.description())));
        if (!command.subcommands().isEmpty()) {
            macro("SH COMMANDS");
            command.subcommands().forEach((name, subcommand) -> item(name, summary(subcommand.getCommandSpec())));
            page.append(ENVIRONMENT);
        }
        macro("SH EXIT STATUS");
        text("0 for success, 1 for failure, 2 for wrong usage.");
        macro("SH SEE ALSO");
        text(all.stream()
                .map(ManPages::name)
                .filter(other -> !other.equals(name(command)))
                .map(other -> other + "(1)")
                .collect(Collectors.joining(", ")));
        return page.toString();
    }

    private static String name(CommandSpec command) {
        return command.qualifiedName("-");
    }

    private static String summary(CommandSpec command) {
        var usage = command.usageMessage();
        return usage.header().length > 0 ? usage.header()[0] : usage.description()[0];
    }

    private static String label(ArgSpec argument) {
        if (!(argument instanceof OptionSpec option)) {
            return argument.paramLabel();
        }
        String names = String.join(", ", option.names());
        if (option.negatable()) {
            return names + ", " + option.longestName().replaceFirst("--", "--no-");
        }
        return option.arity().max() > 0 ? names + " " + option.paramLabel() : names;
    }

    private void item(String label, String description) {
        macro("TP");
        page.append("\\fB").append(escape(label)).append("\\fR\n");
        text(description);
    }

    private void macro(String line) {
        page.append('.').append(line).append('\n');
    }

    /** Adds running text, one line to a sentence. */
    private void text(String text) {
        for (String sentence : text.strip().replaceAll("\\s+", " ").split("(?<=\\.) (?=[A-Z])", -1)) {
            page.append("\\&").append(escape(sentence)).append('\n');
        }
    }

    private static String escape(String text) {
        return text.replace("\\", "\\e").replace("-", "\\-");
    }
}
