package org.itapi.storage;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.itapi.InterfaceAdapter;
import org.itapi.RemoteBuffer;

/** A host with an enabled controller and one I/O queue. */
@SuppressWarnings("ByteBufferBackingArray")
final class NvmeInitiator implements Initiator {
    record Completion(long result, int tag, int status) {}

    final Link admin;
    final int controller;
    private final Link io;

    NvmeInitiator(InterfaceAdapter adapter, InetSocketAddress target, int host, int keepAliveMillis) {
        admin = queue(adapter, target, 0);
        Completion connected = connect(admin, 0, 0xffff, TARGET, host);
        assertEquals(0, connected.status());
        controller = (int) connected.result();
        configure(admin, 0x46_0001);
        io = queue(adapter, target, 1);
        assertEquals(0, connect(io, 1, controller, TARGET, host).status());
        assertEquals(
                0,
                run(admin, capsule(9, 0, RemoteBuffer.EMPTY).putInt(40, 0xf).putInt(44, keepAliveMillis))
                        .status());
    }

    static ByteBuffer little(int length) {
        return ByteBuffer.allocate(length).order(LITTLE_ENDIAN);
    }

    static ByteBuffer request(int queue) {
        return little(32).putShort(2, (short) queue).putShort(4, (short) 128).putShort(6, (short) 127);
    }

    static Link queue(InterfaceAdapter adapter, InetSocketAddress target, int queue) {
        var link = new Link(adapter, target, request(queue).array());
        link.outcome.orThrow();
        return link;
    }

    static Completion connect(Link link, int queue, int controller, String subsystem, int host) {
        return run(link, connectCapsule(link, queue, controller, subsystem, host));
    }

    static ByteBuffer connectCapsule(Link link, int queue, int controller, String subsystem, int host) {
        link.put(
                0,
                little(1024)
                        .putShort(16, (short) controller)
                        .put(256, subsystem.getBytes(UTF_8))
                        .put(512, ("host" + host).getBytes(UTF_8))
                        .array());
        return capsule(0x7f, 0, link.buffer(0, 1024))
                .putInt(4, 1)
                .putShort(42, (short) queue)
                .putShort(44, (short) 127);
    }

    static void configure(Link admin, int value) {
        assertEquals(
                0,
                run(
                                admin,
                                capsule(0x7f, 0, RemoteBuffer.EMPTY)
                                        .putInt(4, 0)
                                        .putInt(44, 0x14)
                                        .putInt(48, value))
                        .status());
    }

    static ByteBuffer capsule(int opcode, int tag, RemoteBuffer buffer) {
        return little(64)
                .put(0, (byte) opcode)
                .put(1, (byte) 0x40)
                .putShort(2, (short) tag)
                .putInt(4, 1)
                .putLong(24, buffer.address())
                .putInt(32, (int) buffer.length())
                .putInt(35, buffer.key())
                .put(39, (byte) 0x40);
    }

    static Completion run(Link link, ByteBuffer capsule) {
        link.send(capsule.array());
        return completion(link);
    }

    static Completion completion(Link link) {
        ByteBuffer entry = link.receive().order(LITTLE_ENDIAN);
        return new Completion(entry.getLong(0), entry.getShort(12), entry.getShort(14) >> 1 & 0x7ff);
    }

    @Override
    public Link link() {
        return io;
    }

    @Override
    public byte[] command(int tag, Kind kind, long block, int blocks, RemoteBuffer buffer) {
        if (kind == Kind.DISCARD) {
            io.put(0, little(16).putInt(4, blocks).putLong(8, block).array());
            return capsule(9, tag, buffer).putInt(44, 4).array();
        }
        int opcode = switch (kind) {
            case FLUSH -> 0;
            case WRITE, WRITE_FUA -> 1;
            case READ -> 2;
            default -> 0x81;
        };
        return capsule(opcode, tag, buffer)
                .putLong(40, block)
                .putInt(48, ((blocks - 1) & 0xffff) | (kind == Kind.WRITE_FUA ? 1 << 30 : 0))
                .array();
    }

    @Override
    public Reply next() {
        Completion completion = completion(io);
        return new Reply(completion.tag(), completion.status());
    }

    @Override
    public void ping() {
        assertEquals(new Completion(0, 998, 0), run(admin, capsule(0x18, 998, RemoteBuffer.EMPTY)));
    }

    /** An abort crosses from the admin queue to the I/O queue, and nothing tells when it has. So this does not wait. */
    @Override
    public void abort(int tag) {
        admin.send(capsule(8, 997, RemoteBuffer.EMPTY).putInt(40, tag << 16 | 1).array());
    }

    @Override
    public void awaitAborted(int tag) {
        assertEquals(new Completion(0, 997, 0), completion(admin));
        assertEquals(new Reply(tag, 7), next());
    }

    @Override
    public void close() {
        io.close();
        admin.close();
    }
}
