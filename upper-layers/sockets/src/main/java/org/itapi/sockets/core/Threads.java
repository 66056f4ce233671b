package org.itapi.sockets.core;

/** Makes threads that keep nothing of their maker's, whose class loader could otherwise never be unloaded. */
public final class Threads {
    private Threads() {}

    public static Thread unstarted(String name, Runnable task) {
        Thread thread = Thread.ofPlatform()
                .name(name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(task);
        thread.setContextClassLoader(null);
        return thread;
    }
}
