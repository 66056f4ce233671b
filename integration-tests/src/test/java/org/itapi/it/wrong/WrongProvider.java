package org.itapi.it.wrong;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.iwarp.IwarpProvider;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;

/** Adapters {@code wrong:N}: iwarp behind a membrane. Only the class loader of this package's test declares it. */
public final class WrongProvider implements Provider {
    private static final Map<String, Membrane> ADAPTERS = new ConcurrentHashMap<>();
    private static final AtomicInteger COUNT = new AtomicInteger();

    /** Returns the name of a new adapter. */
    static String add(Membrane membrane) {
        String name = "wrong:" + COUNT.incrementAndGet();
        ADAPTERS.put(name, membrane);
        return name;
    }

    @Override
    public String name() {
        return "wrong";
    }

    @Override
    public int priority() {
        return Integer.MIN_VALUE;
    }

    @Override
    public List<AdapterInfo> adapters() {
        return List.of();
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        return ADAPTERS.get(adapter).wrap(Device.class, new IwarpProvider().open("iwarp", options, owner));
    }
}
