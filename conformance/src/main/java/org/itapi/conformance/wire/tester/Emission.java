package org.itapi.conformance.wire.tester;

import java.util.List;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Application.Work;

/** A message that the implementation was made to send, beside the data that it was given. */
public final class Emission {
    private final Message message;
    private final byte[] data;

    private Emission(Message message, byte[] data) {
        this.message = message;
        this.data = data;
    }

    /** Has the implementation send a message that names the tester's buffer, if its kind names one. */
    public static Emission of(Link link, Kind kind, int size, int stag, long to) {
        Application app = link.app();
        Peer peer = link.peer();
        return switch (kind) {
            case READ_RESPONSE -> {
                Memory source = app.source(size);
                peer.send(peer.readRequest(new ReadRequest(stag, to, size, source.stag(), source.to(0))));
                yield new Emission(peer.next(kind), source.expected(0, size));
            }
            case READ_REQUEST -> {
                Work read = app.read(app.sink(size), 0, RemoteBuffer.of(stag, to, size));
                Message request = peer.next(kind);
                link.answer(read, ReadRequest.in(request.first()), 0, size);
                yield new Emission(request, new byte[0]);
            }
            case TERMINATE -> {
                peer.send(Fault.WRITE_TO_UNKNOWN_STAG.prepare(link).segment());
                yield new Emission(peer.next(kind), new byte[0]);
            }
            default -> {
                byte[] data = link.data(size);
                Work work = kind == Kind.WRITE
                        ? app.write(data, stag, to, PostFlags.NONE)
                        : app.send(kind, data, stag, PostFlags.NONE);
                Message message = peer.next(kind);
                app.expectDone(work);
                yield new Emission(message, data);
            }
        };
    }

    public Message message() {
        return message;
    }

    public List<Segment> segments() {
        return message.segments();
    }

    /** Returns the segment that holds the start of the message. */
    public Segment first() {
        return message.first();
    }

    /** Expects the segments' payloads to be the data, octet for octet. */
    public Emission expectIntact() {
        Expect.octets("the payload on the wire", data, message.payload());
        return this;
    }

    /** Expects every segment to have a value in the bits of one header field. */
    public void expectEach(String what, int at, int width, long mask, long value) {
        segments().forEach(segment -> Expect.number(what, value & mask, segment.field(at, width) & mask));
    }
}
