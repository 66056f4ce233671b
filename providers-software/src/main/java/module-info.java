import org.jspecify.annotations.NullMarked;

/** The shm adapter: shared memory on one Linux host. */
@NullMarked
module org.itapi.shm {
    requires static org.jspecify;
    requires org.itapi.kit;

    provides org.itapi.spi.Provider with
            org.itapi.shm.ShmProvider;
}
