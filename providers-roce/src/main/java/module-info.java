import org.jspecify.annotations.NullMarked;

/** The roce adapter: InfiniBand's transport over UDP. */
@NullMarked
module org.itapi.roce {
    requires static org.jspecify;
    requires org.itapi.kit;
    requires org.itapi.cm;
    requires jdk.net;

    provides org.itapi.spi.Provider with
            org.itapi.roce.RoceProvider;
}
