package org.itapi.shm;

import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.Transport;
import org.itapi.kit.SoftInfo;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;

/** The provider of the {@code shm} adapter. */
public final class ShmProvider implements Provider {
    static final String NAME = "shm";

    /** For {@link ServiceLoader}. */
    public ShmProvider() {}

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public int priority() {
        return 10;
    }

    @Override
    public List<AdapterInfo> adapters() {
        return List.of(problem()
                .map(why -> SoftInfo.unavailable(NAME, Transport.SHARED_MEMORY, why))
                .orElseGet(ShmDevice::describe));
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        Optional<String> problem =
                adapter.equals(NAME) ? problem() : Optional.of("There is no adapter '" + adapter + "'. Use 'shm'.");
        if (problem.isPresent()) {
            throw new ItException(Status.ADAPTER_UNAVAILABLE, problem.get());
        }
        try {
            return ShmDevice.open(options, owner);
        } catch (ExceptionInInitializerError | NoClassDefFoundError e) {
            throw new ItException(
                    Status.ADAPTER_UNAVAILABLE,
                    "The shm adapter cannot call libc. Start Java with --enable-native-access=ALL-UNNAMED, or =org.itapi.shm on the module path.",
                    e);
        }
    }

    private static Optional<String> problem() {
        String system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        return system.equals("Linux on amd64") || system.equals("Linux on aarch64")
                ? Optional.empty()
                : Optional.of("The shm adapter needs Linux on amd64 or aarch64, and this is " + system
                        + ". Use the iwarp adapter.");
    }
}
