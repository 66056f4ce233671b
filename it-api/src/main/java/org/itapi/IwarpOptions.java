package org.itapi;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.itapi.runtime.settings.Settings;
import org.jspecify.annotations.Nullable;

/**
 * How an iWARP connection is set up and framed. Immutable. Needs {@link Capability#IWARP_OPTIONS}.
 *
 * <p>Manual: {@code it_iwarp_options(3)}.
 */
public final class IwarpOptions {
    /** The start-up protocol. Open to new constants. */
    public enum Revision {
        /** Revision 0: the older RDMAC iWARP, always with markers and CRC. */
        RDMAC,
        /** Revision 1: RFC 5044. */
        IETF,
        /** Revision 2: RFC 6581, which negotiates read depths and a ready-to-receive message. */
        ENHANCED
    }

    /** The empty message by which an initiator lets the responder send (RFC 6581). Open to new constants. */
    public enum ReadyToReceive {
        /** An empty Send. */
        SEND,
        /** An empty Write. */
        WRITE,
        /** An empty Read. */
        READ
    }

    private static final IwarpOptions DEFAULTS = new IwarpOptions(new Values());

    private static final class Values extends Fields<Values> {
        @Nullable
        Revision revision;

        boolean permissive = true;

        @Nullable
        Boolean crc;

        @Nullable
        Boolean markers;

        boolean extensions = true;
        Set<ReadyToReceive> readyToReceive = Arguments.setOf(ReadyToReceive.class, List.of(ReadyToReceive.values()));

        @Nullable
        Integer segmentSize;

        @Nullable
        Integer sendBufferSize;

        @Nullable
        Integer receiveBufferSize;

        @Nullable
        Boolean noDelay;

        @Nullable
        Duration firstMessageDelay;

        boolean rulesOutRdmac() {
            return Boolean.FALSE.equals(crc) || Boolean.FALSE.equals(markers);
        }
    }

    private final Values values;

    private IwarpOptions(Values values) {
        if (values.revision == Revision.RDMAC && values.rulesOutRdmac()) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "An RDMAC stream always has CRC and markers. Leave them on, or choose another revision.");
        }
        this.values = values;
    }

    /** Returns the defaults: revision 2 with any ready-to-receive message, CRC, no markers, and RFC 7306. */
    public static IwarpOptions defaults() {
        return DEFAULTS;
    }

    /** Sets the revision that a connect offers, and the highest that a listener answers. */
    public IwarpOptions withRevision(Revision revision) {
        return new IwarpOptions(values.with(v -> v.revision = Objects.requireNonNull(revision)));
    }

    /** Returns the revision that a connect offers, and the highest that a listener answers. */
    public Revision revision() {
        if (values.revision != null) {
            return values.revision;
        }
        return switch (Settings.IWARP_REVISION.get()) {
            case 0 -> values.rulesOutRdmac() ? Revision.IETF : Revision.RDMAC;
            case 1 -> Revision.IETF;
            default -> Revision.ENHANCED;
        };
    }

    /** Sets whether an IETF side drops to RDMAC for a peer that has only that (RFC 5044, appendix C). On by default. */
    public IwarpOptions withPermissive(boolean permissive) {
        return new IwarpOptions(values.with(v -> v.permissive = permissive));
    }

    /** Tells whether an IETF side drops to RDMAC for a peer that has only that. */
    public boolean permissive() {
        return values.permissive;
    }

    /** Sets whether this side asks for CRC. It is used in both directions if either side asks. */
    public IwarpOptions withCrc(boolean crc) {
        return new IwarpOptions(values.with(v -> v.crc = crc));
    }

    /** Tells whether this side asks for CRC. */
    public boolean crc() {
        return values.crc != null ? values.crc : revision() == Revision.RDMAC || Settings.IWARP_CRC.get();
    }

    /** Tells whether this side asks for CRC on a TLS connection, which has a stronger check. By default it does not. */
    public boolean crcOverTls() {
        return crc()
                && (values.crc != null
                        || revision() == Revision.RDMAC
                        || Settings.IWARP_CRC.given().isPresent());
    }

    /** Sets whether this side asks for markers in what it receives. It sends them whenever the peer asks. */
    public IwarpOptions withMarkers(boolean markers) {
        return new IwarpOptions(values.with(v -> v.markers = markers));
    }

    /** Tells whether this side asks for markers in what it receives. */
    public boolean markers() {
        return values.markers != null ? values.markers : revision() == Revision.RDMAC || Settings.IWARP_MARKERS.get();
    }

    /** Sets whether RFC 7306 atomics and immediate data are used. Turn them off for a peer that lacks them. */
    public IwarpOptions withExtensions(boolean extensions) {
        return new IwarpOptions(values.with(v -> v.extensions = extensions));
    }

    /** Tells whether RFC 7306 atomics and immediate data are used. */
    public boolean extensions() {
        return values.extensions;
    }

    /** Sets the ready-to-receive messages that are offered or accepted. With none, the initiator must send first. */
    public IwarpOptions withReadyToReceive(ReadyToReceive... kinds) {
        return new IwarpOptions(
                values.with(v -> v.readyToReceive = Arguments.setOf(ReadyToReceive.class, List.of(kinds))));
    }

    /** Returns the ready-to-receive messages that are offered or accepted. */
    public Set<ReadyToReceive> readyToReceive() {
        return values.readyToReceive;
    }

    /** Sets the TCP segment size (EMSS) that each FPDU must fit. 0, the default, takes it from the interface's MTU. */
    public IwarpOptions withSegmentSize(int bytes) {
        return new IwarpOptions(
                values.with(v -> v.segmentSize = Arguments.between("The segment size", bytes, 0, 65535)));
    }

    /** Returns the TCP segment size that each FPDU must fit, or 0 if the interface's MTU decides. */
    public int segmentSize() {
        return Objects.requireNonNullElseGet(values.segmentSize, Settings.IWARP_SEGMENT_SIZE::get);
    }

    /** Sets {@code SO_SNDBUF}. 0, the default, leaves it to the system. */
    public IwarpOptions withSendBufferSize(int bytes) {
        return new IwarpOptions(
                values.with(v -> v.sendBufferSize = Arguments.atLeast("The send buffer size", bytes, 0)));
    }

    /** Returns {@code SO_SNDBUF}, or 0. */
    public int sendBufferSize() {
        return Objects.requireNonNullElseGet(values.sendBufferSize, Settings.IWARP_SEND_BUFFER::get);
    }

    /** Sets {@code SO_RCVBUF}. 0, the default, leaves it to the system. */
    public IwarpOptions withReceiveBufferSize(int bytes) {
        return new IwarpOptions(
                values.with(v -> v.receiveBufferSize = Arguments.atLeast("The receive buffer size", bytes, 0)));
    }

    /** Returns {@code SO_RCVBUF}, or 0. */
    public int receiveBufferSize() {
        return Objects.requireNonNullElseGet(values.receiveBufferSize, Settings.IWARP_RECEIVE_BUFFER::get);
    }

    /** Sets {@code TCP_NODELAY}. On by default. */
    public IwarpOptions withNoDelay(boolean noDelay) {
        return new IwarpOptions(values.with(v -> v.noDelay = noDelay));
    }

    /** Returns {@code TCP_NODELAY}. */
    public boolean noDelay() {
        return Objects.requireNonNullElseGet(values.noDelay, Settings.IWARP_NO_DELAY::get);
    }

    /** Delays the initiator's first FPDU, for responders that miss one that follows their Reply at once. */
    public IwarpOptions withFirstMessageDelay(Duration delay) {
        return new IwarpOptions(values.with(v -> v.firstMessageDelay = Arguments.notNegative("The delay", delay)));
    }

    /** Returns the delay before the initiator's first FPDU. */
    public Duration firstMessageDelay() {
        return Objects.requireNonNullElseGet(values.firstMessageDelay, Settings.IWARP_FIRST_MESSAGE_DELAY::get);
    }

    @Override
    public String toString() {
        return values.with(v -> {
                    v.revision = revision();
                    v.crc = crc();
                    v.markers = markers();
                    v.segmentSize = segmentSize();
                    v.sendBufferSize = sendBufferSize();
                    v.receiveBufferSize = receiveBufferSize();
                    v.noDelay = noDelay();
                    v.firstMessageDelay = firstMessageDelay();
                })
                .describe(this);
    }
}
