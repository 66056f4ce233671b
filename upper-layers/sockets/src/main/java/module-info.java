import org.jspecify.annotations.NullMarked;

/** Sockets and non-blocking channels over any RDMA adapter. */
@NullMarked
// The Netty module is built after this one.
@SuppressWarnings("module")
module org.itapi.sockets {
    requires static transitive org.jspecify;
    requires transitive org.itapi;

    exports org.itapi.sockets;
    exports org.itapi.sockets.core to
            org.itapi.netty;
}
