package org.itapi.tools.support;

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

    public static void between(CommandSpec command, String option, long value, long least, long most) {
        require(
                command,
                value >= least && value <= most,
                "%s must be from %d to %d, but is %d.".formatted(option, least, most, value));
    }
}
