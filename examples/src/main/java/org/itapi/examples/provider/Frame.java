package org.itapi.examples.provider;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;
import org.itapi.Failure;
import org.itapi.Status;

/**
 * The whole protocol: one kind of frame.
 *
 * @param wanted how many bytes a Read asks for
 * @param data a payload, private data, or the name of a status
 */
@SuppressWarnings("ArrayRecordComponent") // Frames are handed over, never shared or compared.
record Frame(Kind kind, int key, long address, int wanted, byte[] data) {
    static final int MAX_DATA = 16 << 20;
    static final byte[] NO_DATA = {};

    enum Kind {
        CONNECT,
        ACCEPT,
        REJECT,
        SEND,
        SOLICITED_SEND,
        WRITE,
        READ,
        /** The oldest operation succeeded. */
        DONE,
        /** The oldest operation failed, which ends the connection. */
        REFUSED,
        /** The connection ends for another cause. */
        BROKEN,
        /** The connection ends in order. */
        BYE
    }

    static Frame of(Kind kind, byte[] data) {
        return new Frame(kind, 0, 0, 0, data);
    }

    static Frame of(Kind kind, Failure cause) {
        // What is local here is remote to the peer.
        Status status = cause.status() == Status.LOCAL_ACCESS ? Status.REMOTE_ERROR : cause.status();
        return of(kind, status.name().getBytes(StandardCharsets.US_ASCII));
    }

    /** Takes only a known status from the peer, so that none of its text reaches a log. */
    Failure failure() {
        String name = new String(data, StandardCharsets.US_ASCII);
        Status status = Stream.of(Status.values())
                .filter(known -> known != Status.SUCCESS && known.name().equals(name))
                .findFirst()
                .orElse(Status.REMOTE_ERROR);
        return Failure.of(status, "The connection ended at the other end. Look there for the details.");
    }

    void write(DataOutputStream out) throws IOException {
        out.writeUTF(kind.name());
        out.writeInt(key);
        out.writeLong(address);
        out.writeInt(wanted);
        out.writeInt(data.length);
        out.write(data);
        out.flush();
    }

    static Frame read(DataInputStream in) throws IOException {
        try {
            var frame =
                    new Frame(Kind.valueOf(in.readUTF()), in.readInt(), in.readLong(), size(in), new byte[size(in)]);
            in.readFully(frame.data);
            return frame;
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("Unknown kind of frame");
        }
    }

    private static int size(DataInputStream in) throws IOException {
        int size = in.readInt();
        if (size < 0 || size > MAX_DATA) {
            throw new ProtocolException("A frame of " + size + " bytes");
        }
        return size;
    }
}
