package org.itapi.tools.ping;

import java.math.BigInteger;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;

/** Reads a command line as rping does, with getopt(3) and atoi(3). */
final class RpingSyntax implements IModelTransformer {
    private static final Pattern LEADING_NUMBER = Pattern.compile("\\s*([+-]?[0-9]+)");

    /** An option may be repeated, and the last one counts. Whatever follows an option is its value. */
    @Override
    public CommandSpec transform(CommandSpec command) {
        command.parser().overwrittenOptionsAllowed(true).allowOptionsAsOptionParameters(true);
        return command;
    }

    /** Returns the number that a text starts with, or 0, and warns if that is not all that it says. */
    static int number(String option, String text, Consumer<String> warning) {
        Matcher start = LEADING_NUMBER.matcher(text);
        boolean found = start.lookingAt();
        BigInteger written = found ? new BigInteger(start.group(1)) : BigInteger.ZERO;
        // atoi is strtol, which saturates, and then a cast.
        int value = written.min(BigInteger.valueOf(Long.MAX_VALUE))
                .max(BigInteger.valueOf(Long.MIN_VALUE))
                .intValue();
        if (!found || !text.substring(start.end()).isBlank() || written.bitLength() >= Integer.SIZE) {
            warning.accept("%s '%s' is read as %d, as rping reads it.".formatted(option, text, value));
        }
        return value;
    }

    /** Returns a port, of which rping keeps the low 16 bits. */
    static int port(String text, Consumer<String> warning) {
        int number = number("-p", text, warning);
        int port = number & 0xFFFF;
        if (port != number) {
            warning.accept("-p %d is read as %d, as rping reads it.".formatted(number, port));
        }
        return port;
    }
}
