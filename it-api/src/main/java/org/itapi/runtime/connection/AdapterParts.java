package org.itapi.runtime.connection;

import org.itapi.Limit;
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
        Broadcasts broadcasts) {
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
