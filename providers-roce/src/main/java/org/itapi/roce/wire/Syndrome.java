package org.itapi.roce.wire;

/** The first byte of an acknowledge header: an ACK, receiver not ready with a delay, or a NAK with a cause. */
public final class Syndrome {
    /** An ACK that gives no credit count, so that the peer sends without waiting for one. */
    public static final int ACK = 0x1f;

    public static final int NOT_READY = 0x20;
    public static final int SEQUENCE = 0x60;
    public static final int INVALID_REQUEST = 0x61;
    public static final int ACCESS = 0x62;
    public static final int OPERATION = 0x63;

    private Syndrome() {}

    public static boolean isAck(int syndrome) {
        return (syndrome & 0x60) == 0;
    }

    public static boolean isNotReady(int syndrome) {
        return (syndrome & 0x60) == NOT_READY;
    }

    /** Returns how long a receiver that is not ready asks its sender to wait. */
    public static long delayNs(int syndrome) {
        int code = syndrome & 0x1f;
        return switch (code) {
            case 0 -> 655_360_000;
            case 1 -> 10_000;
            default -> (code % 2 == 0 ? 10_000L : 15_000L) << (code / 2);
        };
    }
}
