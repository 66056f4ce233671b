package org.itapi.runtime;

import java.util.Objects;
import org.itapi.SoftwareDispatcher;
import org.itapi.SoftwareEvent;
import org.itapi.Status;

/** The dispatcher of the application's own events. */
final class SoftwareEvents extends QueueDispatcher<SoftwareEvent> implements SoftwareDispatcher {
    private record Posted(Object payload) implements SoftwareEvent {}

    SoftwareEvents(Adapter adapter, int size) {
        super(adapter, SoftwareEvent.class, size);
    }

    @Override
    public void post(Object payload) {
        requireOpen();
        if (!offer(new Posted(Objects.requireNonNull(payload)))) {
            throw Errors.of(
                    Status.QUEUE_FULL, "The dispatcher holds its %d events. Take some, or make a larger one.", size);
        }
    }
}
