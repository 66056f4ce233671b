package org.itapi.roce.rc;

import org.itapi.Access;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.ReceiveQueue;
import org.itapi.kit.Responder;
import org.itapi.kit.Slices;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** Places the packets of the peer's Sends and Writes, which come in order, and checks that each fits its message. */
final class Placer {
    private final ReceiveQueue receives;
    private final Responder memory;
    private final int mtu;

    /** The kind of the message that is part way in. */
    private Opcode.@Nullable Kind arriving;

    private long placed;
    private int key;
    private long address;
    private long writeLength;

    Placer(ReceiveQueue receives, Responder memory, int mtu) {
        this.receives = receives;
        this.memory = memory;
        this.mtu = mtu;
    }

    /** Throws unless a request of this opcode may come now. */
    void requireTurn(Opcode opcode) {
        if (opcode.first ? arriving != null : arriving != opcode.kind) {
            throw violation("a %s %s"
                    .formatted(opcode, arriving == null ? "with no first packet" : "in the middle of a " + arriving));
        }
    }

    /** Places a packet, or returns false having done nothing, because it needs a receive and none is posted. */
    boolean place(Packet packet) {
        Opcode opcode = packet.opcode();
        int count = packet.payloadLength();
        if (opcode.last ? count > mtu : count != mtu) {
            throw violation("a %s of %d bytes on a path whose MTU is %d".formatted(opcode, count, mtu));
        }
        placed = opcode.first ? 0 : placed;
        if (!(opcode.kind == Opcode.Kind.SEND ? send(packet) : write(packet))) {
            return false;
        }
        placed += count;
        arriving = opcode.last ? null : opcode.kind;
        return true;
    }

    /** Completes the receive that a placed packet has filled, if it has. */
    void complete(Packet packet) {
        Opcode opcode = packet.opcode();
        if (takesReceive(opcode)) {
            int flags = switch (opcode.extra) {
                case NONE -> 0;
                case IMMEDIATE -> WorkOwner.IMMEDIATE;
                case INVALIDATE -> WorkOwner.UNLINKED;
            };
            receives.complete(
                    placed, flags | (packet.isSolicited() ? WorkOwner.SOLICITED : 0), flags == 0 ? 0 : packet.extra());
        }
    }

    static boolean takesReceive(Opcode opcode) {
        return opcode.last && (opcode.kind == Opcode.Kind.SEND || opcode.extra == Opcode.Extra.IMMEDIATE);
    }

    private boolean send(Packet packet) {
        memory.allow(Operation.SEND);
        WorkRequest receive = receives.current();
        if (receive == null) {
            return false;
        }
        boolean unlink = packet.opcode().extra == Opcode.Extra.INVALIDATE;
        if (unlink) {
            memory.checkUnlink(packet.extra());
        }
        Slices.scatter(receive, placed, packet.memory(), packet.payloadOffset(), packet.payloadLength());
        if (unlink) {
            memory.unlink(packet.extra());
        }
        return true;
    }

    private boolean write(Packet packet) {
        Opcode opcode = packet.opcode();
        if (opcode.first) {
            key = packet.key();
            address = packet.address();
            writeLength = packet.rangeLength();
        }
        long end = placed + packet.payloadLength();
        if (opcode.last ? end != writeLength : end >= writeLength) {
            throw violation("a %s that ends at byte %d of a Write of %d".formatted(opcode, end, writeLength));
        }
        if (opcode == Opcode.WRITE_FIRST) {
            memory.check(Operation.WRITE, Access.REMOTE_WRITE, key, address, writeLength);
        }
        if (opcode.extra == Opcode.Extra.IMMEDIATE && receives.current() == null) {
            return false;
        }
        memory.write(key, address + placed, packet.memory(), packet.payloadOffset(), packet.payloadLength());
        return true;
    }

    static Fault violation(String what) {
        return new Fault(Status.PROTOCOL_ERROR, "The peer sent " + what + ". Check its RoCE stack and settings.");
    }
}
