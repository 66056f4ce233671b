import org.jspecify.annotations.NullMarked;

/** The kit that every provider passes. */
@NullMarked
module org.itapi.conformance {
    requires static org.jspecify;
    requires org.itapi;
}
