package org.itapi.verbs;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Port;
import org.itapi.Status;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;
import org.jspecify.annotations.Nullable;

/** The adapters {@code verbs:DEVICE}: InfiniBand, RoCE and iWARP devices, through libibverbs and librdmacm. */
public final class VerbsProvider implements Provider {
    static final String NAME = "verbs";
    static final String PREFIX = NAME + ":";

    private final Supplier<Library> loader;
    private @Nullable Native loaded;

    /** Makes the provider. The libraries are loaded when it is first asked for an adapter. */
    public VerbsProvider() {
        this(() -> new SystemLibrary(SystemLibrary.VERBS, SystemLibrary.CM));
    }

    VerbsProvider(Supplier<Library> loader) {
        this.loader = loader;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public int priority() {
        return 100;
    }

    @Override
    public List<AdapterInfo> adapters() {
        try {
            Native c = load();
            var adapters = new ArrayList<AdapterInfo>();
            for (String device : Card.names(c)) {
                adapters.add(describe(c, device));
            }
            if (adapters.isEmpty()) {
                adapters.add(Description.unavailable(NAME, Survey.whyNoDevice(Path.of("/sys/class/infiniband"))));
            }
            return adapters;
        } catch (ItException e) {
            return List.of(Description.unavailable(NAME, e.failure().message()));
        }
    }

    private static AdapterInfo describe(Native c, String device) {
        try (var card = new Card(c, device, Settings.DEFAULTS);
                Owned channel = CmId.createChannel(c)) {
            return Survey.describe(card, channel);
        } catch (ItException e) {
            return Description.unavailable(PREFIX + device, e.failure().message());
        }
    }

    @Override
    public Set<String> settings() {
        return Settings.NAMES;
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        Settings settings = Settings.parse(options.settings());
        String device = (adapter.equals(NAME) ? best() : adapter).substring(PREFIX.length());
        try {
            return new VerbsDevice(load(), device, settings, owner);
        } catch (ItException e) {
            OptionalLong errno = e.failure().vendorCode();
            if (errno.isEmpty() && (e.status() == Status.UNSUPPORTED || e.status() == Status.LIMIT_EXCEEDED)) {
                throw e; // The adapter is there, and has refused a setting.
            }
            Failure failure = Failure.of(Status.ADAPTER_UNAVAILABLE, e.failure().message());
            throw new ItException(errno.isPresent() ? failure.withVendorCode(errno.getAsLong()) : failure);
        }
    }

    /** Returns the first adapter with a port that is up and has an address, or failing that with one that is up. */
    private String best() {
        List<AdapterInfo> all = adapters();
        return first(all, port -> port.addresses().stream().anyMatch(address -> !address.isLinkLocalAddress()))
                .or(() -> first(all, _ -> true))
                .orElseThrow(() -> new ItException(
                        Status.ADAPTER_UNAVAILABLE,
                        all.stream()
                                .flatMap(adapter -> adapter.problems().stream())
                                .collect(Collectors.joining(" "))));
    }

    private static Optional<String> first(List<AdapterInfo> adapters, Predicate<Port> suits) {
        return adapters.stream()
                .filter(adapter -> adapter.ports().stream().filter(Port::isUp).anyMatch(suits))
                .map(AdapterInfo::name)
                .findFirst();
    }

    private synchronized Native load() {
        if (loaded == null) {
            loaded = new Native(loader.get());
        }
        return loaded;
    }
}
