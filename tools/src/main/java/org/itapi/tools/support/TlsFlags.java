package org.itapi.tools.support;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.itapi.ItException;
import org.itapi.TlsOptions;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The options that turn TLS on. Each is the setting of {@link TlsOptions#ofSettings} that has its name. */
final class TlsFlags {
    private final Map<String, String> settings = new TreeMap<>();

    @Option(
            names = "--tls-cert",
            paramLabel = "FILE",
            description = "iwarp: use TLS, with this PEM certificate and its chain. Needs --tls-key and --tls-ca.")
    void certificate(String file) {
        settings.put("cert", file);
    }

    @Option(names = "--tls-key", paramLabel = "FILE", description = "The certificate's key, as PEM in PKCS#8.")
    void key(String file) {
        settings.put("key", file);
    }

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            description = "The authorities that may vouch for the peer, as PEM.")
    void authorities(String file) {
        settings.put("ca", file);
    }

    @Option(
            names = "--tls-store",
            paramLabel = "FILE",
            description = "iwarp: use TLS, with a PKCS#12 store in place of --tls-cert and --tls-key.")
    void store(String file) {
        settings.put("store", file);
    }

    @Option(
            names = "--tls-password-file",
            paramLabel = "FILE",
            description = "A file whose first line is the store's password.")
    void passwordFile(String file) {
        settings.put("password-file", file);
    }

    @Option(
            names = "--tls-name",
            paramLabel = "NAME",
            description = "The DNS name, IP address or URI that the peer's certificate must have. By default a client"
                    + " wants the host that it calls, and a server takes any.")
    void peerName(String name) {
        settings.put("name", name);
    }

    Optional<TlsOptions> options(CommandSpec command) {
        if (settings.isEmpty()) {
            return Optional.empty();
        }
        boolean store = settings.containsKey("store");
        for (String name : List.of("cert", "key", "ca")) {
            Usage.require(
                    command,
                    store || settings.containsKey(name),
                    "--tls-%s is missing. Give --tls-cert, --tls-key and --tls-ca, or --tls-store.".formatted(name));
        }
        try {
            return Optional.of(TlsOptions.ofSettings(settings));
        } catch (ItException e) {
            throw new ParameterException(command.commandLine(), e.failure().message(), e);
        }
    }

    List<String> arguments() {
        return settings.entrySet().stream()
                .map(setting -> "--tls-" + setting.getKey() + "=" + setting.getValue())
                .toList();
    }
}
