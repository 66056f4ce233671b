package org.itapi;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's queues, rights and timeouts. Immutable. Timeouts that are not set come from the peer's {@link
 * LatencyDomain}.
 *
 * <p>Manual: {@code it_ep_rc_create(3)}.
 */
public final class EndpointOptions {
    private static final class Values extends Fields<Values> {
        int sendDepth = 128;
        int receiveDepth = 128;
        int gather = 4;

        @Nullable
        Integer inboundReadDepth;

        @Nullable
        Integer outboundReadDepth;

        Set<Access> remoteAccess = Arguments.setOf(Access.class, List.of(Access.values()));

        @Nullable
        CompletionDispatcher receiveDispatcher;

        @Nullable
        SharedReceiveQueue sharedQueue;

        @Nullable
        Duration receiverTimeout;

        @Nullable
        Duration disconnectTimeout;

        @Nullable
        Duration peerTimeout;

        boolean halfClose;

        @Nullable
        IwarpOptions iwarp;

        @Nullable
        Integer serviceLevel;

        @Nullable
        Integer trafficClass;

        @Nullable
        Integer retryCount;
    }

    private static final EndpointOptions DEFAULTS = new EndpointOptions(new Values());

    private final Values values;

    private EndpointOptions(Values values) {
        this.values = values;
    }

    /** Returns the defaults. */
    public static EndpointOptions defaults() {
        return DEFAULTS;
    }

    /** Sets how many operations other than receives may be unfinished. The default is 128. */
    public EndpointOptions withSendDepth(int depth) {
        return with(v -> v.sendDepth = Arguments.atLeast("The send depth", depth, 1));
    }

    /** Returns how many operations other than receives may be unfinished. */
    public int sendDepth() {
        return values.sendDepth;
    }

    /** Sets how many receives may be posted. The default is 128. */
    public EndpointOptions withReceiveDepth(int depth) {
        return with(v -> v.receiveDepth = Arguments.atLeast("The receive depth", depth, 1));
    }

    /** Returns how many receives may be posted. */
    public int receiveDepth() {
        return values.receiveDepth;
    }

    /** Sets how many slices a buffer may have. The default, 4, is lowered to the adapter's limit if need be. */
    public EndpointOptions withGather(int slices) {
        return with(v -> v.gather = Arguments.atLeast("The gather limit", slices, 1));
    }

    /** Returns how many slices a buffer may have. */
    public int gather() {
        return values.gather;
    }

    /** Sets how many of the peer's Reads and atomics are served at once (IRD). The default is 16, or the limit if lower. */
    public EndpointOptions withInboundReadDepth(int depth) {
        return with(v -> v.inboundReadDepth = Arguments.atLeast("The inbound read depth", depth, 0));
    }

    /** Returns the inbound read depth, if set. */
    public OptionalInt inboundReadDepth() {
        return optional(values.inboundReadDepth);
    }

    /** Sets how many Reads and atomics are in flight (ORD); more wait their turn. The default is as for inbound. */
    public EndpointOptions withOutboundReadDepth(int depth) {
        return with(v -> v.outboundReadDepth = Arguments.atLeast("The outbound read depth", depth, 0));
    }

    /** Returns the outbound read depth, if set. */
    public OptionalInt outboundReadDepth() {
        return optional(values.outboundReadDepth);
    }

    /**
     * Sets the rights that the peer may use through this endpoint, whatever its keys grant. The default is all. An adapter
     * with {@link Capability#NO_ENDPOINT_RIGHTS} refuses fewer.
     */
    public EndpointOptions withRemoteAccess(Access... access) {
        return with(v -> v.remoteAccess = Arguments.setOf(Access.class, List.of(access)));
    }

    /** Returns the rights that the peer may use through this endpoint. */
    public Set<Access> remoteAccess() {
        return values.remoteAccess;
    }

    /** Sends the completions of receives to a dispatcher of their own. */
    public EndpointOptions withReceiveDispatcher(CompletionDispatcher dispatcher) {
        return with(v -> v.receiveDispatcher = dispatcher);
    }

    /** Returns the dispatcher for receives, if they have their own. */
    public Optional<CompletionDispatcher> receiveDispatcher() {
        return Optional.ofNullable(values.receiveDispatcher);
    }

    /** Takes receives from a shared queue, which reserves its depth once on each dispatcher that it completes to. */
    public EndpointOptions withSharedReceiveQueue(SharedReceiveQueue queue) {
        return with(v -> v.sharedQueue = queue);
    }

    /** Returns the shared receive queue, if there is one. */
    public Optional<SharedReceiveQueue> sharedReceiveQueue() {
        return Optional.ofNullable(values.sharedQueue);
    }

    /** Sets how long a message waits for this endpoint to post a receive; see {@link Capability#RECEIVER_WAIT}. */
    public EndpointOptions withReceiverTimeout(Duration timeout) {
        return with(v -> v.receiverTimeout = Arguments.notNegative("The receiver timeout", timeout));
    }

    /** Returns the receiver-not-ready timeout, if set. */
    public Optional<Duration> receiverTimeout() {
        return Optional.ofNullable(values.receiverTimeout);
    }

    /** Sets how long a disconnect may take before it breaks the connection. */
    public EndpointOptions withDisconnectTimeout(Duration timeout) {
        return with(v -> v.disconnectTimeout = Arguments.positive("The disconnect timeout", timeout));
    }

    /** Returns the disconnect timeout, if set. */
    public Optional<Duration> disconnectTimeout() {
        return Optional.ofNullable(values.disconnectTimeout);
    }

    /** Sets the time within which a vanished host, or a stopped {@code shm} peer, is noticed. Hardware and {@code shm} notice only when they send. */
    public EndpointOptions withPeerTimeout(Duration timeout) {
        return with(v -> v.peerTimeout = Arguments.positive("The peer timeout", timeout));
    }

    /** Returns the time within which a vanished host is noticed, if set. */
    public Optional<Duration> peerTimeout() {
        return Optional.ofNullable(values.peerTimeout);
    }

    /** Sets whether this side may go on sending after the peer disconnects. Needs {@link Capability#HALF_CLOSE}. */
    public EndpointOptions withHalfClose(boolean halfClose) {
        return with(v -> v.halfClose = halfClose);
    }

    /** Tells whether this side may go on sending after the peer disconnects. */
    public boolean halfClose() {
        return values.halfClose;
    }

    /** Sets the iWARP options, in place of the adapter's or the listener's. */
    public EndpointOptions withIwarp(IwarpOptions iwarp) {
        return with(v -> v.iwarp = iwarp);
    }

    /** Returns the iWARP options, if set. */
    public Optional<IwarpOptions> iwarp() {
        return Optional.ofNullable(values.iwarp);
    }

    /** Sets the InfiniBand service level, from 0 to 15. Needs {@link Capability#FABRIC_OPTIONS}. */
    public EndpointOptions withServiceLevel(int level) {
        return with(v -> v.serviceLevel = Arguments.between("The service level", level, 0, 15));
    }

    /** Returns the service level, if set. */
    public OptionalInt serviceLevel() {
        return optional(values.serviceLevel);
    }

    /** Sets the traffic class, from 0 to 255. Needs {@link Capability#FABRIC_OPTIONS}. */
    public EndpointOptions withTrafficClass(int trafficClass) {
        return with(v -> v.trafficClass = Arguments.between("The traffic class", trafficClass, 0, 255));
    }

    /** Returns the traffic class, if set. */
    public OptionalInt trafficClass() {
        return optional(values.trafficClass);
    }

    /** Sets how often an unacknowledged packet is sent again, from 0 to 7. Needs {@link Capability#FABRIC_OPTIONS}. */
    public EndpointOptions withRetryCount(int count) {
        return with(v -> v.retryCount = Arguments.between("The retry count", count, 0, 7));
    }

    /** Returns the retry count, if set. */
    public OptionalInt retryCount() {
        return optional(values.retryCount);
    }

    private EndpointOptions with(Consumer<Values> change) {
        return new EndpointOptions(values.with(change));
    }

    private static OptionalInt optional(@Nullable Integer value) {
        return value == null ? OptionalInt.empty() : OptionalInt.of(value);
    }

    @Override
    public String toString() {
        return values.describe(this);
    }
}
