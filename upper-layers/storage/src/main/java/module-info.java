import org.jspecify.annotations.NullMarked;

/** A disk for SRP, iSER and NVMe over Fabrics initiators. */
@NullMarked
module org.itapi.storage {
    requires static transitive org.jspecify;
    requires transitive org.itapi;

    exports org.itapi.storage;
}
