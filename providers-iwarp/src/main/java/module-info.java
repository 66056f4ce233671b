import org.jspecify.annotations.NullMarked;

/** The iwarp adapter: MPA, DDP and RDMAP over TCP. */
@NullMarked
module org.itapi.iwarp {
    requires static org.jspecify;
    requires org.itapi.kit;
    requires org.itapi.cm;
    requires jdk.net;

    provides org.itapi.spi.Provider with
            org.itapi.iwarp.IwarpProvider;
}
