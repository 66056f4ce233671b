package org.itapi.it.wire;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.ServiceLoader;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.spi.Acceptor;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;
import org.itapi.spi.QueuePair;
import org.itapi.spi.Zone;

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
        if (adapter.endsWith(HastyRelay.NAME)) {
            return hasty(Device.class, real);
        }
        return wrap(Device.class, (method, arguments) -> {
            Object result = method.invoke(real, arguments);
            return result instanceof Acceptor acceptor ? new ManglingAcceptor(acceptor, mangler) : result;
        });
    }

    /** Puts a {@link HastyRelay} into every connection, in both roles. */
    private static <T> T hasty(Class<T> type, T real) {
        return wrap(type, (method, arguments) -> {
            if (method.getName().equals("connect")) {
                arguments[0] = HastyRelay.before((InetSocketAddress) arguments[0], true);
            }
            return switch (method.invoke(real, arguments)) {
                case Zone zone -> hasty(Zone.class, zone);
                case QueuePair pair when method.getName().equals("createQueuePair") -> hasty(QueuePair.class, pair);
                case Acceptor acceptor -> {
                    InetSocketAddress front = HastyRelay.before(acceptor.address(), false);
                    yield wrap(
                            Acceptor.class,
                            (call, values) -> call.getName().equals("address") ? front : call.invoke(acceptor, values));
                }
                case Object other -> other;
                case null -> null;
            };
        });
    }

    private interface Call {
        Object make(Method method, Object[] arguments) throws ReflectiveOperationException, IOException;
    }

    private static <T> T wrap(Class<T> type, Call call) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (_, method, arguments) -> {
                    try {
                        return call.make(method, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
