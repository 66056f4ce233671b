package org.itapi;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The cause in an iWARP Terminate message (RFC 5040, section 4.8). Immutable.
 *
 * <p>Manual: {@code it_status(3)}.
 */
public final class Terminate {
    private final int layer;
    private final int type;
    private final int code;
    private final boolean sent;

    private Terminate(int layer, int type, int code, boolean sent) {
        this.layer = Arguments.between("A Terminate's layer", layer, 0, 15);
        this.type = Arguments.between("A Terminate's error type", type, 0, 15);
        this.code = Arguments.between("A Terminate's code", code, 0, 255);
        this.sent = sent;
    }

    /** Describes a Terminate that this side raised. */
    public static Terminate sent(int layer, int type, int code) {
        return new Terminate(layer, type, code, true);
    }

    /** Describes a Terminate that came from the peer. */
    public static Terminate received(int layer, int type, int code) {
        return new Terminate(layer, type, code, false);
    }

    /** Returns the layer: 0 for RDMAP, 1 for DDP, 2 for MPA. */
    public int layer() {
        return layer;
    }

    /** Returns the error type within the layer. */
    public int type() {
        return type;
    }

    /** Returns the error code within the type. */
    public int code() {
        return code;
    }

    /** Tells whether this side raised it, rather than the peer. */
    public boolean isSent() {
        return sent;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Terminate that
                && layer == that.layer
                && type == that.type
                && code == that.code
                && sent == that.sent;
    }

    @Override
    public int hashCode() {
        return Objects.hash(layer, type, code, sent);
    }

    @Override
    public String toString() {
        return "Terminate %d/%d/0x%02x %s".formatted(layer, type, code, sent ? "sent" : "received");
    }
}
