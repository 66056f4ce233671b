package org.itapi.spi;

import org.itapi.Counter;
import org.itapi.EndpointOptions;
import org.itapi.Status;

/**
 * The runtime's side of a queue pair: its settings, and where its completions go. Report only while holding {@link
 * #lock()}. Reports allocate nothing, and those about finished requests are ignored.
 */
public interface WorkOwner {
    /** A flag for {@link #received}: the message was solicited. */
    int SOLICITED = 1;

    /** A flag for {@link #received}: a Write with immediate data took the receive, and {@code data} holds it. */
    int IMMEDIATE = 2;

    /** A flag for {@link #received}: the message unlinked the key in {@code data}. */
    int UNLINKED = 4;

    /** Returns the lock that guards the endpoint, above the SPI and below it. */
    EndpointLock lock();

    /** Returns the options, with the read depths filled in. The send queue must hold {@code sendDepth() + 1} requests. */
    EndpointOptions options();

    /** Returns the completion queue for the send queue. */
    CompletionQueue sendCompletions();

    /** Returns the completion queue for receives, which may be the same one. */
    CompletionQueue receiveCompletions();

    /** Reports that one request of the send queue succeeded. The runtime restores posting order. */
    void sendCompleted(long id);

    /** Reports that a request succeeded, and each earlier one too. So a device need signal only the last of a chain. */
    void sendsCompletedThrough(long id);

    /** Reports why a request of the send queue failed. A connection must then end; a datagram pair goes on. */
    void sendFailed(long id, Status status, long vendorCode);

    /** Reports a filled receive, in the order that messages arrived. */
    void received(long id, long length, int flags, int data);

    /** Reports why a receive failed. A shared receive that was taken but not filled is reported as FLUSHED. */
    void receiveFailed(long id, Status status, long vendorCode);

    /** Reports that a receive already reported to {@link #receiveCompletions()} was solicited, for devices that learn so late. */
    void solicitedArrived();

    /** Asks for the requests that a post turned down. They are offered before this returns. */
    void resume();

    /** Adds one to a counter. */
    void count(Counter counter);
}
