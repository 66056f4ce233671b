package org.itapi.storage.engine;

/** What initiators can make a target hold. docs/storage.md states the same numbers. */
public final class Limits {
    /** Commands at once on a connection. */
    public static final int CREDITS = 128;

    /** Bytes in one command. */
    public static final int TRANSFER = 1 << 20;

    /** Connections that carry one initiator's I/O. */
    public static final int QUEUES = 8;

    /** Ranges in one discard. */
    public static final int EXTENTS = 256;

    static final int CONNECTIONS = 128;
    static final int BUFFER_BYTES = 8 << 20;
    static final int WORKERS = 64;
    static final int LOGIN_SECONDS = 30;
    static final int CLOSE_SECONDS = 10;

    private Limits() {}
}
