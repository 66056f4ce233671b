package org.itapi.roce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.DatagramPacket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import jdk.net.ExtendedSocketOptions;
import org.itapi.Endpoint;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.wire.Datagrams;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Icrc;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Partition;
import org.itapi.roce.wire.Psn;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.itapi.testing.Victim;

/** The far end of one connection, scripted packet by packet, on a loopback address of its own. To the adapter it is another RoCE stack. */
final class BarePeer implements AutoCloseable {
    static final int MTU = 256;
    static final int QUEUE_PAIR = 0x77;
    static final long GUID = 0x5054_00ff_fe12_3456L;

    final Packet in = new Packet();
    final Packet out = new Packet();
    final InetAddress address;
    int id = 1;
    int partition = Partition.DEFAULT;
    Message.PathRecord alternate;
    /** The adapter's end, once it is known. */
    InetAddress far;

    int farId;
    Message.End farEnd;
    long transaction;
    /** The next sequence number to send. */
    int psn;

    private final DatagramChannel socket = DatagramChannel.open(StandardProtocolFamily.INET);

    BarePeer() throws IOException {
        address = freeAddress();
        socket.setOption(ExtendedSocketOptions.IP_DONTFRAGMENT, true)
                .bind(new InetSocketAddress(address, Packet.UDP_PORT));
        socket.socket().setSoTimeout((int) Node.WAIT.toMillis());
    }

    /** Draws one of four million, so that tests in other processes do not meet. */
    static InetAddress freeAddress() {
        var random = ThreadLocalRandom.current();
        return Gid.ofIpv4(127 << 24 | random.nextInt(64, 128) << 16 | random.nextInt(256) << 8 | random.nextInt(1, 255))
                .toAddress();
    }

    Message.End end() {
        return new Message.End(GUID, QUEUE_PAIR, Psn.MASK, 4, 4, false);
    }

    /** Aims at a listener, and returns a new request for it. */
    Message.Request request(InetSocketAddress listener, int mtu) {
        far = Loopback.hasStandIns(listener.getAddress())
                ? Loopback.standIn(IpHeader.CONNECTIONS, listener.getPort())
                : listener.getAddress();
        transaction = ++id;
        return new Message.Request(
                id,
                IpHeader.CONNECTIONS + listener.getPort(),
                end(),
                true,
                0,
                partition,
                mtu,
                7,
                new Message.PathRecord(Gid.of(address), Gid.of(far), 0, 0, 18),
                alternate,
                new IpHeader(Gid.of(address), 1234, Gid.of(far)).before(new byte[0]));
    }

    /** Connects to an endpoint of a node that listens. */
    void connect(Node server, InetSocketAddress listener, Endpoint endpoint) throws IOException {
        send(request(listener, MTU));
        server.requests.take(Node.WAIT).accept(endpoint);
        takeReply();
        send(new Message.Ready(id, farId));
    }

    void takeReply() throws IOException {
        Message.Reply reply;
        do {
            reply = await(Message.Reply.class);
        } while (reply.receiver() != id);
        meet(reply.sender(), reply.end());
    }

    /** Waits for a request that is no repeat of the last. */
    Message.Request takeRequest() throws IOException {
        while (true) {
            Message.Request request = await(Message.Request.class);
            long its = Mad.parse(in).transaction();
            if (its != transaction) {
                transaction = its;
                far = request.primary().active().toAddress();
                meet(request.sender(), request.end());
                return request;
            }
        }
    }

    private void meet(int itsId, Message.End end) {
        farId = itsId;
        farEnd = end;
        psn = end.psn();
    }

    Packet start(Opcode opcode, int sequence) {
        return out.start(opcode, partition, farEnd.queuePair(), sequence, true);
    }

    void send(Message message) throws IOException {
        send(new Mad(transaction, message).writeTo(out));
    }

    void send(Packet packet) throws IOException {
        send(seal(packet));
    }

    byte[] seal(Packet packet) {
        Icrc.seal(packet, Gid.of(address), Packet.UDP_PORT, Gid.of(far));
        return Datagrams.of(packet);
    }

    void send(byte[] datagram) throws IOException {
        socket.send(ByteBuffer.wrap(datagram), new InetSocketAddress(far, Packet.UDP_PORT));
    }

    /** Skips packets until one fits. Each must have the ICRC for identification 0. */
    Packet await(Predicate<Packet> wanted) throws IOException {
        var datagram = new DatagramPacket(new byte[8192], 8192);
        for (var deadline = new Deadline("a packet"); ; deadline.check()) {
            socket.socket().receive(datagram);
            assertTrue(Datagrams.read(Arrays.copyOf(datagram.getData(), datagram.getLength()), in));
            assertEquals(0, Icrc.check(in, Gid.of(datagram.getAddress()), datagram.getPort(), Gid.of(address)));
            Victim.assertNoSecret(MemorySegment.ofArray(in.payload()));
            if (wanted.test(in)) {
                return in;
            }
        }
    }

    Packet await(Opcode opcode) throws IOException {
        return await(packet -> packet.opcode() == opcode);
    }

    <T extends Message> T await(Class<T> type) throws IOException {
        await(packet ->
                Mad.parse(packet) != null && type.isInstance(Mad.parse(packet).message()));
        return type.cast(Mad.parse(in).message());
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
