package org.itapi.tools.ping;

import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import org.itapi.Access;
import org.itapi.LocalMemoryRegion;
import org.itapi.tools.support.CommandFailure;

/** The client's half of a ping: it offers one buffer to read, and then another to write. */
final class PingClient {
    /** The least that rping allows. */
    static final int LEAST_SIZE = 23;

    private static final int LETTERS = 'z' - 'A' + 1;

    private final PingSession session;
    private final LocalMemoryRegion source;
    private final LocalMemoryRegion sink;
    private final boolean validate;
    private long done;

    PingClient(PingSession session, int size, boolean validate) {
        this.session = session;
        this.source = session.allocate(size, Access.REMOTE_READ);
        this.sink = session.allocate(size, Access.REMOTE_WRITE);
        this.validate = validate;
    }

    long done() {
        return done;
    }

    /** Makes one ping, and returns what came back. */
    MemorySegment ping() {
        source.segment().copyFrom(MemorySegment.ofArray(text()));
        session.send(source.remoteBuffer());
        session.receive();
        session.send(sink.remoteBuffer());
        session.receive();
        long mismatch = validate ? source.segment().mismatch(sink.segment()) : -1;
        if (mismatch >= 0) {
            throw new CommandFailure("Data mismatch: ping %d came back changed, from byte %d of %d."
                    .formatted(done, mismatch, source.length()));
        }
        done++;
        return sink.segment();
    }

    /** Returns rping's text: the ping's number, letters that start one further each time, and a zero. */
    private byte[] text() {
        byte[] label = ("rdma-ping-" + done + ": ").getBytes(StandardCharsets.US_ASCII);
        byte[] text = new byte[(int) source.length()];
        for (int i = 0; i < text.length - 1; i++) {
            text[i] = i < label.length ? label[i] : (byte) ('A' + (done + i - label.length) % LETTERS);
        }
        return text;
    }
}
