package org.itapi.sockets.core;

import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import org.itapi.ItException;
import org.itapi.Status;

/** Gives failures the types and opening words that the JDK's sockets use, since programs look for those. */
final class Errors {
    static final System.Logger LOG = System.getLogger("org.itapi.sockets");

    private Errors() {}

    @SuppressWarnings("AnnotateFormatMethod") // That annotation is not among the dependencies.
    static ItException violation(String format, Object... arguments) {
        return new ItException(
                Status.PROTOCOL_ERROR,
                "The peer broke the rsockets protocol: " + String.format(format, arguments)
                        + ". Check that it is an RDMA socket.");
    }

    static SocketException closed() {
        return new SocketException("Socket closed");
    }

    static SocketException reset(ItException cause) {
        return new SocketException("Connection reset: " + cause.getMessage(), cause);
    }

    static SocketException badAddress(InternalError fault) {
        return new SocketException("Bad address: the buffer is mapped from a file that has been cut short.", fault);
    }

    /** Translates the failure of a connect or a listen. */
    static SocketException ofSetUp(ItException cause) {
        String why = cause.getMessage();
        SocketException translated = switch (cause.status()) {
            case ADDRESS_IN_USE -> new BindException("Address already in use: " + why);
            case ADDRESS_UNAVAILABLE -> new BindException("Cannot assign requested address: " + why);
            case PERMISSION_DENIED -> new BindException("Permission denied: " + why);
            case UNREACHABLE -> new NoRouteToHostException("No route to host: " + why);
            case TIMED_OUT -> new ConnectException("Connection timed out: " + why);
            case CLOSED, NO_RESOURCES, LIMIT_EXCEEDED, INVALID_ARGUMENT, UNSUPPORTED -> new SocketException(why);
            default -> new ConnectException("Connection refused: " + why);
        };
        translated.initCause(cause);
        return translated;
    }
}
