package org.itapi.sockets.core;

import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;

/** Finds the hub behind an {@code RdmaSockets}, so that the Netty module reaches it and applications do not. */
public final class Hubs {
    private static final Map<Object, Hub> BY_OWNER = new WeakHashMap<>();

    private Hubs() {}

    public static synchronized void enter(Object owner, Hub hub) {
        BY_OWNER.put(owner, hub);
    }

    public static synchronized Hub of(Object owner) {
        return Objects.requireNonNull(BY_OWNER.get(owner));
    }
}
