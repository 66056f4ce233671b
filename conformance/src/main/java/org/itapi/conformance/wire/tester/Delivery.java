package org.itapi.conformance.wire.tester;

import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.RemoteBuffer;
import org.itapi.conformance.wire.codec.Cause;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Application.Work;

/**
 * A right message that the implementation is ready for and the tester has yet to send.
 *
 * @param memory the buffer that the message fills or reads
 * @param check expects the message to have had its effect
 */
public record Delivery(Segment segment, Memory memory, Runnable check) {
    /** The cause in the Terminate of a delivery. */
    public static final Cause CAUSE = Cause.parse("0/2/0x07");

    /** The room that a buffer has beyond its message, where a stray octet shows. */
    private static final int SLACK = 16;

    static Delivery of(Link link, Kind kind, int size) {
        Application app = link.app();
        Peer peer = link.peer();
        byte[] data = link.data(size);
        return switch (kind) {
            case WRITE -> {
                Memory target = app.target(size + SLACK);
                yield new Delivery(peer.write(target.stag(), target.to(0), data), target, () -> {
                    link.sync();
                    target.expectPlaced(0, data);
                });
            }
            case READ_REQUEST -> {
                Memory source = app.memory(size, Access.REMOTE_READ).put(0, data);
                yield new Delivery(
                        peer.readRequest(source.stag(), source.to(0), size),
                        source,
                        () -> Expect.octets(
                                "the data read",
                                data,
                                peer.expect(Kind.READ_RESPONSE).payload()));
            }
            case READ_RESPONSE -> {
                Work read = app.read(app.sink(size + SLACK), 0, RemoteBuffer.of(Peer.STAG, Peer.TO, size));
                yield new Delivery(peer.readResponse(peer.expectReadRequest(), data), read.memory(), () -> {
                    app.expectDone(read);
                    read.memory().expectPlaced(0, data);
                });
            }
            case TERMINATE ->
                new Delivery(peer.terminate(CAUSE), app.memory(0), () -> {
                    link.wire().expectEnd("after the tester's Terminate");
                    app.expectBroken();
                    if (link.bench().has(Capability.BREAK_CAUSES)) {
                        app.expectReceivedCause(CAUSE);
                    }
                });
            default -> send(link, kind, data, size + SLACK);
        };
    }

    /** Readies the implementation for a Send of any kind, with a buffer of a given size. */
    public static Delivery send(Link link, Kind kind, byte[] data, int bufferSize) {
        if (kind.invalidates()) {
            link.bench().require(Capability.REMOTE_UNLINK);
        }
        int stag = kind.invalidates() ? link.app().window(SLACK).remote().key() : 0;
        Work receive = link.app().receive(bufferSize);
        return new Delivery(link.peer().untagged(kind, data).withStag(stag), receive.memory(), () -> {
            Completion completion = link.app().expectReceived(receive, data);
            Expect.same("whether a key was unlinked", kind.invalidates(), completion.hasUnlinkedKey());
            Expect.word("the unlinked key", stag, completion.unlinkedKey());
        });
    }

    public void expectTaken() {
        check.run();
    }
}
