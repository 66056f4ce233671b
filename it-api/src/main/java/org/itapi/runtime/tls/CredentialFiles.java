package org.itapi.runtime.tls;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.jvm.GuardedLogger;
import org.jspecify.annotations.Nullable;

/** Gives the context for what some files hold now. It compares contents, as a file's time can miss a change. */
public final class CredentialFiles implements Supplier<SSLContext> {
    private static final System.Logger LOG = new GuardedLogger("org.itapi.tls");
    private static final Set<String> PEM = Set.of("cert", "key", "ca");
    private static final Set<String> STORE = Set.of("store", "password-file", "ca");

    private final List<Path> paths;
    private final Function<List<CredentialFile>, SSLContext> loader;
    private List<CredentialFile> contents;
    private SSLContext context;
    private @Nullable String complaint;

    private CredentialFiles(Stream<@Nullable Path> paths, Function<List<CredentialFile>, SSLContext> loader) {
        this.paths = paths.filter(Objects::nonNull).toList();
        this.loader = loader;
        contents = read();
        context = loader.apply(contents);
    }

    public static CredentialFiles ofStore(Path store, char[] password, @Nullable Path authorities) {
        char[] secret = password.clone();
        return new CredentialFiles(
                Stream.of(Objects.requireNonNull(store), authorities),
                files -> Credentials.ofStore(files.getFirst(), secret, authorities == null ? null : files.getLast()));
    }

    public static CredentialFiles ofSettings(Map<String, String> settings) {
        Function<String, @Nullable Path> path = name -> settings.containsKey(name) ? Path.of(settings.get(name)) : null;
        if (settings.keySet().equals(PEM)) {
            return new CredentialFiles(
                    Stream.of("cert", "key", "ca").map(path),
                    files -> Credentials.ofPem(files.get(0), files.get(1), files.get(2)));
        }
        if (!settings.containsKey("store") || !STORE.containsAll(settings.keySet())) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "TLS was given the files %s. Give cert, key and ca; or store, with password-file and ca if it needs them."
                            .formatted(new TreeSet<>(settings.keySet())));
        }
        boolean hasPassword = settings.containsKey("password-file");
        boolean hasAuthorities = settings.containsKey("ca");
        return new CredentialFiles(
                Stream.of("store", "password-file", "ca").map(path),
                files -> Credentials.ofStore(
                        files.getFirst(),
                        hasPassword ? files.get(1).password() : new char[0],
                        hasAuthorities ? files.getLast() : null));
    }

    /** Refuses a caller's context that could make no connection. */
    public static void requireUsable(SSLContext context) {
        try {
            if (List.of(context.getSupportedSSLParameters().getProtocols()).contains("TLSv1.3")) {
                return;
            }
        } catch (IllegalStateException e) {
            throw new ItException(
                    Status.INVALID_ARGUMENT, "The SSLContext is not initialized. Call its init first.", e);
        }
        throw new ItException(
                Status.INVALID_ARGUMENT, "The SSLContext lacks TLS 1.3. Use SSLContext.getInstance(\"TLSv1.3\").");
    }

    @Override
    public synchronized SSLContext get() {
        try {
            List<CredentialFile> now = read();
            if (!IntStream.range(0, now.size()).allMatch(i -> now.get(i).isSameAs(contents.get(i)))) {
                contents = now;
                context = loader.apply(now);
                complaint = null;
                LOG.log(System.Logger.Level.INFO, "New connections use the new contents of {0}", this);
            }
        } catch (ItException e) {
            // A key and its certificate cannot be replaced at one stroke.
            if (!e.failure().message().equals(complaint)) {
                complaint = e.failure().message();
                LOG.log(System.Logger.Level.WARNING, "The last good certificate stays in use. {0}", complaint);
            }
        }
        return context;
    }

    private List<CredentialFile> read() {
        return paths.stream().map(CredentialFile::read).toList();
    }

    @Override
    public String toString() {
        return String.join(", ", paths.stream().map(Path::toString).toList());
    }
}
