import org.jspecify.annotations.NullMarked;

/** Small whole programs. */
@NullMarked
module org.itapi.examples {
    requires static org.jspecify;
    requires org.itapi;
    requires org.itapi.kit;
    requires org.itapi.sockets;
}
