package org.itapi.runtime.events;

import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.Failure;
import org.itapi.Handle;
import org.jspecify.annotations.Nullable;

/** How slots name an endpoint. It is emptied after the close, so that stale slots keep nothing alive. */
public final class CompletionSource {
    /** What a completion needs of its endpoint. */
    public interface Owner {
        /** Returns the {@link org.itapi.Endpoint} or {@link org.itapi.DatagramEndpoint}. */
        Handle handle();

        /** Returns why the endpoint failed, if it has. */
        @Nullable
        Failure cause();

        /** Hears that the completion of a shared receive was consumed or discarded. Any thread may call it. */
        void sharedReceiveConsumed();
    }

    private final AtomicInteger queues = new AtomicInteger(2);
    private @Nullable Owner owner;

    public CompletionSource(Owner owner) {
        this.owner = owner;
    }

    @Nullable
    Owner owner() {
        return owner;
    }

    /** Notes that one of the endpoint's two queues has no completion left. */
    void drop() {
        if (queues.decrementAndGet() == 0) {
            owner = null;
        }
    }
}
