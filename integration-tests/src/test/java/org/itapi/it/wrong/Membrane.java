package org.itapi.it.wrong;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.ProtectionZone;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.QueuePair;
import org.itapi.spi.WorkRequest;
import org.itapi.spi.Zone;

/**
 * Decorates an object, and those that pass into and out of it. What crosses is wrapped, and what crosses back is
 * unwrapped, so each side still gets its own objects and may cast them.
 */
final class Membrane {
    /** The interfaces through which the others are reached. */
    private static final Set<Class<?>> ROUTES = Set.of(
            Zone.class,
            QueuePair.class,
            WorkRequest.class,
            AcceptorOwner.class,
            ProtectionZone.class,
            EventDispatcher.class);

    private final List<Hook> hooks;

    Membrane(List<Hook> hooks) {
        this.hooks = hooks;
    }

    <T> T wrap(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new Wrapper(real)));
    }

    private <T> Object cross(Class<T> type, Object value) {
        if (value != null
                && Proxy.isProxyClass(value.getClass())
                && Proxy.getInvocationHandler(value) instanceof Wrapper wrapper) {
            return wrapper.real;
        }
        if (value instanceof ConnectionRequest request) {
            // It is declared as a plain event, and its accept takes an endpoint back in.
            return wrap(ConnectionRequest.class, request);
        }
        boolean wanted = ROUTES.contains(type) || hooks.stream().anyMatch(hook -> hook.type() == type);
        return value != null && wanted ? wrap(type, type.cast(value)) : value;
    }

    private final class Wrapper implements InvocationHandler {
        final Object real;

        Wrapper(Object real) {
            this.real = real;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
            Object[] arguments = new Object[method.getParameterCount()];
            Arrays.setAll(arguments, i -> cross(method.getParameterTypes()[i], given[i]));
            var call = new Forward(real, method, arguments);
            Hook hook = hooks.stream()
                    .filter(each -> each.matches(real, method))
                    .findFirst()
                    .orElse(null);
            return cross(
                    method.getReturnType(),
                    hook == null ? call.proceed() : hook.body().run(call));
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Hooks change the arguments in place.
    private record Forward(Object target, Method method, Object[] arguments) implements Hook.Call {
        @Override
        public Object proceed() throws Throwable {
            try {
                return method.invoke(target, arguments);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
    }
}
