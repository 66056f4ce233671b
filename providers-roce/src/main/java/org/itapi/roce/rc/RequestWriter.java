package org.itapi.roce.rc;

import java.lang.foreign.ValueLayout;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.Slices;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.spi.WorkRequest;

/** Builds the request packet that has a given sequence number. */
final class RequestWriter {
    private final Wire wire;
    private final Terms terms;

    RequestWriter(Wire wire, Terms terms) {
        this.wire = wire;
        this.terms = terms;
    }

    Packet write(Flight flight, long psn) {
        WorkRequest request = flight.request;
        long done = (psn - flight.first) * terms.mtu();
        long address = request.remoteAddress() + flight.offset + done;
        return switch (request.operation()) {
            case SEND, WRITE -> data(flight, psn, done);
            case READ -> wire.begin(Opcode.READ, psn).withRange(address, request.key(), flight.length - done);
            case FETCH_ADD ->
                wire.begin(Opcode.FETCH_ADD, psn).withAtomic(address, request.key(), request.operand(), 0);
            case COMPARE_SWAP ->
                wire.begin(Opcode.COMPARE_SWAP, psn)
                        .withAtomic(address, request.key(), request.operand(), request.expected());
            case FLUSH ->
                wire.begin(Opcode.FLUSH, psn)
                        .withFlushBits(request.isDurable() ? Packet.FLUSH_DURABLE : Packet.FLUSH_VISIBLE)
                        .withRange(address, request.key(), flight.length);
            case ATOMIC_WRITE -> atomicWrite(request, psn);
            default -> verify(request, psn);
        };
    }

    private Packet data(Flight flight, long psn, long done) {
        WorkRequest request = flight.request;
        var place = Opcode.Place.of(psn == flight.first, psn + 1 == flight.end);
        boolean write = request.operation() == Operation.WRITE;
        Opcode opcode =
                write ? Opcode.write(place, request.hasImmediate()) : Opcode.send(place, request.unlinksRemoteKey());
        int count = (int) Math.min(terms.mtu(), flight.length - done);
        Packet packet = wire.begin(opcode, psn).withPayload(count);
        if (write && opcode.first) {
            packet.withRange(request.remoteAddress(), request.key(), flight.length);
        }
        if (opcode.extra != Opcode.Extra.NONE) {
            packet.withExtra(write ? request.immediate() : request.key());
        }
        if (opcode.last && request.flags().has(PostFlags.SOLICITED)) {
            packet.solicit();
        }
        Slices.gather(request, done, packet.memory(), packet.payloadOffset(), count);
        return packet;
    }

    /** The eight bytes are stored as they are sent, so they go in this host's order. */
    private Packet atomicWrite(WorkRequest request, long psn) {
        Packet packet = wire.begin(Opcode.ATOMIC_WRITE, psn)
                .withRange(request.remoteAddress(), request.key(), Long.BYTES)
                .withPayload(Long.BYTES);
        packet.memory().set(ValueLayout.JAVA_LONG_UNALIGNED, packet.payloadOffset(), request.operand());
        return packet;
    }

    private Packet verify(WorkRequest request, long psn) {
        if (!terms.itapiPeer()) {
            throw new Fault(
                            Status.UNSUPPORTED,
                            "Verify is the roce adapter's own extension, and this peer is another RoCE stack. Read the range and hash it here.")
                    .blame(request);
        }
        boolean check = request.operation() == Operation.VERIFY_CHECK;
        int hashLength = (int) request.length();
        Packet packet = wire.begin(check ? Opcode.VERIFY_CHECK : Opcode.VERIFY_COMPUTE, psn)
                .withVerify(request.remoteAddress(), request.key(), request.remoteLength(), hashLength);
        if (check) {
            Slices.gather(request, 0, packet.withPayload(hashLength).memory(), packet.payloadOffset(), hashLength);
        }
        return packet;
    }
}
