import org.jspecify.annotations.NullMarked;

/** The verbs adapters: libibverbs and librdmacm. */
@NullMarked
module org.itapi.verbs {
    requires static org.jspecify;
    requires org.itapi;

    provides org.itapi.spi.Provider with
            org.itapi.verbs.VerbsProvider;
}
