package org.itapi.runtime.jvm;

import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Supplier;

/**
 * A thread local for the SDK's own objects. In a plain one, they would keep the SDK's class loader alive for as long as
 * any thread that ever called it. Here the thread holds its value weakly, and this object holds it for the thread's life.
 */
public final class PerThread<T> {
    @SuppressWarnings("ThreadLocalUsage") // This object is what a static field holds.
    private final ThreadLocal<WeakReference<T>> own = new ThreadLocal<>();

    private final Map<Thread, T> kept = Collections.synchronizedMap(new WeakHashMap<>());
    private final Supplier<T> maker;

    public PerThread(Supplier<T> maker) {
        this.maker = maker;
    }

    /** Returns the caller's value. Only a thread's first call allocates. */
    public T get() {
        WeakReference<T> reference = own.get();
        T value = reference == null ? null : reference.get();
        if (value == null) {
            value = maker.get();
            kept.put(Thread.currentThread(), value);
            own.set(new WeakReference<>(value));
        }
        return value;
    }
}
