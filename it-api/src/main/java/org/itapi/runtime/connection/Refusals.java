package org.itapi.runtime.connection;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.itapi.Failure;
import org.itapi.Status;

/** The private data by which one runtime tells another why it turned a request away: a tag, a version and a code. */
final class Refusals {
    private static final byte[] TAG = "itapi-refusal\1".getBytes(StandardCharsets.US_ASCII);

    /** A refusal's code is its place here, so add only at the end. */
    private static final List<Failure> CAUSES = List.of(
            Failure.of(
                    Status.LISTENER_BUSY,
                    "The listener had no room for the request, did not answer in time, or closed. Try again later."),
            Failure.of(
                    Status.ADDRESS_DENIED,
                    "The listener's peer table denies this address. Ask for an entry that allows it."),
            Failure.of(
                    Status.USER_DENIED,
                    "The listener does not admit this user. Run as its user, or ask for an entry that allows this one."),
            Failure.of(
                    Status.ACCESS_KEY_MISMATCH,
                    "The listener expects another access key. Set the same one in both peer tables."),
            Failure.of(
                    Status.NOT_AUTHENTICATED,
                    "The listener's peer table requires TLS of this address. Connect with TLS options, to a listener that has them."),
            Failure.of(
                    Status.NAME_MISMATCH,
                    "The listener expects a name that this side's certificate lacks. Use the certificate that it expects."),
            Failure.of(
                    Status.NAME_DENIED,
                    "The listener's peer table does not admit this side's certificate. Ask for an entry for one of its names."));

    private Refusals() {}

    static byte[] encode(Status status) {
        byte[] data = Arrays.copyOf(TAG, TAG.length + 1);
        data[TAG.length] = (byte) CAUSES.stream().map(Failure::status).toList().indexOf(status);
        return data;
    }

    static Optional<Failure> decode(byte[] data) {
        if (data.length <= TAG.length || !Arrays.equals(data, 0, TAG.length, TAG, 0, TAG.length)) {
            return Optional.empty();
        }
        int code = Byte.toUnsignedInt(data[TAG.length]);
        return code < CAUSES.size() ? Optional.of(CAUSES.get(code)) : Optional.empty();
    }
}
