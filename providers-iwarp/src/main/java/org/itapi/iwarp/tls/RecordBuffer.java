package org.itapi.iwarp.tls;

import java.nio.ByteBuffer;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;

/**
 * The TLS records of one direction, between the socket and the engine. They are on the heap, where the JDK's AES-GCM works
 * in place. A big buffer is borrowed for each step, so an idle connection holds none. One thread at a time.
 */
final class RecordBuffer {
    static final int HEADER = 5;
    /** RFC 8446, section 5.2. */
    static final int MAX_RECORD = HEADER + (1 << 14) + 256;
    /** The room that the engine wants for a wrap, however little it makes. */
    static final int WRAP_ROOM = 17 << 10;

    static final int CAPACITY = 10 * WRAP_ROOM;

    static final int CHANGE_CIPHER_SPEC = 20;
    static final int ALERT = 21;
    static final int HANDSHAKE = 22;
    static final int APPLICATION_DATA = 23;

    private static final BlockingDeque<ByteBuffer> FREE = new LinkedBlockingDeque<>(16);

    private final ByteBuffer nothing = ByteBuffer.allocate(0);
    private ByteBuffer bytes = nothing;

    /** Returns the bytes, from position to limit. Consume them by moving the position. */
    ByteBuffer bytes() {
        return bytes;
    }

    boolean isEmpty() {
        return !bytes.hasRemaining();
    }

    /** Returns the room behind the bytes. Flip it after filling, and {@link #park} before the step ends. */
    ByteBuffer room() {
        if (bytes.capacity() == CAPACITY) {
            return bytes.compact();
        }
        ByteBuffer free = FREE.pollFirst();
        bytes = (free == null ? ByteBuffer.allocate(CAPACITY) : free.clear()).put(bytes);
        return bytes;
    }

    void append(byte[] more) {
        room().put(more).flip();
        park();
    }

    /** Gives the big buffer back, unless much remains in it. */
    void park() {
        ByteBuffer big = bytes;
        if (big.capacity() == CAPACITY && big.remaining() <= MAX_RECORD) {
            bytes = big.hasRemaining()
                    ? ByteBuffer.allocate(big.remaining()).put(big).flip()
                    : nothing;
            FREE.offerFirst(big);
        } else if (!big.hasRemaining()) {
            bytes = nothing;
        }
    }

    void clear() {
        bytes.position(bytes.limit());
        park();
    }

    boolean hasHeader() {
        return bytes.remaining() >= HEADER;
    }

    /** Returns the first record's type, which its first byte shows. */
    int type() {
        return bytes.get(bytes.position());
    }

    int version() {
        return bytes.getChar(bytes.position() + 1);
    }

    /** Returns the first record's length, with its header. */
    int length() {
        return HEADER + bytes.getChar(bytes.position() + 3);
    }

    boolean hasRecord() {
        return hasHeader() && bytes.remaining() >= length();
    }
}
