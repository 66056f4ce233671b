package org.itapi.it.wrong;

import java.lang.reflect.Method;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.itapi.Operation;
import org.itapi.spi.WorkRequest;

/** Replaces one method of an interface. */
record Hook(Class<?> type, String method, Body body) {
    /** One call, on its way to the real object. Its arguments may be changed before it proceeds. */
    interface Call {
        Object target();

        Object[] arguments();

        Object proceed() throws Throwable;
    }

    interface Body {
        Object run(Call call) throws Throwable;
    }

    Hook {
        if (Stream.of(type.getMethods()).noneMatch(each -> each.getName().equals(method))) {
            throw new IllegalArgumentException(type + " has no method " + method);
        }
    }

    /** Changes what a method returns. */
    static <R> Hook result(Class<?> type, String method, Class<R> result, UnaryOperator<R> change) {
        return new Hook(type, method, call -> change.apply(result.cast(call.proceed())));
    }

    /** Changes one argument. */
    static <A> Hook argument(Class<?> type, String method, int index, Class<A> argument, UnaryOperator<A> change) {
        return new Hook(type, method, call -> {
            call.arguments()[index] = change.apply(argument.cast(call.arguments()[index]));
            return call.proceed();
        });
    }

    /** Makes a method do nothing. */
    static Hook ignore(Class<?> type, String method) {
        return new Hook(type, method, _ -> null);
    }

    /** Changes a getter of the requests for one operation. */
    static Hook request(Operation operation, String getter, Body body) {
        return new Hook(
                WorkRequest.class,
                getter,
                call -> ((WorkRequest) call.target()).operation() == operation ? body.run(call) : call.proceed());
    }

    boolean matches(Object target, Method called) {
        return type.isInstance(target) && called.getName().equals(method);
    }

    /** Returns a hook in the same place that changes nothing. */
    Hook disarmed() {
        return new Hook(type, method, Call::proceed);
    }
}
