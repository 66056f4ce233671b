package org.itapi.runtime.events;

import java.util.Objects;
import org.itapi.SoftwareDispatcher;
import org.itapi.SoftwareEvent;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;

/** The dispatcher of the application's own events. */
public final class SoftwareEvents extends QueueDispatcher<SoftwareEvent> implements SoftwareDispatcher {
    private record Posted(Object payload) implements SoftwareEvent {
        @Override
        public String toString() {
            return "SoftwareEvent[" + payload + "]";
        }
    }

    public SoftwareEvents(AbstractHandle adapter, int size) {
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
