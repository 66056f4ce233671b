import org.jspecify.annotations.NullMarked;

/** Netty channels over any RDMA adapter. */
@NullMarked
module org.itapi.netty {
    requires static transitive org.jspecify;
    requires transitive org.itapi.sockets;
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;

    exports org.itapi.netty;
}
