import org.jspecify.annotations.NullMarked;

/** The RDMA API for applications, and the SPI for providers. */
@NullMarked
module org.itapi {
    requires static transitive org.jspecify;
    requires org.itapi.cm;
    requires com.lmax.disruptor;

    exports org.itapi;
    exports org.itapi.spi;

    uses org.itapi.spi.Provider;
}
