import org.jspecify.annotations.NullMarked;

/** What any software provider needs. */
@NullMarked
@SuppressWarnings("module") // The providers are built after this module.
module org.itapi.kit {
    requires static transitive org.jspecify;
    requires transitive org.itapi;

    exports org.itapi.kit;
    exports org.itapi.kit.capture to
            org.itapi.iwarp,
            org.itapi.roce;
    exports org.itapi.kit.datagram;
    exports org.itapi.kit.nio to
            org.itapi.iwarp,
            org.itapi.roce;
    exports org.itapi.kit.poll to
            org.itapi.shm,
            org.itapi.iwarp,
            org.itapi.roce;
}
