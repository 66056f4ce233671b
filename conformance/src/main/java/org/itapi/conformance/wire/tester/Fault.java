package org.itapi.conformance.wire.tester;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Locale;
import java.util.function.Function;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.RemoteBuffer;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Segment;

/** Messages with one fault each, and the causes that a Terminate may give for it. */
public enum Fault {
    WRITE_TO_UNKNOWN_STAG("1/1/0x00"),
    // An implementation that looks STags up per domain does not know a foreign one.
    WRITE_TO_OTHER_ZONE("1/1/0x02 1/1/0x00"),
    WRITE_TO_OTHER_STREAM("1/1/0x02 1/1/0x00"),
    WRITE_BELOW_RANGE("1/1/0x01"),
    WRITE_ABOVE_RANGE("1/1/0x01"),
    WRITE_PAST_END("1/1/0x01"),
    // DDP has no code for access rights, and RFC 5040 keeps its own for other messages.
    WRITE_WITHOUT_ACCESS("0/1/0x02 1/1/0x00"),
    WRITE_WITH_BAD_VERSION("0/2/0x05"),
    SEND_TO_UNKNOWN_QUEUE("1/2/0x01"),
    SEND_WITH_FAR_MSN("1/2/0x03"),
    SEND_BEYOND_BUFFER("1/2/0x04"),
    SEND_TOO_LONG("1/2/0x05"),
    SEND_WITH_BAD_VERSION("0/2/0x05"),
    SEND_WITH_RESERVED_OPCODE("0/2/0x06"),
    // RFC 5040 lists code 0x09 under two error types, and does not say which cause takes which.
    INVALIDATE_UNKNOWN_STAG("0/2/0x09 0/1/0x09"),
    INVALIDATE_OTHER_ZONE("0/1/0x09 0/2/0x09"),
    INVALIDATE_OTHER_STREAM("0/1/0x09 0/2/0x09"),
    READ_OF_UNKNOWN_STAG("0/1/0x00"),
    READ_BELOW_RANGE("0/1/0x01"),
    READ_ABOVE_RANGE("0/1/0x01"),
    READ_PAST_END("0/1/0x01"),
    READ_WITHOUT_ACCESS("0/1/0x02"),
    READ_OF_OTHER_ZONE("0/1/0x03"),
    READ_OF_OTHER_STREAM("0/1/0x03"),
    READ_WITH_FAR_MSN("1/2/0x03");

    /** A faulty message, and the memory that it aims at. */
    public record Attempt(Segment segment, Memory memory) {}

    private static final int SIZE = 32;

    private final String causes;

    Fault(String causes) {
        this.causes = causes;
    }

    public String[] causes() {
        return causes.split(" ", -1);
    }

    /** Returns an STag that differs from a live one in the index, and not only in the key octet. */
    public static int unknown(int liveStag) {
        return liveStag ^ 0x5a5a_5a00;
    }

    /** Readies the implementation so that the message has this fault and no other. */
    public Attempt prepare(Link link) {
        Application app = link.app();
        Peer peer = link.peer();
        Function<Segment, Segment> same = Function.identity();
        return switch (this) {
            case WRITE_TO_UNKNOWN_STAG -> write(link, app.target(SIZE), 0, s -> s.withStag(unknown(s.stag())));
            case WRITE_TO_OTHER_ZONE -> write(link, app.foreign(SIZE), 0, same);
            case WRITE_BELOW_RANGE -> write(link, app.target(SIZE), -SIZE, same);
            case WRITE_ABOVE_RANGE -> write(link, app.target(SIZE), SIZE, same);
            case WRITE_PAST_END -> write(link, app.target(SIZE), 1, same);
            case WRITE_WITHOUT_ACCESS -> write(link, app.source(SIZE), 0, same);
            case WRITE_WITH_BAD_VERSION -> write(link, app.target(SIZE), 0, s -> s.withRdmapVersion(2));
            case SEND_TO_UNKNOWN_QUEUE -> send(link, Kind.SEND, s -> s.withQueue(4));
            case SEND_WITH_FAR_MSN -> send(link, Kind.SEND, s -> s.withMsn(s.msn() + 1_000_000));
            case SEND_BEYOND_BUFFER -> send(link, Kind.SEND, s -> s.withOffset(SIZE + 8));
            case SEND_TOO_LONG -> send(link, Kind.SEND, s -> s.withPayload(link.data(SIZE + 1)));
            case SEND_WITH_BAD_VERSION -> send(link, Kind.SEND, s -> s.withRdmapVersion(2));
            case SEND_WITH_RESERVED_OPCODE -> send(link, Kind.SEND, s -> s.withOpcode(15));
            case INVALIDATE_UNKNOWN_STAG ->
                invalidate(link, unknown(app.target(SIZE).stag()));
            case INVALIDATE_OTHER_ZONE -> invalidate(link, app.foreign(SIZE).stag());
            case INVALIDATE_OTHER_STREAM ->
                invalidate(link, otherStream(link).remote().key());
            case READ_OF_UNKNOWN_STAG ->
                read(link, app.source(SIZE), 0, s -> s.with(34, 4, unknown((int) s.field(34, 4))));
            case READ_BELOW_RANGE -> read(link, app.source(SIZE), -1, same);
            case READ_ABOVE_RANGE -> read(link, app.source(SIZE), SIZE, same);
            case READ_PAST_END -> read(link, app.source(SIZE), 1, same);
            case READ_WITHOUT_ACCESS -> read(link, app.memory(SIZE, Access.REMOTE_WRITE), 0, same);
            case READ_OF_OTHER_ZONE -> read(link, app.foreign(SIZE), 0, same);
            case READ_WITH_FAR_MSN -> read(link, app.source(SIZE), 0, s -> s.withMsn(s.msn() + 1_000_000));
            case WRITE_TO_OTHER_STREAM, READ_OF_OTHER_STREAM -> {
                Application.Window window = otherStream(link);
                RemoteBuffer remote = window.remote();
                yield new Attempt(
                        this == READ_OF_OTHER_STREAM
                                ? peer.readRequest(remote.key(), remote.address(), SIZE)
                                : peer.write(remote.key(), remote.address(), link.data(SIZE)),
                        window.memory());
            }
        };
    }

    /** Sends the message, and leaves the answer to the rule. */
    public Attempt send(Link link) {
        Attempt attempt = prepare(link);
        link.peer().send(attempt.segment());
        return attempt;
    }

    /** Sends the message, and expects the right Terminate, an error for the application and no success. */
    public Attempt expectRefused(Link link) {
        Attempt attempt = send(link);
        link.expectRefused(causes());
        attempt.memory().expectNothingOutside();
        return attempt;
    }

    private static Application.Window otherStream(Link link) {
        link.bench().require(Capability.NARROW_WINDOWS);
        try {
            return link.bench().setup().beside(link).connect().app().window(SIZE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Attempt write(Link link, Memory memory, int offset, Function<Segment, Segment> change) {
        return new Attempt(change.apply(link.peer().write(memory.stag(), memory.to(offset), link.data(SIZE))), memory);
    }

    private static Attempt read(Link link, Memory memory, int offset, Function<Segment, Segment> change) {
        return new Attempt(change.apply(link.peer().readRequest(memory.stag(), memory.to(offset), SIZE)), memory);
    }

    private static Attempt invalidate(Link link, int stag) {
        return send(link, Kind.SEND_INV, segment -> segment.withStag(stag));
    }

    private static Attempt send(Link link, Kind kind, Function<Segment, Segment> change) {
        Memory buffer = link.app().receive(SIZE).memory();
        return new Attempt(change.apply(link.peer().untagged(kind, link.data(SIZE / 2))), buffer);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
