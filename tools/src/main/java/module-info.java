import org.jspecify.annotations.NullMarked;

/** The itapi command and the distribution. */
@NullMarked
module org.itapi.tools {
    requires static org.jspecify;
    requires org.itapi;
    requires org.itapi.conformance;
    requires info.picocli;
}
