package org.itapi.it.place;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.itapi.testing.Child;
import org.itapi.testing.Node;

/** Copies of the programs as jars: another user can read those, and class-data sharing takes no folders. */
record StagedPrograms(String classPath) {
    /** A class from each part that the programs need. */
    private static final List<String> PARTS = List.of(
            "org.itapi.InterfaceAdapter",
            "org.itapi.cm.EndpointMachine",
            "org.itapi.kit.SoftDevice",
            "org.itapi.shm.ShmProvider",
            "org.itapi.iwarp.IwarpProvider",
            "org.itapi.roce.RoceProvider",
            "org.itapi.examples.LogReplica",
            "com.lmax.disruptor.RingBuffer",
            Node.class.getName(),
            StagedPrograms.class.getName());

    static StagedPrograms in(Path folder) throws Exception {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        var jars = new ArrayList<String>();
        for (String part : PARTS) {
            Class<?> type = Class.forName(part, false, StagedPrograms.class.getClassLoader());
            Path source = Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
            Path jar = folder.resolve(part + ".jar");
            if (Files.isDirectory(source)) {
                String what = type == StagedPrograms.class || type == Node.class
                        ? type.getPackageName().replace('.', '/')
                        : ".";
                ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
                assertEquals(0, tool.run(System.out, System.err, "c0f", jar.toString(), "-C", source.toString(), what));
            } else {
                Files.copy(source, jar);
            }
            Files.setPosixFilePermissions(jar, PosixFilePermissions.fromString("rw-r--r--"));
            jars.add(jar.toString());
        }
        return new StagedPrograms(String.join(File.pathSeparator, jars));
    }

    /** Returns the command; a JVM flag may be added at index 1. */
    ProcessBuilder java(Class<?> main, Object... arguments) {
        return Child.java(
                List.of(), List.of("-Xmx128m", "-XX:TieredStopAtLevel=1", "-Xlog:disable"), classPath, main, arguments);
    }

    /** Waits until a program says where it listens. */
    static InetSocketAddress awaitAddress(Child program) {
        return new InetSocketAddress(Node.LOOPBACK, Integer.parseInt(program.awaitLine("Listening on port ")));
    }
}
