import org.jspecify.annotations.NullMarked;

/** The API, the SPI and the runtime between them. */
@NullMarked
module org.itapi {
    requires static org.jspecify;
    requires org.itapi.cm;
    requires com.lmax.disruptor;
}
