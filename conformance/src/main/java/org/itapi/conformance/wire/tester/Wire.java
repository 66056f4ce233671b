package org.itapi.conformance.wire.tester;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.conformance.wire.codec.Octets;
import org.jspecify.annotations.Nullable;

/** The tester's socket. Every wait has a deadline, and all that passes goes into the transcript. */
public final class Wire implements AutoCloseable {
    /** What a look at the socket found. */
    public enum State {
        SILENCE,
        OCTETS,
        FIN,
        RESET
    }

    /** Reads one frame. */
    interface Parser<T> {
        T parse() throws IOException;
    }

    private static final class Input extends BufferedInputStream {
        Input(InputStream in) {
            super(in);
        }

        /** Returns what was consumed since the mark. */
        byte[] consumed() {
            return markpos < 0 ? new byte[0] : Arrays.copyOfRange(buf, markpos, pos);
        }

        byte[] waiting() {
            return Arrays.copyOfRange(buf, pos, count);
        }
    }

    private static final int LONGEST_FRAME = 70_000;

    private final Socket socket;
    private final Input in;
    private final Bench bench;
    private @Nullable State ending;

    Wire(Socket socket, Bench bench) throws IOException {
        this.socket = socket;
        this.bench = bench;
        socket.setTcpNoDelay(true);
        in = new Input(socket.getInputStream());
    }

    InputStream input() {
        return in;
    }

    /** Hands octets to TCP in one write. If the connection is gone, the next read says so. */
    public void write(byte[] octets) {
        bench.transcript.add("sent", octets);
        try {
            socket.getOutputStream().write(octets);
        } catch (IOException e) {
            bench.transcript.note("not sent", String.valueOf(e.getMessage()));
        }
    }

    <T> T read(String what, Parser<T> parser) {
        in.mark(LONGEST_FRAME);
        try {
            socket.setSoTimeout((int) bench.arrival().toMillis());
            return parser.parse();
        } catch (SocketTimeoutException e) {
            throw cutShort(what, "silence for " + bench.arrival().toMillis() + " ms");
        } catch (IOException e) {
            throw cutShort(what, "a " + ended(e instanceof EOFException ? State.FIN : State.RESET));
        } finally {
            if (in.consumed().length > 0) {
                bench.transcript.add("received", in.consumed());
            }
        }
    }

    private AssertionError cutShort(String what, String then) {
        byte[] part = in.consumed();
        return Expect.mismatch("what arrives", what, part.length == 0 ? then : Octets.show(part) + ", then " + then);
    }

    /** Waits for an octet or the end of the stream, and consumes nothing. */
    public State look(Duration time) {
        if (ending != null) {
            return ending;
        }
        in.mark(1);
        try {
            socket.setSoTimeout((int) Math.max(1, time.toMillis()));
            if (in.read() < 0) {
                return ended(State.FIN);
            }
            in.reset();
            return State.OCTETS;
        } catch (SocketTimeoutException e) {
            return State.SILENCE;
        } catch (IOException e) {
            return ended(State.RESET);
        }
    }

    /** Waits for what must arrive. */
    public State look() {
        return look(bench.arrival());
    }

    private State ended(State how) {
        if (ending == null) {
            ending = how;
            bench.transcript.note("received", how.name());
        }
        return ending;
    }

    /** Expects the connection to stay open and silent. */
    public void expectSilence(String when) {
        expect(when, look(bench.quiet()), State.SILENCE);
    }

    /** Expects no octet, although the connection may end. */
    public void expectNoOctet(String when) {
        expect(when, look(bench.quiet()), State.SILENCE, State.FIN, State.RESET);
    }

    /** Expects the connection to end, in either way, with no octet before that. */
    public void expectEnd(String when) {
        expect(when, look(), State.FIN, State.RESET);
    }

    /** Expects an orderly end with no octet before it. */
    public void expectFin(String when) {
        expect(when, look(), State.FIN);
    }

    void expect(String when, State found, State... allowed) {
        if (!List.of(allowed).contains(found)) {
            throw Expect.mismatch(
                    "what arrives " + when,
                    Stream.of(allowed).map(State::name).collect(Collectors.joining(" or ")),
                    found == State.OCTETS ? Octets.show(in.waiting()) : found);
        }
    }

    /** Throws away what has arrived. */
    public void discard() {
        if (look(Duration.ZERO) == State.OCTETS) {
            read("the waiting octets", () -> in.readNBytes(in.waiting().length));
        }
    }

    /** Expects the connection to end, whatever arrives first. */
    public void expectEndAfterAnything(String when) {
        while (look() == State.OCTETS) {
            discard();
        }
        expect(when, look(Duration.ZERO), State.FIN, State.RESET);
    }

    /** Sends a FIN, and goes on reading. */
    public void shutDownOutput() throws IOException {
        bench.transcript.note("sent", "FIN");
        socket.shutdownOutput();
    }

    public void reset() throws IOException {
        bench.transcript.note("sent", "RESET");
        socket.setSoLinger(true, 0);
        socket.close();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
