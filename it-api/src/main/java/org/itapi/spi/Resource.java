package org.itapi.spi;

/** Something of a provider's that the runtime closes: once, after its children, and holding no endpoint's lock. */
public interface Resource extends AutoCloseable {
    /** Frees the resource, in a bounded time. */
    @Override
    void close();
}
