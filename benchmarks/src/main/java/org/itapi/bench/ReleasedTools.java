package org.itapi.bench;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.itapi.tools.support.CommandFailure;

/** An earlier {@code tools} jar, to run unchanged on this checkout's other jars. */
record ReleasedTools(String name, Path jar) {
    /** Takes a jar as it is, and builds a commit's once, under a folder. */
    static ReleasedTools of(String jarOrCommit, Path folder) throws IOException {
        Path given = Path.of(jarOrCommit);
        if (Files.isRegularFile(given)) {
            return new ReleasedTools(given.getFileName().toString(), given);
        }
        String commit;
        try {
            commit = run("git", "rev-parse", "--verify", "--short", jarOrCommit + "^{commit}");
        } catch (CommandFailure e) {
            throw new CommandFailure("--released takes a tools jar or a commit, not '%s'.".formatted(jarOrCommit), e);
        }
        Path jar = folder.resolve("tools-" + commit + ".jar");
        if (!Files.exists(jar)) {
            System.err.println("Building the tools of " + commit);
            Files.createDirectories(folder);
            build(commit, jar);
        }
        return new ReleasedTools(commit, jar);
    }

    /** Returns a {@code java} command line with this jar in place of the checkout's. */
    List<String> inPlaceOfOurs(List<String> java) {
        var path = new ArrayList<>(List.of(jar.toString()));
        int at = java.indexOf("-cp") + 1;
        Stream.of(java.get(at).split(File.pathSeparator))
                .filter(entry -> !isToolsJar(Path.of(entry)))
                .forEach(path::add);
        var command = new ArrayList<>(java);
        command.set(at, String.join(File.pathSeparator, path));
        return command;
    }

    private static void build(String commit, Path jar) throws IOException {
        Path tree = Files.createTempDirectory("itapi-released");
        try {
            Path archive = tree.resolve("sources.tar");
            run("git", "archive", "-o", archive, commit);
            run("tar", "-xf", archive, "-C", tree);
            run("mvn", "-B", "-q", "-f", tree, "-Dquick", "-Dmaven.test.skip", "-pl", "tools", "-am", "package");
            try (Stream<Path> built = Files.list(tree.resolve("tools/target"))) {
                Files.move(built.filter(ReleasedTools::isToolsJar).findAny().orElseThrow(), jar);
            }
        } finally {
            run("rm", "-rf", tree);
        }
    }

    private static boolean isToolsJar(Path file) {
        return file.getFileName().toString().matches("tools-.*\\.jar");
    }

    private static String run(Object... command) {
        try (var program = new Program(Map.of(), Program.words(command))) {
            return program.finish(Duration.ofMinutes(10)).strip();
        }
    }
}
