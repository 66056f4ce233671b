package org.itapi.runtime;

import org.itapi.Counter;
import org.itapi.EndpointOptions;
import org.itapi.Status;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.WorkOwner;

/** Takes a provider's completions for one queue pair. Once that pair is given up, they are ignored. */
abstract class Reports implements WorkOwner {
    private final AbstractEndpoint endpoint;
    private final Ledger sends;
    private final Ledger receives;
    boolean live = true;

    Reports(AbstractEndpoint endpoint) {
        this.endpoint = endpoint;
        sends = endpoint.sends;
        receives = endpoint.receives;
    }

    @Override
    public final EndpointLock lock() {
        return endpoint.lock;
    }

    @Override
    public final EndpointOptions options() {
        return endpoint.options;
    }

    @Override
    public final CompletionQueue sendCompletions() {
        return sends.dispatcher.queue;
    }

    @Override
    public final CompletionQueue receiveCompletions() {
        return receives.dispatcher.queue;
    }

    @Override
    public final void sendCompleted(long id) {
        if (live) {
            sends.completed(id);
        }
    }

    @Override
    public final void sendsCompletedThrough(long id) {
        if (live) {
            sends.completedThrough(id);
        }
    }

    @Override
    public final void sendFailed(long id, Status status, long vendorCode) {
        if (live) {
            sends.failed(id, status, vendorCode);
        }
    }

    @Override
    public void received(long id, long length, int flags, int data) {
        if (live) {
            receives.received(id, length, flags, data);
        }
    }

    @Override
    public void receiveFailed(long id, Status status, long vendorCode) {
        if (live) {
            receives.failed(id, status, vendorCode);
        }
    }

    @Override
    public final void solicitedArrived() {
        receives.dispatcher.solicitedArrived();
    }

    @Override
    public final void resume() {
        if (live) {
            receives.issue();
            sends.issue();
        }
    }

    @Override
    public final void count(Counter counter) {
        endpoint.counters.add(counter);
    }
}
