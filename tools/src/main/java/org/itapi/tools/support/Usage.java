package org.itapi.tools.support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.itapi.ItException;
import org.itapi.Status;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** Checks of a command's arguments. A failed one ends the command with exit status 2. */
public final class Usage {
    private Usage() {}

    public static void require(CommandSpec command, boolean condition, String otherwise) {
        if (!condition) {
            throw new ParameterException(command.commandLine(), otherwise);
        }
    }

    /** Makes a call whose arguments are the user's, so that a refusal of them is wrong usage. */
    public static <T> T check(CommandSpec command, Supplier<T> call) {
        try {
            return call.get();
        } catch (ItException e) {
            if (e.status() == Status.INVALID_ARGUMENT || e.status() == Status.UNSUPPORTED) {
                throw new ParameterException(command.commandLine(), e.failure().message(), e);
            }
            throw e;
        }
    }

    /** Checked first, so that a slip in a name does not cost a run. */
    public static void writable(CommandSpec command, Path file) {
        Path folder = file.toAbsolutePath().getParent();
        boolean writable = Files.exists(file)
                ? !Files.isDirectory(file) && Files.isWritable(file)
                : folder != null && Files.isDirectory(folder) && Files.isWritable(folder);
        require(command, writable, "Cannot write %s. Name a file in a folder that you may write to.".formatted(file));
    }

    public static void between(CommandSpec command, String option, long value, long least, long most) {
        require(
                command,
                value >= least && value <= most,
                "%s must be from %d to %d, but is %d.".formatted(option, least, most, value));
    }
}
