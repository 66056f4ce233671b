package org.itapi.it.wire;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.ServiceLoader;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.spi.Acceptor;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;

/** The adapters {@code mangled:NAME}: {@code iwarp}, with a {@link Mangler} in front of every listener. */
public final class MangledProvider implements Provider {
    @Override
    public String name() {
        return "mangled";
    }

    @Override
    public int priority() {
        return 0;
    }

    @Override
    public List<AdapterInfo> adapters() {
        return List.of();
    }

    @Override
    public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
        Mangler mangler = Mangler.named(adapter.substring(adapter.indexOf(':') + 1));
        Device real = ServiceLoader.load(Provider.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(provider -> provider.name().equals("iwarp"))
                .findFirst()
                .orElseThrow()
                .open("iwarp", options, owner);
        return (Device) Proxy.newProxyInstance(
                Device.class.getClassLoader(), new Class<?>[] {Device.class}, (proxy, method, arguments) -> {
                    try {
                        Object result = method.invoke(real, arguments);
                        return result instanceof Acceptor acceptor ? new Relay(acceptor, mangler) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
