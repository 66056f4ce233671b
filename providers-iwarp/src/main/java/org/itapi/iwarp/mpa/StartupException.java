package org.itapi.iwarp.mpa;

import java.io.Serial;

/** The peer's start-up frame is malformed, or asks for what cannot be given. */
public final class StartupException extends Exception {
    @Serial
    private static final long serialVersionUID = 1;

    /** MPA's error code for a frame that is answered by closing TCP. */
    public static final int INVALID_FRAME = 0x04;
    /** MPA's error code for a responder that wants more Reads outstanding than the initiator can hold. */
    public static final int INSUFFICIENT_IRD = 0x06;
    /** MPA's error code for ends that share no kind of ready-to-receive message. */
    public static final int NO_MATCHING_READY_KIND = 0x07;

    private final int code;

    StartupException(String message) {
        this(INVALID_FRAME, message);
    }

    StartupException(int code, String message) {
        super(message);
        this.code = code;
    }

    /** Returns MPA's error code. */
    public int code() {
        return code;
    }
}
