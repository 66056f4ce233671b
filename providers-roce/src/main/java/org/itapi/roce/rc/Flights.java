package org.itapi.roce.rc;

import org.itapi.Operation;
import org.itapi.kit.SendQueue;
import org.itapi.spi.LinkableRegion;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** Gives posted work its sequence numbers, and keeps it until it is acknowledged, so that any packet can be built again. */
final class Flights {
    /** A long Read is asked for in parts of at most this many packets, which paces it: nothing acknowledges a response. */
    static final int READ_PACKETS = 64;
    /** A flush's length has 32 bits. */
    private static final long FLUSH_BYTES = 1L << 31;

    private final SendQueue sends;
    private final Terms terms;
    private final Slots<Flight> flights = new Slots<>(Flight::new);
    private long end;
    /** How much of the next request has flights already. */
    private long covered;

    private int questions;
    // The ends of the last flights that read the peer's memory, and that use a linkable region here.
    private long readsEnd = Long.MIN_VALUE;
    private long linkedEnd = Long.MIN_VALUE;

    Flights(SendQueue sends, Terms terms) {
        this.sends = sends;
        this.terms = terms;
        end = terms.sendPsn();
        sends.setReadDepth(terms.outboundDepth());
    }

    int size() {
        return flights.size();
    }

    boolean isEmpty() {
        return flights.isEmpty();
    }

    Flight get(int index) {
        return flights.get(index);
    }

    /** Returns the request that a sequence number belongs to, if it is in flight. */
    @Nullable
    WorkRequest requestAt(long psn) {
        for (int i = 0; i < size(); i++) {
            if (get(i).first <= psn && psn < get(i).end) {
                return get(i).request;
            }
        }
        return null;
    }

    /** Adds a flight, or returns false if nothing is posted or its turn has not come. */
    boolean admit(int window) {
        WorkRequest request = mustKeepLinks() ? null : sends.next();
        if (request == null) {
            return false;
        }
        Operation operation = request.operation();
        boolean question = SendQueue.isAnswered(operation);
        if (question && (questions >= Math.max(1, terms.outboundDepth()) || wouldOvertakeRead(operation))) {
            return false;
        }
        long whole = question && operation != Operation.READ ? request.remoteLength() : request.length();
        long most = switch (operation) {
            case READ -> (long) Math.clamp(window / 2, 1, READ_PACKETS) * terms.mtu();
            case FLUSH -> FLUSH_BYTES;
            default -> Long.MAX_VALUE;
        };
        Flight flight = flights.add();
        flight.request = request;
        flight.question = question;
        flight.offset = covered;
        flight.length = Math.min(whole - covered, most);
        flight.finishesRequest = covered + flight.length == whole;
        flight.first = end;
        end += question && operation != Operation.READ ? 1 : terms.packets(flight.length);
        flight.end = end;
        questions += question ? 1 : 0;
        readsEnd = operation == Operation.READ ? end : readsEnd;
        for (int i = 0; i < request.sliceCount(); i++) {
            linkedEnd = request.region(i) instanceof LinkableRegion ? end : linkedEnd;
        }
        covered = flight.finishesRequest ? 0 : covered + flight.length;
        if (flight.finishesRequest) {
            sends.sent(true);
        }
        return true;
    }

    /** Lets go of the oldest flight, which is acknowledged in full. */
    void finishOldest() {
        Flight flight = flights.get(0);
        flights.removeFirst();
        questions -= flight.question ? 1 : 0;
        if (flight.finishesRequest) {
            sends.answered();
        }
    }

    /** A packet that is sent again reads its memory again, so a link or an unlink waits for flights from linkable regions. */
    private boolean mustKeepLinks() {
        if (!isInFlight(linkedEnd)) {
            return false;
        }
        WorkRequest request = sends.unsent();
        return request != null && (request.operation() == Operation.LINK || request.operation() == Operation.UNLINK);
    }

    /** A Read that is asked again looks at memory again, and must not see what a later atomic did. */
    private boolean wouldOvertakeRead(Operation operation) {
        return isInFlight(readsEnd)
                && (operation == Operation.FETCH_ADD
                        || operation == Operation.COMPARE_SWAP
                        || operation == Operation.ATOMIC_WRITE);
    }

    private boolean isInFlight(long flightEnd) {
        return !isEmpty() && get(0).first < flightEnd;
    }
}
