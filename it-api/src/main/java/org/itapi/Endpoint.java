package org.itapi;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.Set;

/**
 * One end of a reliable connection: IT-API's EP.
 *
 * <p>Every accepted operation completes exactly once, in posting order within the send queue and within the receive
 * queue; a successful unsignalled one does so silently. Its memory is borrowed until then. A Send or Write completion
 * promises only that the buffer is free: a remote error may come later, as the cause of a break.
 *
 * <p>{@code post} methods throw {@link Status#QUEUE_FULL} when the queue or its dispatcher has no room. {@code tryPost}
 * methods return false instead, and allocate nothing. A refused post changes nothing.
 *
 * <p>Manual: {@code it_ep_rc_create(3)}, {@code it_ep_connect(3)}, {@code it_post(3)}.
 */
public interface Endpoint extends Handle {
    /** Returns the zone that made this endpoint. */
    ProtectionZone zone();

    /** Returns the state. */
    EndpointState state();

    /** Returns the options. */
    EndpointOptions options();

    /** Replaces the options of an unconnected endpoint with nothing posted. Its dispatchers and shared queue stay. */
    void modify(EndpointOptions options);

    /** Returns the adapter's capabilities, less those that this endpoint's options or its peer's entry turn off. */
    Set<Capability> capabilities();

    /** Returns the addresses and negotiated values, from when the peer's answer is known until a reset. */
    Optional<ConnectionInfo> connection();

    /** Returns this endpoint's totals. */
    Statistics statistics();

    /** Starts to connect. Exactly one outcome follows on the connection dispatcher, by the deadline. */
    default void connect(InetSocketAddress address) {
        connect(address, ConnectOptions.defaults());
    }

    /** Starts to connect, with private data for the peer's {@link ConnectionRequest}. 56 bytes are portable. */
    default void connect(InetSocketAddress address, byte[] privateData) {
        connect(address, ConnectOptions.defaults().withPrivateData(privateData));
    }

    /** Starts to connect, with options. */
    void connect(InetSocketAddress address, ConnectOptions options);

    /** Finishes a three-way connect after {@link ConnectionEvent.Kind#ACCEPT_ARRIVED}. To refuse, disconnect. */
    void confirm();

    /**
     * Turns a connected socket into this endpoint, as the side that sends the MPA Request; the peer calls {@link
     * InterfaceAdapter#listen(SocketChannel, EventDispatcher, ListenOptions)}. No stream data may be in flight, and the
     * adapter owns the socket from here on. {@link ConnectionEvent.Kind#ACCEPT_ARRIVED} says that posting may begin,
     * and the first message out establishes the connection. Needs {@link Capability#SOCKET_CONVERSION}.
     */
    void convert(SocketChannel socket, ConnectOptions options);

    /**
     * Turns a connected socket into this endpoint in raw RDMAC mode, with no start-up frames, as the active side. It
     * sends a last streaming message of 1 byte or more, and is established by the peer's first FPDU. Needs {@link
     * Capability#SOCKET_CONVERSION}.
     */
    void convertRaw(SocketChannel socket, byte[] lastStreamingMessage);

    /**
     * Answers a peer's {@link #convertRaw}: call it after reading the last streaming message from the socket. This side
     * is established at once, and must send first. Needs {@link Capability#SOCKET_CONVERSION}.
     */
    void acceptRaw(SocketChannel socket);

    /**
     * Delivers the work posted so far, within the disconnect timeout, and then ends the connection. It does not wait:
     * the terminal event tells when. It gives up a connect that is pending, and does nothing on an ended endpoint.
     */
    void disconnect();

    /** Makes an ended endpoint unconnected again, for another connection. */
    void reset();

    /**
     * Limits how many receives of its shared queue this endpoint may hold, filled but not yet consumed from the
     * dispatcher. Passing {@code soft} raises one {@link AsyncEvent}, and disarms it. Passing {@code hard} breaks the
     * connection. 0 turns either off.
     */
    void setHighWatermarks(int soft, int hard);

    /** Posts a buffer for the peer's next message. The cookie comes back in the completion. */
    default void postReceive(LocalBuffer sink, long cookie) {
        postReceive(sink, cookie, PostFlags.NONE);
    }

    /** Posts a receive, with {@link PostFlags#QUIET} or {@link PostFlags#MORE}. */
    void postReceive(LocalBuffer sink, long cookie, PostFlags flags);

    /** Sends a message into the peer's next receive. It arrives after earlier Writes are in place. */
    default void postSend(LocalBuffer source, long cookie) {
        postSend(source, cookie, PostFlags.NONE);
    }

    /** Sends a message, with flags. */
    void postSend(LocalBuffer source, long cookie, PostFlags flags);

    /**
     * Sends a message that unlinks one of the peer's keys before its receive completes. The key must be that of a
     * narrow window on this connection. Needs {@link Capability#REMOTE_UNLINK}.
     */
    default void postSendAndUnlink(LocalBuffer source, RemoteBuffer unlink, long cookie) {
        postSendAndUnlink(source, unlink, cookie, PostFlags.NONE);
    }

    /** Sends and unlinks, with flags. */
    void postSendAndUnlink(LocalBuffer source, RemoteBuffer unlink, long cookie, PostFlags flags);

    /** Copies {@code source} to the start of {@code target}, which must be as long or longer. The peer is not told. */
    default void postWrite(LocalBuffer source, RemoteBuffer target, long cookie) {
        postWrite(source, target, cookie, PostFlags.NONE);
    }

    /** Writes, with flags. */
    void postWrite(LocalBuffer source, RemoteBuffer target, long cookie, PostFlags flags);

    /** Writes, and then completes one of the peer's receives with 32 bits. Needs {@link Capability#IMMEDIATE_DATA}. */
    default void postWriteWithImmediate(LocalBuffer source, RemoteBuffer target, int immediate, long cookie) {
        postWriteWithImmediate(source, target, immediate, cookie, PostFlags.NONE);
    }

    /** Writes with immediate data, with flags. */
    void postWriteWithImmediate(LocalBuffer source, RemoteBuffer target, int immediate, long cookie, PostFlags flags);

    /** Fills {@code sink} from the start of {@code source}, which must be as long or longer. It sees earlier Writes. */
    default void postRead(LocalBuffer sink, RemoteBuffer source, long cookie) {
        postRead(sink, source, cookie, PostFlags.NONE);
    }

    /** Reads, with flags. */
    void postRead(LocalBuffer sink, RemoteBuffer source, long cookie, PostFlags flags);

    /** Reads all of {@code source} into a window that is linked with {@link Access#REMOTE_WRITE}, at an offset in it. */
    default void postRead(RemoteMemoryRegion sink, long offset, RemoteBuffer source, long cookie) {
        postRead(sink, offset, source, cookie, PostFlags.NONE);
    }

    /** Reads into a window, with flags. */
    void postRead(RemoteMemoryRegion sink, long offset, RemoteBuffer source, long cookie, PostFlags flags);

    /**
     * Adds to the aligned 8 bytes at the start of {@code target}, and stores their old value in the 8 bytes of {@code
     * result}. Each side's value is in its own byte order. Needs {@link Capability#ATOMICS}.
     */
    default void postFetchAdd(LocalBuffer result, RemoteBuffer target, long addend, long cookie) {
        postFetchAdd(result, target, addend, cookie, PostFlags.NONE);
    }

    /** Adds atomically, with flags. */
    void postFetchAdd(LocalBuffer result, RemoteBuffer target, long addend, long cookie, PostFlags flags);

    /** Stores {@code desired} if the target holds {@code expected}; otherwise as {@link #postFetchAdd}. */
    default void postCompareSwap(LocalBuffer result, RemoteBuffer target, long expected, long desired, long cookie) {
        postCompareSwap(result, target, expected, desired, cookie, PostFlags.NONE);
    }

    /** Compares and swaps atomically, with flags. */
    void postCompareSwap(
            LocalBuffer result, RemoteBuffer target, long expected, long desired, long cookie, PostFlags flags);

    /**
     * Links a window to one slice of a region, under a new key. A Send posted next may carry the result. A narrow window
     * must be unlinked first; a wide one loses its old key.
     */
    default RemoteBuffer postLink(RemoteMemoryRegion window, LocalBuffer memory, long cookie, Access... access) {
        return postLink(window, memory, MemoryOptions.of(access), cookie, PostFlags.NONE);
    }

    /** Links a window, with options and flags. */
    RemoteBuffer postLink(
            RemoteMemoryRegion window, LocalBuffer memory, MemoryOptions options, long cookie, PostFlags flags);

    /**
     * Links a region from {@link ProtectionZone#createUnlinkedRegion()} to the caller's native memory, under a new
     * key. Later sends on this endpoint may use it at once; receives and other endpoints, once the link is complete.
     */
    default RemoteBuffer postLink(LocalMemoryRegion region, MemorySegment memory, long cookie, Access... access) {
        return postLink(region, memory, MemoryOptions.of(access), cookie, PostFlags.NONE);
    }

    /** Links a region, with options and flags. */
    RemoteBuffer postLink(
            LocalMemoryRegion region, MemorySegment memory, MemoryOptions options, long cookie, PostFlags flags);

    /** Revokes a window's key. After a successful completion no peer touches the memory through it. */
    default void postUnlink(RemoteMemoryRegion window, long cookie) {
        postUnlink(window, cookie, PostFlags.NONE);
    }

    /** Unlinks a window, with flags. */
    void postUnlink(RemoteMemoryRegion window, long cookie, PostFlags flags);

    /** Unlinks a linked region that no earlier operation still uses. */
    default void postUnlink(LocalMemoryRegion region, long cookie) {
        postUnlink(region, cookie, PostFlags.NONE);
    }

    /** Unlinks a linked region, with flags. Give {@link PostFlags#UNLINK_FENCE} if earlier operations still use it. */
    void postUnlink(LocalMemoryRegion region, long cookie, PostFlags flags);

    /**
     * Completes when this endpoint's earlier Writes to a range are visible or durable. Like the other placement
     * operations it needs its capability, its right on the key, and each side's {@link PeerTable} to allow it.
     */
    default void postFlush(RemoteBuffer range, FlushMode mode, long cookie) {
        postFlush(range, mode, cookie, PostFlags.NONE);
    }

    /** Flushes, with flags. */
    void postFlush(RemoteBuffer range, FlushMode mode, long cookie, PostFlags flags);

    /** Stores 8 aligned bytes indivisibly, in the peer's byte order, once earlier flushes and verifies have succeeded. */
    default void postAtomicWrite(RemoteBuffer target, long value, long cookie) {
        postAtomicWrite(target, value, cookie, PostFlags.NONE);
    }

    /** Stores 8 bytes indivisibly, with flags. */
    void postAtomicWrite(RemoteBuffer target, long value, long cookie, PostFlags flags);

    /** Fetches the peer's hash of a range into {@code hash}, which must be exactly as long as that region's hash. */
    default void postVerifyCompute(LocalBuffer hash, RemoteBuffer range, long cookie) {
        postVerifyCompute(hash, range, cookie, PostFlags.NONE);
    }

    /** Fetches a hash, with flags. */
    void postVerifyCompute(LocalBuffer hash, RemoteBuffer range, long cookie, PostFlags flags);

    /**
     * Has the peer compare its hash of a range with {@code hash}. A mismatch breaks the connection with {@link
     * Status#VERIFY_MISMATCH}, so nothing posted later takes effect.
     */
    default void postVerifyCheck(LocalBuffer hash, RemoteBuffer range, long cookie) {
        postVerifyCheck(hash, range, cookie, PostFlags.NONE);
    }

    /** Has a hash compared, with flags. */
    void postVerifyCheck(LocalBuffer hash, RemoteBuffer range, long cookie, PostFlags flags);

    /** Posts a receive, or returns false if there is no room. */
    boolean tryPostReceive(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags);

    /** Posts a Send, or returns false if there is no room. */
    boolean tryPostSend(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags);

    /** Posts a Write to an offset in {@code target}, or returns false if there is no room. */
    boolean tryPostWrite(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer target,
            long targetOffset,
            long cookie,
            PostFlags flags);

    /** Posts a Write with immediate data, or returns false if there is no room. */
    boolean tryPostWriteWithImmediate(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer target,
            long targetOffset,
            int immediate,
            long cookie,
            PostFlags flags);

    /** Posts a Read from an offset in {@code source}, or returns false if there is no room. */
    boolean tryPostRead(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer source,
            long sourceOffset,
            long cookie,
            PostFlags flags);

    /** Posts a fetch-and-add whose result goes to 8 bytes of a region, or returns false if there is no room. */
    boolean tryPostFetchAdd(
            LocalMemoryRegion region,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long addend,
            long cookie,
            PostFlags flags);

    /** Posts a compare-and-swap whose result goes to 8 bytes of a region, or returns false if there is no room. */
    boolean tryPostCompareSwap(
            LocalMemoryRegion region,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long expected,
            long desired,
            long cookie,
            PostFlags flags);

    /** Posts a receive into a buffer, which may be a gather list, or returns false if there is no room. */
    default boolean tryPostReceive(LocalBuffer sink, long cookie, PostFlags flags) {
        throw Unsupported.call(this, "tryPostReceive");
    }

    /**
     * Posts {@code count} receives of {@code length} bytes, or returns false and posts none if there is no room for them
     * all. Each starts {@code stride} bytes after the one before, and has the next cookie.
     *
     * @throws ItException {@link Status#LIMIT_EXCEEDED} if so many could never fit the receive queue or its dispatcher
     */
    default boolean tryPostReceives(
            LocalMemoryRegion region, long offset, long length, long stride, int count, long firstCookie) {
        throw Unsupported.call(this, "tryPostReceives");
    }

    /** Posts a Send that unlinks one of the peer's keys, or returns false if there is no room. */
    default boolean tryPostSendAndUnlink(
            LocalMemoryRegion region, long offset, long length, int key, long cookie, PostFlags flags) {
        throw Unsupported.call(this, "tryPostSendAndUnlink");
    }

    /** Makes an empty list, for posting many operations at once, or a gather list without allocating. */
    default SendList createSendList() {
        throw Unsupported.call(this, "createSendList");
    }
}
