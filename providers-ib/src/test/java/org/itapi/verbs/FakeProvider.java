package org.itapi.verbs;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;

/** Puts the verbs provider, on a {@link FakeVerbs}, behind the public API. It has no adapter unless one is being opened. */
public final class FakeProvider implements Provider {
    private static final ThreadLocal<FakeVerbs> OPENING = new ThreadLocal<>();

    /** Called by the service loader. */
    public FakeProvider() {}

    static InterfaceAdapter open(FakeVerbs verbs) {
        return open(verbs, Map.of());
    }

    static InterfaceAdapter open(FakeVerbs verbs, Map<String, String> settings) {
        AdapterOptions options = AdapterOptions.defaults();
        for (var setting : settings.entrySet()) {
            options = options.withSetting(setting.getKey(), setting.getValue());
        }
        OPENING.set(verbs);
        try {
            return InterfaceAdapter.open("fake", options);
        } finally {
            OPENING.remove();
        }
    }

    @Override
    public String name() {
        return "fake";
    }

    @Override
    public int priority() {
        return 0;
    }

    @Override
    public List<AdapterInfo> adapters() {
        return List.of(Description.unavailable(name(), "Only tests open this adapter."));
    }

    @Override
    public Set<String> settings() {
        return new VerbsProvider().settings();
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        FakeVerbs verbs = OPENING.get();
        if (verbs == null) {
            throw new ItException(Status.ADAPTER_UNAVAILABLE, "Only tests open this adapter.");
        }
        return new VerbsProvider(() -> verbs)
                .open(
                        verbs.hasOtherDevice ? VerbsProvider.NAME : VerbsProvider.PREFIX + FakeVerbs.DEVICE,
                        options,
                        owner);
    }
}
