package org.itapi.shm;

import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.spi.AbstractInterruptibleChannel;

/** Has {@link Thread#interrupt} wake a thread that is in a native call. For one thread at a time. */
final class Interruptible {
    private final Runnable wakeUp;
    private Hook hook = new Hook();

    /** The JDK tells only channels of an interrupt, and does so by closing them. */
    private final class Hook extends AbstractInterruptibleChannel {
        void enter() {
            begin();
        }

        void leave() throws AsynchronousCloseException {
            end(true);
        }

        @Override
        protected void implCloseChannel() {
            wakeUp.run();
        }
    }

    Interruptible(Runnable wakeUp) {
        this.wakeUp = wakeUp;
    }

    void begin() {
        if (!hook.isOpen()) {
            hook = new Hook();
        }
        hook.enter();
    }

    void end() {
        try {
            hook.leave();
        } catch (AsynchronousCloseException interrupted) {
            // The thread's flag is still set, for the caller to see.
        }
    }
}
