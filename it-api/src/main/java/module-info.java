import org.jspecify.annotations.NullMarked;

/** The RDMA API for applications, and the SPI for providers. */
@NullMarked
// Micrometer has no module descriptor, and the providers are built after this module.
@SuppressWarnings({"requires-automatic", "module"})
module org.itapi {
    requires static transitive org.jspecify;
    requires static micrometer.core;
    requires static java.management;
    requires static jdk.jfr;
    requires org.itapi.cm;
    requires com.lmax.disruptor;

    exports org.itapi;
    exports org.itapi.management;
    exports org.itapi.metrics;
    exports org.itapi.spi;
    exports org.itapi.util;
    exports org.itapi.runtime.jvm to
            org.itapi.kit,
            org.itapi.shm,
            org.itapi.iwarp,
            org.itapi.roce,
            org.itapi.verbs;
    exports org.itapi.runtime.ring to
            org.itapi.kit,
            org.itapi.shm,
            org.itapi.iwarp,
            org.itapi.roce,
            org.itapi.verbs;
    exports org.itapi.runtime.settings to
            org.itapi.kit,
            org.itapi.shm,
            org.itapi.iwarp,
            org.itapi.roce,
            org.itapi.verbs,
            org.itapi.tools;
    exports org.itapi.runtime.adapter to
            org.itapi.tools;

    uses org.itapi.spi.Provider;
}
