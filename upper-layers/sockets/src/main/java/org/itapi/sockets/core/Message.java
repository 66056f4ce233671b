package org.itapi.sockets.core;

/** The protocol's 32-bit messages: a type in the top three bits, and a value. */
final class Message {
    /** The value is how many bytes were written to the current buffer. Only this type costs a credit. */
    static final int DATA = 0;

    /** The value's low 16 bits count the data messages that may have been sent in all. A buffer may come with it. */
    static final int GRANT = 4 << 29;

    /** Concerns {@code riomap}, which this side does not offer. */
    static final int IOMAP = 6 << 29;

    static final int CONTROL = 7 << 29;

    /** The sender has closed, and neither sends nor reads any more. */
    static final int DISCONNECT = CONTROL;

    /** The sender sends no more data. */
    static final int SHUTDOWN = CONTROL | 2;

    /** Our addition: the sender gives up the rest of its current buffer. */
    static final int RELEASE = CONTROL | 0x100;

    /** Our addition to a grant: a buffer came with it. So the table is never read while an entry is being written. */
    static final int WITH_BUFFER = 1 << 28;

    private Message() {}

    static int type(int message) {
        return message & CONTROL;
    }
}
