package org.itapi.bench.load;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.itapi.Access;

/** The time to close an adapter that has mapped 31,000 files, as a large shuffle leaves it. */
public final class MappedClose {
    private static final int FILES = 31_000;
    private static final int BYTES = 4096;

    private MappedClose() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = Files.createTempDirectory("itapi-bench");
        var files = new ArrayList<Path>();
        try {
            for (int i = 0; i < FILES; i++) {
                files.add(Files.write(folder.resolve(Integer.toString(i)), new byte[BYTES]));
            }
            Harness.report(arguments, () -> Map.of("close_s", seconds(arguments[0], files)));
        } finally {
            for (Path file : files) {
                Files.delete(file);
            }
            Files.delete(folder);
        }
    }

    private static double seconds(String adapter, List<Path> files) {
        long start;
        try (var host = new Host(adapter)) {
            files.forEach(file -> host.zone.map(file, 0, BYTES, FileChannel.MapMode.READ_ONLY, Access.REMOTE_READ));
            start = System.nanoTime();
        }
        return (System.nanoTime() - start) / 1e9;
    }
}
