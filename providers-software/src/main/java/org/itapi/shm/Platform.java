package org.itapi.shm;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.itapi.ItException;
import org.itapi.Status;

/** Tells why this host cannot run the adapter. It tries the features, because vendors add them to older kernels. */
final class Platform {
    private static final String NO_NATIVE_ACCESS =
            "The shm adapter cannot call libc. Start Java with --enable-native-access=ALL-UNNAMED, or =org.itapi.shm on the module path.";

    private Platform() {}

    /** @param opening whether libc will be called anyway; a mere listing must not cause the JVM's warning about that */
    static Optional<String> problem(boolean opening) {
        String system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        if (!system.equals("Linux on amd64") && !system.equals("Linux on aarch64")) {
            return Optional.of("The shm adapter needs Linux on amd64 or aarch64, and this is " + system
                    + ". Use the iwarp adapter.");
        }
        String kernel = System.getProperty("os.version", "");
        if (!opening && !Platform.class.getModule().isNativeAccessEnabled() && isRecent(kernel)) {
            return Optional.empty();
        }
        try {
            return Libc.missingFunction()
                    .map(name ->
                            "The C library has no %s, which the shm adapter needs. Use glibc 2.17 or later, or the iwarp adapter."
                                    .formatted(name))
                    .or(() -> trySealedMemory(kernel));
        } catch (ExceptionInInitializerError | NoClassDefFoundError e) {
            return Optional.of(NO_NATIVE_ACCESS);
        }
    }

    static boolean isRecent(String kernel) {
        Matcher version = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})").matcher(kernel);
        return version.lookingAt()
                && Integer.parseInt(version.group(1)) * 10_000 + Integer.parseInt(version.group(2)) >= 50_001;
    }

    private static Optional<String> trySealedMemory(String kernel) {
        int file = -1;
        try {
            file = SharedFile.create("probe", 0);
            SharedFile.sealWrites(file);
            return Optional.empty();
        } catch (ItException e) {
            // A shortage may pass, and whoever meets it is told.
            return e.status() == Status.NO_RESOURCES
                    ? Optional.empty()
                    : Optional.of(
                            "The shm adapter needs sealed shared memory, as in Linux 5.1 or later, and this kernel (%s) or its sandbox refuses that with errno %d. Use a newer kernel, allow memfd_create and fcntl, or use the iwarp adapter."
                                    .formatted(kernel, e.failure().vendorCode().orElse(0)));
        } finally {
            Libc.close(file);
        }
    }
}
