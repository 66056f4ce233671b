package org.itapi.shm;

import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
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
    static final String ALLOCATIONS = "allocations";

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
        return List.of(Platform.problem(false)
                .map(why -> SoftInfo.unavailable(NAME, Transport.SHARED_MEMORY, why))
                .orElseGet(ShmDevice::describe));
    }

    @Override
    public Set<String> settings() {
        return Set.of(ALLOCATIONS);
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        Optional<String> problem = adapter.equals(NAME)
                ? Platform.problem(true)
                : Optional.of("There is no adapter '" + adapter + "'. Use 'shm'.");
        if (problem.isPresent()) {
            throw new ItException(Status.ADAPTER_UNAVAILABLE, problem.get());
        }
        return ShmDevice.open(options, owner);
    }
}
