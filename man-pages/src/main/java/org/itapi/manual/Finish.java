package org.itapi.manual;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Writes the alias pages, and checks what Asciidoctor made. Argument: the module's folder. */
public final class Finish {
    private static final Pattern LINK = Pattern.compile("<[^>]* (?:href|src)=\"([^\":]+)\"");

    /** Asciidoctor loads groff's macros for links, which mandoc refuses. It also defines portable ones. */
    private static final Pattern GROFF_LINKS = Pattern.compile("(?ms)^\\.if [^\n]*\n\\. +mso www\\.tmac.*?^\\.\\\\}\n");

    private Finish() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path module = Path.of(arguments[0]);
        Path man = module.resolve("target/man");
        var problems = new Problems();
        var files = new ArrayList<Path>();
        for (Page page : Page.readAll(module)) {
            String suffix = "." + page.section();
            Path file = man.resolve(page.path() + suffix);
            files.add(file);
            Files.writeString(file, GROFF_LINKS.matcher(Files.readString(file)).replaceFirst(""));
            // Asciidoctor's own aliases leave out the folder, which mandoc's man needs.
            for (String alias : page.names().subList(1, page.names().size())) {
                Folders.write(file.resolveSibling(alias + suffix), ".so " + page.path() + suffix + "\n");
            }
        }
        checkLinks(module.resolve("target/site"), problems);
        if (!lint(files, problems)) {
            System.out.println("[WARNING] SKIPPED: mandoc -Tlint, because mandoc is not installed.");
        }
        problems.exitIfAny();
    }

    static void checkLinks(Path site, Problems problems) throws IOException {
        for (Path file : Folders.below(site)) {
            if (file.toString().endsWith(".html")) {
                for (var link : LINK.matcher(Files.readString(file)).results().toList()) {
                    String[] parts = link.group(1).split("#", 2);
                    Path target = parts[0].isEmpty() ? file : file.resolveSibling(parts[0]);
                    if (!Files.isRegularFile(target)
                            || (parts.length > 1 && !Files.readString(target).contains("id=\"" + parts[1] + "\""))) {
                        problems.add(site.relativize(file).toString(), "dead link to " + link.group(1));
                    }
                }
            }
        }
    }

    /** Returns false if there is no mandoc to run. */
    static boolean lint(List<Path> files, Problems problems) throws IOException, InterruptedException {
        Optional<Path> mandoc = Stream.of(
                        System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, "mandoc"))
                .filter(Files::isExecutable)
                .findFirst();
        if (mandoc.isEmpty()) {
            return false;
        }
        var command = new ArrayList<>(List.of(mandoc.get().toString(), "-Tlint", "-Werror"));
        files.forEach(file -> command.add(file.toString()));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            problems.add("mandoc -Tlint", output.strip());
        }
        return true;
    }
}
