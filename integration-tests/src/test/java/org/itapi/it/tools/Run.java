package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.itapi.tools.Main;

/** How a command ended. */
record Run(int status, String out, String err) {
    /** Runs {@code itapi} in this JVM, with a command line whose words have no spaces. */
    static Run itapi(String commandLine) {
        var out = new StringWriter();
        var err = new StringWriter();
        int status = Main.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(commandLine.isEmpty() ? new String[0] : commandLine.split(" "));
        return new Run(status, out.toString(), err.toString());
    }

    Run succeeded() {
        assertEquals(0, status, this::toString);
        return this;
    }

    /** Checks that it ended with a status and a message, and without a result or a stack trace. */
    void failed(int expectedStatus, String message) {
        assertEquals(expectedStatus, status, this::toString);
        assertTrue(err.contains(message), this::toString);
        assertEquals("", out);
        assertFalse(err.contains("\tat ") || err.contains("Exception"), err);
    }

    /** Returns a number from the one JSON object that is the whole output. */
    double number(String field) {
        assertTrue(out.matches("\\{.*}\\R"), out);
        Matcher found = Pattern.compile("\"" + field + "\":([0-9.]+)[,}]").matcher(out);
        assertTrue(found.find(), () -> "no " + field + " in " + out);
        return Double.parseDouble(found.group(1));
    }
}
