package org.itapi.tools;

import java.io.PrintWriter;
import java.util.Objects;
import org.itapi.tools.conformance.ConformanceCommand;
import org.itapi.tools.disk.DiskCommand;
import org.itapi.tools.perf.DemoCommand;
import org.itapi.tools.perf.PerfCommand;
import org.itapi.tools.ping.PingCommand;
import org.itapi.tools.status.StatusCommand;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Text;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code itapi} command. */
@Command(
        name = "itapi",
        header = "Try, diagnose and measure RDMA adapters.",
        description = "The exit status is 0 for success, 1 for failure and 2 for wrong usage.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            DemoCommand.class,
            InfoCommand.class,
            StatusCommand.class,
            PingCommand.class,
            PerfCommand.class,
            DiskCommand.class,
            ConformanceCommand.class
        })
public final class Main {
    private static final String LOG_FORMAT = "java.util.logging.SimpleFormatter.format";

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show the usage.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Show the version.")
    boolean version;

    private Main() {}

    public static void main(String[] arguments) {
        if (!tracing() && System.getProperty(LOG_FORMAT) == null) {
            System.setProperty(LOG_FORMAT, "itapi: %5$s%n");
        }
        try {
            System.exit(commandLine().execute(arguments));
        } catch (LinkageError e) {
            System.err.println("itapi: a jar does not fit this release (" + Text.printable(e.toString())
                    + "). Rebuild it, or take it off ITAPI_CLASSPATH.");
            System.exit(ExitCode.SOFTWARE);
        }
    }

    /** Returns the command, ready to execute. */
    public static CommandLine commandLine() {
        var commandLine = new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(100)
                .setParameterExceptionHandler((wrong, _) -> refuse(wrong))
                .setExecutionExceptionHandler((failure, command, _) -> fail(command, failure));
        commandLine.getCommandSpec().version("itapi " + version());
        return commandLine;
    }

    static String version() {
        return Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "unreleased");
    }

    private static int refuse(ParameterException wrong) {
        CommandLine command = wrong.getCommandLine();
        String name = command.getCommandSpec().qualifiedName();
        PrintWriter err = command.getErr();
        err.println(name + ": " + Text.printable(String.valueOf(wrong.getMessage())));
        UnmatchedArgumentException.printSuggestions(wrong, err);
        if (command.getSubcommands().isEmpty()) {
            err.println("See '" + name + " --help'.");
        } else {
            command.usage(err);
        }
        return ExitCode.USAGE;
    }

    private static int fail(CommandLine command, Exception failure) {
        command.getErr().println(command.getCommandSpec().qualifiedName() + ": " + CommandFailure.describe(failure));
        if (tracing()) {
            failure.printStackTrace(command.getErr());
        }
        return ExitCode.SOFTWARE;
    }

    private static boolean tracing() {
        return System.getenv("ITAPI_TRACE") != null;
    }
}
