package org.itapi.netty;

import io.netty.channel.ChannelException;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.sockets.RdmaSockets;
import org.jspecify.annotations.Nullable;

/** The sockets on the default adapter, which is opened at the first use and stays open. */
final class DefaultSockets {
    private static @Nullable RdmaSockets sockets;

    private DefaultSockets() {}

    static synchronized RdmaSockets get() {
        if (sockets == null) {
            try {
                sockets = RdmaSockets.on(InterfaceAdapter.open());
            } catch (ItException e) {
                throw new ChannelException(e.getMessage(), e);
            }
        }
        return sockets;
    }
}
