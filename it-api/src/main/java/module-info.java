import org.jspecify.annotations.NullMarked;

/** The RDMA API for applications, and the SPI for providers. */
@NullMarked
@SuppressWarnings("requires-automatic") // Micrometer has no module descriptor.
module org.itapi {
    requires static transitive org.jspecify;
    requires static micrometer.core;
    requires org.itapi.cm;
    requires com.lmax.disruptor;

    exports org.itapi;
    exports org.itapi.metrics;
    exports org.itapi.spi;
    exports org.itapi.util;

    uses org.itapi.spi.Provider;
}
