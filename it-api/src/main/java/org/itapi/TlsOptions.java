package org.itapi;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.itapi.runtime.tls.CredentialFiles;
import org.jspecify.annotations.Nullable;

/**
 * The certificate that one side of a TLS 1.3 connection shows, and the authorities that it trusts. Both sides must show
 * one. Files are read at once, and again for each new connection; while they are unusable, the last good ones serve.
 * Immutable. Needs {@link Capability#TLS}.
 *
 * <p>Manual: {@code it_tls_options(3)}.
 */
public final class TlsOptions {
    private static final String NAME = "name";

    private final Supplier<SSLContext> contexts;
    private final Map<String, String> files;
    private final @Nullable String peerName;

    private TlsOptions(Supplier<SSLContext> contexts, Map<String, String> files, @Nullable String peerName) {
        this.contexts = contexts;
        this.files = files;
        this.peerName = peerName;
    }

    /** Uses a context's key and trust managers, which may change their answers while it is in use. */
    public static TlsOptions of(SSLContext context) {
        CredentialFiles.requireUsable(context);
        return new TlsOptions(() -> context, Map.of(), null);
    }

    /**
     * Uses PEM files.
     *
     * @param certificates this side's certificate, and then any that lead from it to its authority
     * @param key its private key, in unencrypted PKCS#8
     * @param authorities the certificates of all who may vouch for a peer
     */
    public static TlsOptions ofPem(Path certificates, Path key, Path authorities) {
        return ofSettings(Map.of("cert", certificates.toString(), "key", key.toString(), "ca", authorities.toString()));
    }

    /** Uses a PKCS#12 store that has one private key, and the authorities as trusted entries. */
    public static TlsOptions ofPkcs12(Path store, char[] password) {
        return new TlsOptions(CredentialFiles.ofStore(store, password, null), Map.of(), null);
    }

    /** Uses a PKCS#12 store that has one private key, and the authorities of a PEM file. */
    public static TlsOptions ofPkcs12(Path store, char[] password, Path authorities) {
        return new TlsOptions(
                CredentialFiles.ofStore(store, password, Objects.requireNonNull(authorities)), Map.of(), null);
    }

    /**
     * Uses files that a configuration names: {@code cert}, {@code key} and {@code ca}; or {@code store}, with {@code
     * password-file} and {@code ca} if it needs them. {@code name} is as for {@link #withPeerName}.
     */
    public static TlsOptions ofSettings(Map<String, String> settings) {
        var files = new HashMap<>(settings);
        String name = files.remove(NAME);
        var options = new TlsOptions(CredentialFiles.ofSettings(files), Map.copyOf(files), null);
        return name == null ? options : options.withPeerName(name);
    }

    /** Returns what gives these options to {@link #ofSettings}. It is empty if they hold a context or a password. */
    public Map<String, String> settings() {
        var settings = new HashMap<>(files);
        if (peerName != null && !files.isEmpty()) {
            settings.put(NAME, peerName);
        }
        return Map.copyOf(settings);
    }

    /**
     * Sets a name, as for {@link PeerMatch#name}, that every peer's certificate must have. Without one, a connect wants
     * the host name or address that it was given, and a listener takes any name.
     */
    public TlsOptions withPeerName(String name) {
        return new TlsOptions(contexts, files, PeerNames.normalize(name));
    }

    /** Returns the name that every peer must prove, if set. */
    public Optional<String> peerName() {
        return Optional.ofNullable(peerName);
    }

    /** Returns the context for a new connection. It may read files. */
    public SSLContext context() {
        return contexts.get();
    }

    @Override
    public String toString() {
        return "TlsOptions[" + (contexts instanceof CredentialFiles ? contexts : "an SSLContext")
                + (peerName == null ? "" : ", peer " + peerName) + "]";
    }
}
