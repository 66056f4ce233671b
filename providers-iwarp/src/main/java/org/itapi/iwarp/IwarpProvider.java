package org.itapi.iwarp;

import java.util.List;
import java.util.ServiceLoader;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.Status;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;

/** Provides the adapter {@code iwarp}, which needs nothing but TCP. */
public final class IwarpProvider implements Provider {
    static final String NAME = "iwarp";

    /** For {@link ServiceLoader}. */
    public IwarpProvider() {}

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public int priority() {
        return 50;
    }

    @Override
    public List<AdapterInfo> adapters() {
        return List.of(IwarpDevice.describe(IwarpOptions.defaults()));
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        if (!adapter.equals(NAME)) {
            throw new ItException(
                    Status.ADAPTER_UNAVAILABLE,
                    "There is no adapter '" + adapter + "'. This provider's only one is 'iwarp'.");
        }
        return IwarpDevice.open(options, owner);
    }
}
