package org.itapi.runtime.adapter;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.ItException;
import org.itapi.MemoryOptions;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.Transport;
import org.itapi.runtime.handle.Log;
import org.itapi.runtime.ring.SeparateCalls;
import org.itapi.runtime.settings.Configuration;
import org.itapi.runtime.settings.Setting;
import org.itapi.runtime.settings.Settings;
import org.itapi.spi.Provider;

/** Applies the settings that depend on the adapter or the call, where the code has left the choice open. */
final class OperatorDefaults {
    private static final MethodHandle CHOSE_USERS = question(AdapterOptions.class, "choseKnownUsersOnly");
    private static final MethodHandle CHOSE_PAGES = question(MemoryOptions.class, "choseHugePages");
    private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

    private OperatorDefaults() {}

    /** Reads the settings anew, warns once of each unknown name, and refuses bad values. */
    static Configuration read(List<Provider> providers) {
        Configuration configuration = Configuration.read(providers);
        configuration.unknownNames().forEach(OperatorDefaults::warnOnce);
        if (!configuration.problems().isEmpty()) {
            throw new ItException(Status.INVALID_ARGUMENT, String.join(" ", configuration.problems()));
        }
        return configuration;
    }

    static AdapterOptions complete(AdapterOptions asked, Configuration configuration, Provider provider, String name) {
        AdapterOptions options = asked;
        for (String own : provider.settings()) {
            Optional<String> given = configuration.of(provider, own);
            if (given.isPresent() && !asked.settings().containsKey(own)) {
                options = options.withSetting(own, given.get());
            }
        }
        if (Settings.KNOWN_USERS_ONLY.get() && !ask(CHOSE_USERS, asked) && has(provider, name, Capability.PEER_USERS)) {
            options = options.withKnownUsersOnly(true);
        }
        if (asked.tls().isEmpty()) {
            options = withTls(options, provider, name);
        }
        if (Settings.CAPTURE.given().isPresent()
                && asked.capture().isEmpty()
                && has(provider, name, Capability.CAPTURE)) {
            Path file = createCapture(Settings.CAPTURE.get());
            Log.LOG.log(
                    System.Logger.Level.WARNING,
                    "Writing the traffic of {0}, payloads and keys included, to {1}",
                    name,
                    file);
            options = options.withCapture(file);
        }
        return options;
    }

    private static AdapterOptions withTls(AdapterOptions options, Provider provider, String name) {
        var given = new HashMap<String, String>();
        for (Setting<?> row : Settings.TLS) {
            row.given().ifPresent(value -> given.put(row.name().replaceFirst(".*\\.", ""), value.toString()));
        }
        // Shared memory crosses no network.
        if (given.isEmpty() || is(provider, name, info -> info.transport() == Transport.SHARED_MEMORY)) {
            return options;
        }
        if (!has(provider, name, Capability.TLS)) {
            throw new ItException(
                    Status.UNSUPPORTED,
                    "The settings itapi.tls.* ask for TLS, which adapter %s lacks. Use iwarp, or unset them to send clear text."
                            .formatted(name));
        }
        try {
            return options.withTls(TlsOptions.ofSettings(given));
        } catch (ItException e) {
            throw new ItException(
                    e.status(),
                    "The settings itapi.tls.* cannot be used. " + e.failure().message());
        }
    }

    /** Tells whether the operator, and not the code, wants an allocation on huge pages. */
    static boolean prefersHugePages(long size, MemoryOptions options) {
        Optional<Integer> from = Settings.HUGE_PAGES_FROM.given();
        return from.isPresent() && size >= from.get() && !ask(CHOSE_PAGES, options);
    }

    static void noteNoHugePages(ItException refusal) {
        if (WARNED.add(Settings.HUGE_PAGES_FROM.name())) {
            Log.LOG.log(
                    System.Logger.Level.WARNING,
                    "Using ordinary pages despite {0}. {1}",
                    Settings.HUGE_PAGES_FROM.name(),
                    refusal.failure().message());
        }
    }

    private static void warnOnce(String warning) {
        if (WARNED.add(warning)) {
            Log.LOG.log(System.Logger.Level.WARNING, "{0}", warning);
        }
    }

    private static boolean has(Provider provider, String name, Capability capability) {
        return is(provider, name, info -> info.has(capability));
    }

    private static boolean is(Provider provider, String name, Predicate<AdapterInfo> test) {
        return provider.adapters().stream()
                .anyMatch(info -> (info.name().equals(name) || provider.name().equals(name)) && test.test(info));
    }

    /** Every adapter of every process that inherits the setting gets a file of its own, which only its owner may read. */
    private static Path createCapture(Path named) {
        FileAttribute<?>[] rights =
                named.getFileSystem().supportedFileAttributeViews().contains("posix")
                        ? new FileAttribute<?>[] {
                            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))
                        }
                        : new FileAttribute<?>[0];
        try {
            if (Files.isDirectory(named)) {
                throw new IOException("it is a folder");
            }
            String name = named.getFileName().toString();
            for (int number = 1; ; number++) {
                try {
                    return Files.createFile(
                            number == 1
                                    ? named
                                    : named.resolveSibling(name.replaceFirst("(\\.\\w+)?$", "-" + number + "$1")),
                            rights);
                } catch (FileAlreadyExistsException taken) {
                    // The next number may be free.
                }
            }
        } catch (IOException e) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "The setting %s is '%s', which cannot be made (%s). Name a file in a folder that this user may write to."
                            .formatted(Settings.CAPTURE.source().orElseThrow(), named, e),
                    e);
        }
    }

    /** Finds a method that tells false from unset. It is not public, since no application needs it. */
    private static MethodHandle question(Class<?> options, String name) {
        try {
            return MethodHandles.privateLookupIn(options, MethodHandles.lookup())
                    .findVirtual(options, name, MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }

    private static boolean ask(MethodHandle question, Object options) {
        try {
            return (boolean) question.invoke(options);
        } catch (Throwable thrown) {
            throw SeparateCalls.rethrow(thrown);
        }
    }
}
