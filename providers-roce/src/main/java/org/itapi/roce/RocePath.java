package org.itapi.roce;

import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.itapi.PathInfo;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.wire.Gid;

/** The way to a peer, with its addresses as the application knows them. */
record RocePath(InetAddress source, InetAddress destination, int mtu, int level, int packetClass, int partition)
        implements PathInfo {
    RocePath {
        source = Loopback.shown(source);
        destination = Loopback.shown(destination);
    }

    @Override
    public int port() {
        return 1;
    }

    @Override
    public OptionalInt serviceLevel() {
        return OptionalInt.of(level);
    }

    @Override
    public OptionalInt trafficClass() {
        return OptionalInt.of(packetClass);
    }

    @Override
    public OptionalInt partitionKey() {
        return OptionalInt.of(partition);
    }

    @Override
    public Optional<String> sourceGid() {
        return Optional.of(Gid.of(source).toString());
    }

    @Override
    public Optional<String> destinationGid() {
        return Optional.of(Gid.of(destination).toString());
    }
}
