package org.itapi.runtime.jvm;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** Reads Linux's small text files under /proc and /sys. One that is missing or unreadable has no lines. */
public final class KernelFiles {
    private KernelFiles() {}

    public static List<String> lines(Path file) {
        // Not a channel, which an interrupt would close.
        try (var in = new FileInputStream(file.toFile())) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
        } catch (IOException e) {
            return List.of();
        }
    }

    /** Returns the number that a file holds; none for a word such as "max". */
    static OptionalLong number(Path file) {
        List<String> lines = lines(file);
        return lines.isEmpty() ? OptionalLong.empty() : parse(lines.getFirst());
    }

    /** Returns the number after a name, in bytes if it is given in kB. */
    static OptionalLong field(List<String> lines, String name) {
        for (String line : lines) {
            List<String> words = line.startsWith(name) ? words(line) : List.of();
            if (words.size() > 1 && words.getFirst().equals(name)) {
                OptionalLong value = parse(words.get(1));
                return value.isPresent() && words.getLast().equals("kB")
                        ? OptionalLong.of(value.getAsLong() * 1024)
                        : value;
            }
        }
        return OptionalLong.empty();
    }

    public static List<String> words(String line) {
        return List.of(line.strip().split("\\s+"));
    }

    static OptionalLong parse(String text) {
        try {
            return OptionalLong.of(Long.parseLong(text.strip()));
        } catch (NumberFormatException e) {
            return OptionalLong.empty();
        }
    }
}
