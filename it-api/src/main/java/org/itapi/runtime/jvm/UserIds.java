package org.itapi.runtime.jvm;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What a user ID from Linux proves. A user namespace shows every user that it does not map under one ID, as a rule 65534. */
public final class UserIds {
    /** No user's ID. */
    public static final int NONE = -1;

    private static final int USUAL_OVERFLOW = 65_534;
    private static final long ALL_IDS = 0xFFFF_FFFFL;

    /** A process with threads cannot change its user namespace. */
    private static final int AMBIGUOUS = ambiguous(Path.of("/proc"));

    private UserIds() {}

    /** Tells whether several users may be behind an ID. */
    public static boolean isAmbiguous(int user) {
        return user == AMBIGUOUS || user == NONE;
    }

    static int ambiguous(Path proc) {
        Path map = proc.resolve("self/uid_map");
        // A kernel without user namespaces has no map.
        if (Files.exists(proc.resolve("self")) && Files.notExists(map)) {
            return NONE;
        }
        long mapped = 0;
        for (String line : KernelFiles.lines(map)) {
            List<String> range = KernelFiles.words(line);
            mapped += KernelFiles.parse(range.getLast()).orElse(0);
        }
        return mapped >= ALL_IDS
                ? NONE
                : (int) KernelFiles.number(proc.resolve("sys/kernel/overflowuid"))
                        .orElse(USUAL_OVERFLOW);
    }
}
