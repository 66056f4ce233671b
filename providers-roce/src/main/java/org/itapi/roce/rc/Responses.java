package org.itapi.roce.rc;

import org.itapi.kit.Fault;
import org.itapi.kit.Responder;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Syndrome;
import org.jspecify.annotations.Nullable;

/**
 * The responses that this side owes, in order. A Read's are built from memory as they leave, and again if it is repeated.
 * Every other question is carried out once, and its result is kept for repeats.
 */
final class Responses {
    private static final byte[] NOTHING = {};
    private static final long LEAST_GAP_NS = 200_000;
    private static final long MOST_GAP_NS = 20_000_000;

    private static final class Response {
        Opcode question = Opcode.READ;
        long psn;
        long end;
        int messages;
        boolean repeat;
        // What is left of a Read.
        boolean started;
        int key;
        long address;
        long length;
        // The result of any other question.
        long oldValue;
        byte[] hash = NOTHING;
    }

    private final Responder memory;
    private final Wire wire;
    private final Terms terms;
    private final Slots<Response> owed = new Slots<>(Response::new);
    private final Slots<Response> results = new Slots<>(Response::new);

    /** The pause between the bursts of a Read that its requester did not split. It follows loss, as a window would. */
    private long gapNs = LEAST_GAP_NS;

    private long pausedUntilNs;
    private int burst;

    Responses(Responder memory, Wire wire, Terms terms) {
        this.memory = memory;
        this.wire = wire;
        this.terms = terms;
    }

    int size() {
        return owed.size();
    }

    /** Tells whether a new question is within the depth. If need be it drops repeats, whose first answers must have arrived. */
    boolean makeRoom() {
        while (owed.size() > terms.remembered() && owed.get(0).repeat) {
            owed.removeFirst();
        }
        return owed.size() <= terms.remembered();
    }

    /** Returns the sequence number of the next response to leave. */
    long nextPsn() {
        return owed.get(0).psn;
    }

    long deadlineNs() {
        return owed.isEmpty() ? ReliableConnection.NEVER : pausedUntilNs;
    }

    void addRead(Packet read, long psn, int messages, boolean repeat) {
        Response response = owe(Opcode.READ, psn, messages, repeat);
        response.end = psn + terms.packets(read.rangeLength());
        response.started = false;
        response.key = read.key();
        response.address = read.address();
        response.length = read.rangeLength();
    }

    void addResult(Opcode question, long psn, int messages, long oldValue, byte @Nullable [] hash) {
        if (results.size() >= Math.max(1, terms.remembered())) {
            results.removeFirst();
        }
        Response result = results.add();
        result.question = question;
        result.psn = psn;
        result.messages = messages;
        result.oldValue = oldValue;
        result.hash = hash == null ? NOTHING : hash;
        owe(result, false);
    }

    /** Owes a result again, if it is still known. */
    void repeatResult(Opcode question, long psn) {
        for (int i = 0; i < results.size(); i++) {
            if (results.get(i).psn == psn && results.get(i).question == question) {
                owe(results.get(i), true);
            }
        }
    }

    private void owe(Response result, boolean repeat) {
        Response response = owe(result.question, result.psn, result.messages, repeat);
        response.oldValue = result.oldValue;
        response.hash = result.hash;
    }

    private Response owe(Opcode question, long psn, int messages, boolean repeat) {
        if (repeat) {
            congested();
            // The requester has gone back, and will ask again for all that follows.
            while (!owed.isEmpty() && (owed.get(owed.size() - 1).end > psn || owed.size() > terms.remembered())) {
                owed.removeLast();
            }
        }
        Response response = owed.add();
        response.question = question;
        response.psn = psn;
        response.end = psn + 1;
        response.messages = messages;
        response.repeat = repeat;
        return response;
    }

    void congested() {
        gapNs = Math.min(2 * gapNs, MOST_GAP_NS);
    }

    /** Sends what pacing allows, and tells whether nothing is left. */
    boolean send(long nowNs) {
        while (!owed.isEmpty() && nowNs >= pausedUntilNs) {
            Response response = owed.get(0);
            Packet packet = response.question == Opcode.READ ? read(response) : result(response);
            if (!wire.send(packet)) {
                pausedUntilNs = nowNs + LEAST_GAP_NS;
            } else if (++response.psn == response.end || packet.opcode() == Opcode.ACKNOWLEDGE) {
                owed.removeFirst();
                burst = 0;
            } else {
                response.started = true;
                response.address += terms.mtu();
                response.length -= terms.mtu();
                if (++burst >= Flights.READ_PACKETS) {
                    burst = 0;
                    pausedUntilNs = nowNs + gapNs;
                    gapNs = Math.max(LEAST_GAP_NS, gapNs - gapNs / 8);
                }
            }
        }
        return owed.isEmpty();
    }

    private Packet read(Response response) {
        int count = (int) Math.min(response.length, terms.mtu());
        Opcode opcode = Opcode.response(Opcode.Place.of(!response.started, response.psn + 1 == response.end));
        Packet packet = wire.begin(opcode, response.psn).withPayload(count);
        try {
            // Checked for each packet, since the key may have gone meanwhile.
            memory.read(response.key, response.address, packet.memory(), packet.payloadOffset(), count);
        } catch (Fault fault) {
            if (!response.repeat) {
                throw fault;
            }
            // The network may have repeated a Read that is long complete. Only the requester knows, so it decides.
            return wire.begin(Opcode.ACKNOWLEDGE, response.psn).withSyndrome(Refusal.nakFor(fault), response.messages);
        }
        return opcode == Opcode.RESPONSE_MIDDLE ? packet : packet.withSyndrome(Syndrome.ACK, response.messages);
    }

    private Packet result(Response response) {
        Packet packet = response.question == Opcode.FETCH_ADD || response.question == Opcode.COMPARE_SWAP
                ? wire.begin(Opcode.ATOMIC_ACKNOWLEDGE, response.psn).withOldValue(response.oldValue)
                : wire.begin(Opcode.RESPONSE_ONLY, response.psn).withPayload(response.hash);
        return packet.withSyndrome(Syndrome.ACK, response.messages);
    }
}
