package org.itapi.runtime.handle;

import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/** Holds back a provider's report of a stalled peer until the rest of a revocation is done. For one thread. */
public final class Stalls {
    private @Nullable ItException first;

    /** Runs a step that revokes a key. */
    public void run(Runnable step) {
        try {
            step.run();
        } catch (ItException e) {
            if (e.status() != Status.PEER_STALLED) {
                throw e;
            }
            first = first == null ? e : first;
        }
    }

    public void throwIfAny() {
        if (first != null) {
            throw first;
        }
    }

    /** For a revocation that the application did not ask for by itself. */
    public void logIfAny() {
        if (first != null) {
            Log.LOG.log(System.Logger.Level.WARNING, "{0}", first.getMessage());
        }
    }
}
