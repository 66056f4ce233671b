package org.itapi;

import java.util.Optional;

/**
 * What a {@link Completion} and a {@link CompletionView} both tell about a finished operation.
 *
 * <p>Manual: {@code it_completion(3)}.
 */
public interface CompletionFields {
    /** Returns the kind of operation. */
    Operation operation();

    /** Returns the number that was given to the post. */
    long cookie();

    /** Returns the bytes moved: for a receive, those of the message or of the Write with immediate data. 0 on failure. */
    long length();

    /** Returns how the operation ended. */
    Status status();

    /** Tells whether the operation succeeded. */
    default boolean isSuccess() {
        return status() == Status.SUCCESS;
    }

    /**
     * Returns why the endpoint had failed when this operation did, as its terminal event tells. It is empty for a
     * success, and for work that an orderly disconnect or a close flushed. A later reset does not change it.
     */
    default Optional<Failure> cause() {
        return Optional.empty();
    }

    /** Returns the provider's own code for a failure, or 0. */
    long vendorCode();

    /** Returns the endpoint, also for a shared receive. Throws for a datagram. */
    Endpoint endpoint();

    /** Tells whether the operation was posted to a {@link DatagramEndpoint}. */
    boolean isDatagram();

    /** Returns the datagram endpoint. Throws for a connected one. */
    DatagramEndpoint datagramEndpoint();

    /** Returns who sent a received datagram. Throws for any other completion. */
    DatagramAddress source();

    /** Tells whether the peer posted the received message with {@link PostFlags#SOLICITED}. InfiniBand cannot tell. */
    boolean isSolicited();

    /** Tells whether a Write with immediate data took this receive, whose buffer is then untouched. */
    boolean hasImmediate();

    /** Returns the immediate data, or 0. */
    int immediate();

    /** Tells whether the received message unlinked a local key. */
    boolean hasUnlinkedKey();

    /** Returns the key that the received message unlinked, or 0. */
    int unlinkedKey();
}
