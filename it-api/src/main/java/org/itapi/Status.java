package org.itapi;

/**
 * Why a call, an operation or a connection failed. Open to new constants.
 *
 * <p>Manual: {@code it_status(3)}.
 */
public enum Status {
    /** Nothing failed. */
    SUCCESS,
    /** An argument makes no sense. */
    INVALID_ARGUMENT,
    /** The handle is not in a state that allows the call. */
    INVALID_STATE,
    /** The handle, or one given as an argument, is closed. */
    CLOSED,
    /** A handle belongs to another zone or adapter. */
    WRONG_ZONE,
    /** A range given to a call is negative, overflows or runs past the end. */
    OUT_OF_RANGE,
    /** The memory is on the heap, confined to a thread, or read-only where it must be written. */
    UNSUITABLE_MEMORY,
    /** A size or a count is beyond a {@link Limit} or an option. */
    LIMIT_EXCEEDED,
    /** A work queue or its dispatcher has no room. */
    QUEUE_FULL,
    /** The adapter or endpoint lacks a {@link Capability}. */
    UNSUPPORTED,
    /** No such adapter exists, or it cannot work on this host. */
    ADAPTER_UNAVAILABLE,
    /** Something already listens on the address. */
    ADDRESS_IN_USE,
    /** The address is not on this adapter. */
    ADDRESS_UNAVAILABLE,
    /** The system is out of memory, descriptors or device resources. */
    NO_RESOURCES,
    /** The system denied access to a file, port or device. */
    PERMISSION_DENIED,
    /** A deadline passed. */
    TIMED_OUT,
    /** The waiting thread was interrupted. Its interrupt flag stays set. */
    INTERRUPTED,
    /** The connection ended before the operation finished. The terminal event has the cause. */
    FLUSHED,
    /** The operation's local memory was closed, unlinked or unreadable when it was needed. */
    LOCAL_ACCESS,
    /** A message was longer than the receive that took it. */
    MESSAGE_TOO_LONG,
    /** A remote key is unknown, revoked, or not valid on this connection. */
    INVALID_KEY,
    /** A remote access ran outside the range that its key grants. */
    BOUNDS_VIOLATION,
    /** A remote access lacked the right. Also a bad key or range, where the transport does not tell them apart. */
    ACCESS_VIOLATION,
    /** No receive was posted in time for a message. */
    RECEIVER_NOT_READY,
    /** A verify check found other data than the requester expected. */
    VERIFY_MISMATCH,
    /** A file could not be opened, mapped or forced to storage. */
    STORAGE_ERROR,
    /** An endpoint held more shared receives than its hard watermark allows. */
    HIGH_WATERMARK,
    /** The peer's application rejected the request. */
    REJECTED,
    /** The listener had no room for the request, or did not answer it in time. */
    LISTENER_BUSY,
    /** Nothing listens on the address. */
    NO_LISTENER,
    /** The address cannot be reached through this adapter. */
    UNREACHABLE,
    /** The peer died, reset the connection or stopped answering. */
    PEER_LOST,
    /** The peer stopped in the middle of an access to memory that is being unlinked or closed. */
    PEER_STALLED,
    /** One side broke the transport's protocol. */
    PROTOCOL_ERROR,
    /** The peer ended the connection because of a failure of its own. */
    REMOTE_ERROR,
    /** The local application gave up the connection attempt. */
    ABORTED,
    /** A peer table denies the address. */
    ADDRESS_DENIED,
    /** A peer table or a listener denies the user. */
    USER_DENIED,
    /** The two sides have different access keys. */
    ACCESS_KEY_MISMATCH,
    /** A peer table does not allow the operation. */
    OPERATION_NOT_ALLOWED,
    /** The device failed or was removed. */
    DEVICE_FAILED,
    /** The provider failed in another way; see the message and the vendor's code. */
    PROVIDER_ERROR,
    /** One side requires TLS, and the other did not use it. */
    NOT_AUTHENTICATED,
    /** A TLS client showed no certificate. */
    CERTIFICATE_MISSING,
    /** A certificate does not come from a trusted authority, or is not meant for this use. */
    CERTIFICATE_UNTRUSTED,
    /** A certificate has expired, or is not yet valid. */
    CERTIFICATE_EXPIRED,
    /** A certificate lacks the name that the other side expects. */
    NAME_MISMATCH,
    /** A peer table denies a name in the certificate, or has no entry that lets one in. */
    NAME_DENIED,
    /** The two sides of a TLS connection did not agree on the ALPN name. */
    ALPN_MISMATCH,
    /** A TLS record was changed, repeated, dropped or put out of order on its way. */
    BAD_RECORD
}
