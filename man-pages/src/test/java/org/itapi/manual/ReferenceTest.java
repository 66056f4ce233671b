package org.itapi.manual;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReferenceTest {
    @TempDir
    Path folder;

    @Test
    void aSynopsisShowsWhatAMethodThrows() throws IOException {
        Files.writeString(
                folder.resolve("A.java"),
                "package p; public interface A { long size(); void flush(int from) throws IOException, TimeoutException; }");
        List<String> methods = Reference.synopsis(List.of(Api.read(folder)))
                .lines()
                .filter(line -> line.contains("("))
                .map(String::strip)
                .toList();
        assertEquals(List.of("long size();", "void flush(int from) throws IOException, TimeoutException;"), methods);
    }
}
