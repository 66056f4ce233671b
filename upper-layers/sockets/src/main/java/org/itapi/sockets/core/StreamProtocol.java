package org.itapi.sockets.core;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.itapi.Access;
import org.itapi.CompletionFields;
import org.itapi.Endpoint;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.core.Blocks.Block;
import org.jspecify.annotations.Nullable;

/**
 * One connection's side of the rsockets protocol. Completions go in and posts come out; it has no thread or lock and never
 * waits. Whatever the peer gets wrong is thrown as a protocol error, after which only buffered bytes may be read.
 *
 * <p>Bytes go by Write into buffers that the receiver offers, and a {@link Message} follows each Write. A credit comes back
 * when its message has arrived, not when it has been read, so only the buffers hold a writer back.
 */
final class StreamProtocol {
    static final int CREDITS = 24;

    /** Enough for all that a peer can send besides data: two each of offers, grants, releases and goodbyes. */
    static final int CONTROL_RECEIVES = 8;

    static final int RECEIVES = CREDITS + CONTROL_RECEIVES;

    /** The room that a connection needs in its dispatcher. */
    static final int COMPLETIONS = RECEIVES + SendQueue.DEPTH;

    private static final int TABLE_BYTES = 64;
    private static final int WORD = Integer.BYTES;

    final SendQueue sends;
    private final Endpoint endpoint;
    private final Blocks blocks;
    private final boolean immediate;

    /** The send queue's scratch, a word for each receive, and the staging of short writes. The peer has no key to it. */
    private final Block own;

    /** The table and the small buffers. */
    private final Block exposed;

    private final Inbox inbox;
    private final RemoteBuffer firstBuffer;
    private @Nullable Handshake peer;
    private @Nullable Outbox outbox;
    private long nextEntryOffset = Handshake.ENTRY;

    private long receivesPosted;
    private long receivesTaken;
    private boolean receivesDue;

    /** Data messages that have arrived since the start, and since the last grant. */
    private int arrived;

    private int ungranted;

    private boolean shutdownDue;
    private boolean disconnectDue;
    private boolean outputShut;
    private boolean inputShut;
    private boolean peerShutDown;
    private boolean peerClosed;

    /** Whether nothing more can be posted: an operation has failed, or this side has said its last. */
    private boolean halted;

    StreamProtocol(Endpoint endpoint, Blocks blocks, boolean immediate, int receiveBuffer) {
        this.endpoint = endpoint;
        this.blocks = blocks;
        this.immediate = immediate;
        own = blocks.take(4 << 10);
        exposed = blocks.take(8 << 10, Access.REMOTE_WRITE);
        sends = new SendQueue(endpoint, own, immediate);
        inbox = new Inbox(blocks, exposed, TABLE_BYTES, receiveBuffer);
        firstBuffer = Objects.requireNonNull(inbox.nextOffer());
        postReceives();
    }

    /** Returns this side's private data. */
    byte[] greeting() {
        RemoteBuffer table = exposed.region().remoteBuffer().slice(0, Handshake.OFFERS * Handshake.ENTRY);
        return new Handshake(ByteOrder.nativeOrder(), true, CREDITS, table, firstBuffer).toBytes();
    }

    /** Begins the stream. No completion may be passed in before. */
    void start(Handshake greeting) {
        peer = greeting;
        outbox =
                new Outbox(sends, blocks, exposed.bytes(), new Staging(own, wordOffset(0) + RECEIVES * WORD), greeting);
    }

    /** Takes one completion. Follow a run of these with {@link #flush}. */
    void completed(CompletionFields completion) {
        boolean success = completion.isSuccess();
        halted |= !success;
        if (completion.operation() != Operation.RECEIVE) {
            sends.completed(completion.cookie(), success);
            return;
        }
        int at = wordOffset(receivesTaken++);
        if (!success) {
            return;
        }
        if (completion.hasImmediate()) {
            int message = completion.immediate();
            if (immediate && Message.type(message) == Message.DATA && message != completion.length()) {
                throw Errors.violation("it announced %d bytes and wrote %d", message, completion.length());
            }
            received(message);
        } else if (completion.length() == WORD) {
            int word = own.bytes().getInt(at);
            received(peer().order().equals(ByteOrder.nativeOrder()) ? word : Integer.reverseBytes(word));
        } else {
            throw Errors.violation("it sent a message of %d bytes, not %d", completion.length(), WORD);
        }
    }

    /** Posts what is due: receives, then credits and buffers, then a goodbye. */
    void flush() {
        if (halted || peerClosed) {
            return;
        }
        if (receivesDue) {
            postReceives();
        }
        while (!peerShutDown && !disconnectDue && sends.hasRoomForControl()) {
            RemoteBuffer buffer = inbox.nextOffer();
            if (buffer == null && ungranted < CREDITS / 2) {
                break;
            }
            grant(buffer);
        }
        if (shutdownDue && sends.hasRoomForControl()) {
            shutdownDue = false;
            sends.message(Message.SHUTDOWN);
        }
        if (disconnectDue && sends.hasRoomForControl()) {
            halted = true;
            sends.message(Message.DISCONNECT);
        }
    }

    int available() {
        return inbox.available();
    }

    /** Moves buffered bytes to a sink, and returns how many. Follow it with {@link #flush}. */
    int read(ByteBuffer sink) {
        return inbox.read(sink);
    }

    /** Tells whether no more bytes will come, because either side said so. */
    boolean isInputDone() {
        return peerShutDown || inputShut;
    }

    boolean canWrite() {
        return !halted && outbox().canWrite();
    }

    /** Sends some of the {@code remaining} bytes of the sources from {@code first} on, and returns how many. */
    int write(ByteBuffer[] sources, int first, long remaining) {
        return halted ? 0 : outbox().write(sources, first, remaining);
    }

    /** Drops what has come and what will. */
    void shutdownInput() {
        inputShut = true;
        inbox.read(null);
    }

    void shutdownOutput() {
        shutdownDue |= !outputShut;
        outputShut = true;
    }

    /** Says goodbye in both directions, with the next flush that finds room. */
    void close() {
        shutdownInput();
        outputShut = true;
        disconnectDue = true;
    }

    void halt() {
        halted = true;
    }

    boolean isHalted() {
        return halted;
    }

    boolean isOutputShut() {
        return outputShut;
    }

    boolean isPeerClosed() {
        return peerClosed;
    }

    /** Tells whether every posted operation's completion has been passed in. */
    boolean isDrained() {
        return receivesPosted == receivesTaken && sends.isEmpty();
    }

    void setReceiveBuffer(int bytes) {
        inbox.setLimit(bytes);
    }

    /** Tells whether the connection holds memory that it would not need if it were idle. */
    boolean holdsExtra() {
        return !halted && !peerClosed && !disconnectDue && (inbox.hasSpare() || outbox().holdsExtra());
    }

    /** Gives back that memory. */
    void trim() {
        if (holdsExtra()) {
            inbox.freeSpare();
            outbox().trim();
        }
    }

    private void received(int message) {
        int type = Message.type(message);
        // The receive of a data message can wait until its credit goes back.
        receivesDue |= type != Message.DATA;
        switch (type) {
            case Message.DATA -> data(message);
            case Message.GRANT -> outbox().granted(message);
            case Message.CONTROL -> control(message);
            case Message.IOMAP -> {}
            default -> throw Errors.violation("it sent a message of the reserved type %d", type >>> 29);
        }
    }

    private void data(int length) {
        if (peerShutDown) {
            throw Errors.violation("it sent data after the end of its stream");
        }
        if (ungranted == CREDITS) {
            throw Errors.violation("it sent more messages than its %d credits allow", CREDITS);
        }
        arrived++;
        ungranted++;
        inbox.filled(length);
        if (inputShut) {
            inbox.read(null);
        }
    }

    /** Like rdma-core, it passes over control messages that it does not know. */
    private void control(int message) {
        if (message == Message.RELEASE && peer().extended()) {
            inbox.released();
        }
        peerClosed |= message == Message.DISCONNECT;
        peerShutDown |= peerClosed || message == Message.SHUTDOWN;
    }

    private void grant(@Nullable RemoteBuffer buffer) {
        postReceives();
        ungranted = 0;
        int message = Message.GRANT | ((arrived + CREDITS) & 0xFFFF);
        if (buffer == null) {
            sends.message(message);
            return;
        }
        sends.offer(buffer, peer(), nextEntryOffset, message | (peer().extended() ? Message.WITH_BUFFER : 0));
        nextEntryOffset = (nextEntryOffset + Handshake.ENTRY) % peer().table().length();
    }

    private void postReceives() {
        receivesDue = false;
        for (long missing; (missing = receivesTaken + RECEIVES - receivesPosted) > 0; ) {
            int count = (int) Math.min(missing, RECEIVES - receivesPosted % RECEIVES);
            SendQueue.require(endpoint.tryPostReceives(own.region(), wordOffset(receivesPosted), WORD, WORD, count, 0));
            receivesPosted += count;
        }
    }

    private static int wordOffset(long receive) {
        return SendQueue.SCRATCH_BYTES + (int) (receive % RECEIVES) * WORD;
    }

    private Handshake peer() {
        return Objects.requireNonNull(peer);
    }

    private Outbox outbox() {
        return Objects.requireNonNull(outbox);
    }
}
