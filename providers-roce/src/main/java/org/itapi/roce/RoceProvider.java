package org.itapi.roce;

import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;

/** Provides the adapter {@code roce}, which needs nothing but UDP port 4791. */
public final class RoceProvider implements Provider {
    static final String NAME = "roce";
    static final String MTU = "mtu";

    /** For {@link ServiceLoader}. */
    public RoceProvider() {}

    @Override
    public String name() {
        return NAME;
    }

    /** Below all others: it takes a port that a host has only one of. */
    @Override
    public int priority() {
        return 0;
    }

    @Override
    public List<AdapterInfo> adapters() {
        return List.of(RoceInfo.now());
    }

    @Override
    public Set<String> settings() {
        return Set.of(MTU);
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        if (!adapter.equals(NAME)) {
            throw new ItException(
                    Status.ADAPTER_UNAVAILABLE,
                    "There is no adapter '" + adapter + "'. This provider's only one is 'roce'.");
        }
        return RoceDevice.open(options, owner);
    }
}
