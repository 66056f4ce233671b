package org.itapi.runtime.events;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.handle.Log;

/** A pipe that holds one byte while its dispatcher is ready. The monitor of its {@link Waiters} guards it. */
final class ReadyChannel {
    private final Pipe pipe;
    private final ByteBuffer token = ByteBuffer.allocateDirect(1);
    private boolean readable;

    ReadyChannel() {
        try {
            pipe = Pipe.open();
            pipe.source().configureBlocking(false);
            pipe.sink().configureBlocking(false);
        } catch (IOException e) {
            throw new ItException(
                    Status.NO_RESOURCES,
                    "Cannot make the dispatcher's channel: " + e.getMessage() + ". Raise 'ulimit -n'.",
                    e);
        }
    }

    SelectableChannel source() {
        return pipe.source();
    }

    boolean isRaised() {
        return readable;
    }

    void raise() {
        try {
            readable = readable || pipe.sink().write(token.clear()) == 1;
        } catch (IOException e) {
            misused(e);
        }
    }

    void clear() {
        try {
            readable = readable && pipe.source().read(token.clear()) == 0;
        } catch (IOException e) {
            misused(e);
        }
    }

    void close() {
        try (var _ = pipe.source()) {
            pipe.sink().close();
        } catch (IOException e) {
            misused(e);
        }
    }

    private static void misused(IOException e) {
        Log.LOG.log(System.Logger.Level.DEBUG, "The application closed a dispatcher's channel", e);
    }
}
