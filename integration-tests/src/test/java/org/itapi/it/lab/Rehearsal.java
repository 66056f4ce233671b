package org.itapi.it.lab;

import java.io.File;
import java.io.IOException;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.itapi.conformance.Kit;
import org.itapi.conformance.Target;
import org.itapi.tools.Main;

/** Does on the host what the guest's JVMs do first, for the JVM to record in an ahead-of-time cache. */
public final class Rehearsal {
    private Rehearsal() {}

    /** Takes no arguments. */
    public static void main(String[] args) throws IOException, ClassNotFoundException {
        Kit.of(Target.of("iwarp")).withRules("CONNECT-1", "PROTECT-8", "LMR-1").run();
        // With no device here, the verbs provider would load next to nothing.
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            try (var jar = new ZipFile(entry)) {
                for (String name : jar.stream().map(ZipEntry::getName).toList()) {
                    if (name.matches("org/itapi/(verbs|runtime|tools/ping)/[\\w$]+\\.class")) {
                        Class.forName(name.replace(".class", "").replace('/', '.'));
                    }
                }
            }
        }
        Main.main(new String[] {"info"});
    }
}
