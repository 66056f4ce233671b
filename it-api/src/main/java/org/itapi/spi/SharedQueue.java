package org.itapi.spi;

/** A provider's shared receive queue. The runtime makes one call at a time, holding no endpoint's lock. */
public interface SharedQueue extends Resource {
    /** Takes a receive; the runtime keeps within the depth. Its completion is reported to the pair that uses it. */
    void postReceive(WorkRequest request);

    /** Arms the low watermark, once: it fires when a message leaves fewer than {@code receives}. 0 disarms it. */
    void armLimit(int receives);

    /** Changes the depth. */
    default void resize(int depth) {
        throw Unsupported.feature("way to resize a shared receive queue");
    }
}
