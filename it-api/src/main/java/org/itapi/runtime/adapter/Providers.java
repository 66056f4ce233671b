package org.itapi.runtime.adapter;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Port;
import org.itapi.Status;
import org.itapi.Transport;
import org.itapi.runtime.handle.Log;
import org.itapi.runtime.settings.Configuration;
import org.itapi.runtime.settings.Settings;
import org.itapi.spi.Provider;

/** Finds providers and opens their adapters. */
public final class Providers {

    private Providers() {}

    /** See {@link InterfaceAdapter#list()}. */
    public static List<AdapterInfo> list() {
        return Discovery.run().providers().stream()
                .flatMap(provider -> provider.adapters().stream())
                .toList();
    }

    /** Reads the settings anew, without judging them. */
    public static Configuration configuration() {
        return Configuration.read(Discovery.run().providers());
    }

    /** Returns the name that {@link InterfaceAdapter#open()} opens. */
    public static String defaultAdapter() {
        List<Provider> providers = Discovery.run().providers();
        OperatorDefaults.read(providers);
        String named = Settings.ADAPTER.given().orElse(null);
        if (named != null) {
            Log.LOG.log(
                    System.Logger.Level.INFO,
                    "Using adapter {0}, named by {1}",
                    named,
                    Settings.ADAPTER.source().orElse("a setting"));
            return asSpelledByItsProvider(named, providers);
        }
        for (Provider provider : providers) {
            for (AdapterInfo info : provider.adapters()) {
                if (canConnect(info)) {
                    Log.LOG.log(
                            System.Logger.Level.INFO,
                            "Using adapter {0}; set ITAPI_ADAPTER to choose another",
                            info.name());
                    return info.name();
                }
            }
        }
        throw unavailable("No adapter has a port that is up and has an address.");
    }

    /** Only the provider's part is matched in any case, since devices may differ by theirs. */
    private static String asSpelledByItsProvider(String typed, List<Provider> providers) {
        String first = typed.split(":", -1)[0];
        List<String> names = providers.stream()
                .map(Provider::name)
                .filter(first::equalsIgnoreCase)
                .toList();
        return names.size() == 1 ? names.getFirst() + typed.substring(first.length()) : typed;
    }

    /** A card's port is often up with no address but a link-local one, and then every connect fails. */
    static boolean canConnect(AdapterInfo info) {
        boolean needsAddress = info.transport() == Transport.INFINIBAND || info.transport() == Transport.IWARP;
        return info.isAvailable()
                && info.ports().stream()
                        .filter(Port::isUp)
                        .anyMatch(port -> !needsAddress
                                || port.addresses().stream().anyMatch(address -> !address.isLinkLocalAddress()));
    }

    /** See {@link InterfaceAdapter#open(String, AdapterOptions)}. */
    public static InterfaceAdapter open(String name, AdapterOptions options) {
        List<Provider> providers = Discovery.run().providers();
        Configuration configuration = OperatorDefaults.read(providers);
        for (Provider provider : providers) {
            if (name.equals(provider.name()) || name.startsWith(provider.name() + ":")) {
                for (String setting : options.settings().keySet()) {
                    if (!provider.settings().contains(setting)) {
                        throw new ItException(
                                Status.INVALID_ARGUMENT,
                                "Adapter %s has no setting '%s'. Use one of %s."
                                        .formatted(name, setting, new TreeSet<>(provider.settings())));
                    }
                }
                return new Adapter(provider, name, OperatorDefaults.complete(options, configuration, provider, name))
                        .publish();
            }
        }
        throw unavailable("There is no adapter '" + name + "'.");
    }

    private static ItException unavailable(String what) {
        var names = list().stream()
                .filter(AdapterInfo::isAvailable)
                .map(AdapterInfo::name)
                .toList();
        String remedy = names.isEmpty()
                ? " Put a provider's jar, such as providers-iwarp, on the class path or the module path."
                : " Use one of " + names + ", or add the provider's jar; 'itapi info' tells more.";
        Set<String> failures = Discovery.run().failures();
        return new ItException(
                Status.ADAPTER_UNAVAILABLE,
                what
                        + remedy
                        + " A merged jar must keep the provider's classes, and merge the files META-INF/services/"
                        + Provider.class.getName() + "."
                        + (failures.isEmpty() ? "" : " These providers cannot be loaded: " + failures + "."));
    }
}
