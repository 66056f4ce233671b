package org.itapi.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.itapi.tools.support.Json;

/** Writes each sample to a file as it comes, so that a run that was stopped can go on. */
final class Journal {
    private final Path file;
    private final List<String> earlier;
    private boolean appends;

    Journal(Path file, boolean resume) throws IOException {
        this.file = file;
        earlier = resume && Files.exists(file) ? Files.readAllLines(file) : List.of();
        appends = resume;
    }

    /** Makes a probe that starts with the samples that the file has under its key. */
    Probe probe(Object key, String name, Supplier<List<Map<String, Double>>> run) {
        String prefix = key + "\t";
        var probe = new Probe(name, () -> {
            List<Map<String, Double>> samples = run.get();
            write(samples.stream()
                    .map(sample -> prefix + Json.of(sample) + "\n")
                    .collect(Collectors.joining()));
            return samples;
        });
        earlier.stream()
                .filter(line -> line.startsWith(prefix))
                .forEach(line -> probe.add(Program.figures(line.substring(prefix.length()))));
        return probe;
    }

    private void write(String lines) {
        try {
            Files.createDirectories(file.toAbsolutePath().getParent());
            Files.writeString(
                    file,
                    lines,
                    StandardOpenOption.CREATE,
                    appends ? StandardOpenOption.APPEND : StandardOpenOption.TRUNCATE_EXISTING);
            appends = true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
