import org.jspecify.annotations.NullMarked;

/** The itapi command and the distribution. It exports nothing: the command line is its interface. */
@NullMarked
// HdrHistogram has no module descriptor.
@SuppressWarnings("requires-automatic")
module org.itapi.tools {
    requires static org.jspecify;
    requires org.itapi;
    requires org.itapi.conformance;
    requires org.itapi.storage;
    requires info.picocli;
    requires tools.jackson.core;
    requires HdrHistogram;
    requires java.logging;
    requires java.rmi;
    requires jdk.attach;
    requires jdk.management;

    uses org.itapi.spi.Provider;

    opens org.itapi.tools to
            info.picocli;
    opens org.itapi.tools.conformance to
            info.picocli;
    opens org.itapi.tools.disk to
            info.picocli;
    opens org.itapi.tools.perf to
            info.picocli;
    opens org.itapi.tools.ping to
            info.picocli;
    opens org.itapi.tools.status to
            info.picocli;
    opens org.itapi.tools.support to
            info.picocli;
}
