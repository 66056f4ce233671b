package org.itapi.storage;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetSocketAddress;
import org.itapi.InterfaceAdapter;
import org.itapi.RemoteBuffer;
import org.itapi.storage.DiskTarget.Protocol;

/** What the three small initiators have in common. Each builds its messages from the specification's numbers. */
interface Initiator extends AutoCloseable {
    String TARGET = "iqn.2026-01.org.itapi:test";

    enum Kind {
        READ,
        WRITE,
        WRITE_FUA,
        FLUSH,
        DISCARD,
        UNKNOWN
    }

    /** The error is 0, a SCSI sense key and code, or an NVMe status. */
    record Reply(int tag, int error) {}

    /** Logs in. Those with the same {@code host} are one initiator. */
    static Initiator connect(Protocol protocol, InterfaceAdapter adapter, InetSocketAddress target, int host) {
        return switch (protocol) {
            case SRP -> new SrpInitiator(adapter, target, host, false);
            case ISER -> new IserInitiator(adapter, target).logIn(host);
            case NVME -> new NvmeInitiator(adapter, target, host, 0);
        };
    }

    Link link();

    /** Returns a command. A discard first puts its list of one range into the start of the link's memory. */
    byte[] command(int tag, Kind kind, long block, int blocks, RemoteBuffer buffer);

    Reply next();

    /** Asks for something that needs no disk, as a keep-alive does, and waits for the answer. */
    void ping();

    /** Asks for a command to be aborted, and returns once the target has begun that. */
    void abort(int tag);

    /** Waits for the end of the abort, and checks that the command gave no result. */
    void awaitAborted(int tag);

    default void submit(int tag, Kind kind, long block, int blocks, long offset) {
        long length = kind == Kind.FLUSH ? 0 : kind == Kind.DISCARD ? 512 : blocks * 512L;
        link().send(command(tag, kind, block, blocks, link().buffer(offset, length)));
    }

    /** Runs a command on the start of the link's memory, and returns its error. */
    default int run(Kind kind, long block, int blocks) {
        submit(999, kind, block, blocks, 0);
        Reply reply = next();
        assertEquals(999, reply.tag());
        return reply.error();
    }

    @Override
    default void close() {
        link().close();
    }
}
