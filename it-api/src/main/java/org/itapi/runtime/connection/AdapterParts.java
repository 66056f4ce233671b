package org.itapi.runtime.connection;

import java.util.Optional;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.TlsOptions;
import org.itapi.runtime.events.Broadcasts;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Deadlines;
import org.itapi.runtime.handle.Features;
import org.itapi.runtime.handle.Totals;
import org.itapi.runtime.work.EndpointQueues;
import org.itapi.runtime.work.SendAges;
import org.itapi.spi.Device;

/** What an adapter's endpoints and listeners share. */
public record AdapterParts(
        AbstractHandle handle,
        Device device,
        Features features,
        Peers peers,
        Totals totals,
        Deadlines deadlines,
        ConnectionLog log,
        SendAges ages,
        Broadcasts broadcasts,
        Optional<TlsOptions> tls) {
    /** Returns the TLS options in force for a listener or an attempt, given its own. */
    Optional<TlsOptions> tls(Optional<TlsOptions> own) {
        features.requireIf(own.isPresent(), Capability.TLS);
        return own.or(() -> tls);
    }

    /** Counts a new endpoint's operations among the adapter's. */
    void endpointOpened(EndpointQueues queues) {
        totals.opened(queues.counters);
        ages.opened(queues);
    }

    void endpointClosed(EndpointQueues queues) {
        queues.closed();
        totals.closed(queues.counters);
        ages.closed(queues);
        features.uncount(Limit.ENDPOINTS);
    }
}
