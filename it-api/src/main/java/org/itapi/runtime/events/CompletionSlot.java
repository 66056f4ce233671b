package org.itapi.runtime.events;

import org.itapi.Completion;
import org.itapi.CompletionView;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;

/** One slot of a dispatcher's ring, which is also the view that a poll lends. */
final class CompletionSlot extends CompletionData implements CompletionView {
    /** Whether an error, such as a stack overflow, stopped the producer that had claimed it. The consumer skips it. */
    boolean blank;

    private static final class Kept extends CompletionData implements Completion {
        private final CompletionSource.Owner owner;

        Kept(CompletionSlot slot) {
            slot.copyTo(this);
            owner = slot.owner();
        }

        @Override
        CompletionSource.Owner owner() {
            return owner;
        }

        @Override
        public Completion orThrow() {
            if (isSuccess()) {
                return this;
            }
            Failure cause = cause().orElse(null);
            Failure failure = Failure.of(
                    status(),
                    "The %s with cookie %d failed. %s"
                            .formatted(
                                    operation(),
                                    cookie(),
                                    cause != null
                                            ? "The endpoint's cause: " + cause.status() + ": " + cause.message()
                                            : status() == Status.FLUSHED
                                                    ? "Its endpoint was disconnected or closed first."
                                                    : "See the description of its status."));
            if (vendorCode() != 0) {
                failure = failure.withVendorCode(vendorCode());
            }
            if (cause != null && cause.terminate().isPresent()) {
                failure = failure.withTerminate(cause.terminate().get());
            }
            throw new ItException(failure);
        }
    }

    @Override
    public Completion copy() {
        return new Kept(this);
    }
}
