package org.itapi.spi;

import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;

/** A source of adapters, found with {@link ServiceLoader}. Its constructor must load no native code. */
public interface Provider {
    /** Returns the provider's name. Its adapters have that name, or {@code name:device}. */
    String name();

    /** Returns the rank for choosing a default adapter: verbs has 100, iwarp 50 and shm 10. */
    int priority();

    /** Lists the adapters. With none, it returns one unavailable entry that says why. It does not throw. */
    List<AdapterInfo> adapters();

    /** Returns the names that {@link AdapterOptions#withSetting} may have. The runtime refuses others. */
    default Set<String> settings() {
        return Set.of();
    }

    /** Opens an adapter whose name is this provider's, or starts with it and a colon. */
    Device open(String adapter, AdapterOptions options, DeviceOwner owner);
}
