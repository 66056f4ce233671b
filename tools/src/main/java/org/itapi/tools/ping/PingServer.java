package org.itapi.tools.ping;

import java.lang.foreign.MemorySegment;
import org.itapi.Access;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.tools.support.CommandFailure;

/** The server's half of a ping: it reads the client's text, and writes it back up to its closing zero. */
final class PingServer {
    private final PingSession session;
    private final LocalMemoryRegion buffer;

    PingServer(PingSession session) {
        this.session = session;
        // Some iWARP devices need this right on the sink of a Read.
        this.buffer = session.allocate(PingSession.MOST_SIZE, Access.REMOTE_WRITE);
    }

    /** Answers one ping, and returns its data. */
    MemorySegment answer() {
        RemoteBuffer source = session.receiveBuffer();
        if (source.length() > buffer.length()) {
            throw new CommandFailure("The client offered %d bytes, but a ping has at most %d."
                    .formatted(source.length(), buffer.length()));
        }
        LocalBuffer data = buffer.slice(0, source.length());
        session.read(data, source);
        session.send(RemoteBuffer.EMPTY);

        RemoteBuffer sink = session.receiveBuffer();
        session.write(data.slice(0, Math.min(PingSession.textLength(data.segment()) + 1, data.length())), sink);
        session.send(RemoteBuffer.EMPTY);
        return data.segment();
    }
}
