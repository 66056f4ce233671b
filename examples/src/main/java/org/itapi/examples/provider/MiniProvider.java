package org.itapi.examples.provider;

import java.net.InetAddress;
import java.util.List;
import java.util.ServiceLoader;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.Status;
import org.itapi.Transport;
import org.itapi.kit.SoftInfo;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;

/** The entry point, which {@code META-INF/services/org.itapi.spi.Provider} names. */
public final class MiniProvider implements Provider {
    static final String NAME = "mini";

    /** The kit tests every capability that is claimed here, and checks that the rest are refused. */
    static final AdapterInfo INFO = SoftInfo.of(NAME, Transport.OTHER, List.of(InetAddress.getLoopbackAddress()))
            .with(Capability.BREAK_CAUSES, Capability.EXACT_PRIVATE_DATA)
            .with(Limit.MESSAGE_SIZE, Frame.MAX_DATA);

    /** For {@link ServiceLoader}. */
    public MiniProvider() {}

    @Override
    public String name() {
        return NAME;
    }

    /** Ranks below every real provider, so that it never displaces one as the default. */
    @Override
    public int priority() {
        return Integer.MIN_VALUE;
    }

    @Override
    public List<AdapterInfo> adapters() {
        return List.of(INFO);
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        if (!adapter.equals(NAME)) {
            throw new ItException(
                    Status.ADAPTER_UNAVAILABLE, "There is no adapter '%s'. Use '%s'.".formatted(adapter, NAME));
        }
        return new MiniDevice(options, owner);
    }
}
