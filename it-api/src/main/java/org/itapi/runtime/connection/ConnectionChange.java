package org.itapi.runtime.connection;

import java.util.Optional;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.Endpoint;
import org.itapi.Failure;
import org.itapi.runtime.handle.Shown;
import org.jspecify.annotations.Nullable;

/** A connection event. */
final class ConnectionChange implements ConnectionEvent {
    private final Endpoint endpoint;
    private final Kind kind;
    private final byte[] privateData;
    private final @Nullable ConnectionInfo info;
    private final @Nullable Failure failure;

    ConnectionChange(
            Endpoint endpoint,
            Kind kind,
            byte[] privateData,
            @Nullable ConnectionInfo info,
            @Nullable Failure failure) {
        this.endpoint = endpoint;
        this.kind = kind;
        this.privateData = privateData.clone();
        this.info = info;
        this.failure = failure;
    }

    @Override
    public Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public Kind kind() {
        return kind;
    }

    @Override
    public byte[] privateData() {
        return privateData.clone();
    }

    @Override
    public Optional<ConnectionInfo> info() {
        return Optional.ofNullable(info);
    }

    @Override
    public Optional<Failure> failure() {
        return Optional.ofNullable(failure);
    }

    @Override
    public String toString() {
        return "ConnectionEvent[" + kind
                + (info == null
                        ? ""
                        : ", " + Shown.address(info.localAddress()) + " with " + Shown.address(info.remoteAddress()))
                + (failure == null ? "" : ", " + failure) + "]";
    }
}
