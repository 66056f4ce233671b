import org.jspecify.annotations.NullMarked;

/** What any software provider needs. */
@NullMarked
module org.itapi.kit {
    requires static transitive org.jspecify;
    requires transitive org.itapi;

    exports org.itapi.kit;
    exports org.itapi.kit.datagram;
}
