package org.itapi.iwarp.rdmap;

import org.itapi.iwarp.ddp.Segment;

/** Opcodes, queues, and the offsets of header fields from the start of a DDP segment. */
final class Rdmap {
    static final int WRITE = 0;
    static final int READ_REQUEST = 1;
    static final int READ_RESPONSE = 2;
    static final int SEND = 3;
    static final int SEND_INVALIDATE = 4;
    static final int SEND_SOLICITED = 5;
    static final int SEND_SOLICITED_INVALIDATE = 6;
    static final int TERMINATE = 7;
    static final int IMMEDIATE = 8;
    static final int IMMEDIATE_SOLICITED = 9;
    static final int ATOMIC_REQUEST = 10;
    static final int ATOMIC_RESPONSE = 11;
    static final int PLACEMENT_REQUEST = 12;
    static final int PLACEMENT_RESPONSE = 13;

    static final int SEND_QUEUE = 0;
    static final int REQUEST_QUEUE = 1;
    static final int TERMINATE_QUEUE = 2;
    static final int RESPONSE_QUEUE = 3;
    static final int NO_QUEUE = -1;

    static final int OPCODE_MASK = 0x0F;
    static final int VERSION_SHIFT = 6;
    static final int BODY = Segment.UNTAGGED_HEADER;

    static final int READ_SINK_STAG = BODY;
    static final int READ_SINK_OFFSET = BODY + 4;
    static final int READ_SIZE = BODY + 12;
    static final int READ_SOURCE_STAG = BODY + 16;
    static final int READ_SOURCE_OFFSET = BODY + 20;
    static final int READ_LENGTH = BODY + 28;

    // Atomic and placement requests start alike.
    static final int REQUEST_KIND = BODY;
    static final int REQUEST_ID = BODY + 4;
    static final int REQUEST_STAG = BODY + 8;
    static final int REQUEST_OFFSET = BODY + 12;

    static final int FETCH_ADD = 0;
    static final int COMPARE_SWAP = 2;
    static final int ATOMIC_DATA = BODY + 20;
    static final int ATOMIC_MASK = BODY + 28;
    static final int ATOMIC_COMPARE = BODY + 36;
    static final int ATOMIC_COMPARE_MASK = BODY + 44;
    static final int ATOMIC_LENGTH = BODY + 52;

    static final int FLUSH_VISIBLE = 1;
    static final int FLUSH_DURABLE = 2;
    static final int ATOMIC_WRITE = 3;
    static final int VERIFY_COMPUTE = 4;
    static final int VERIFY_CHECK = 5;
    static final int PLACEMENT_SIZE = BODY + 20;
    static final int PLACEMENT_DATA = BODY + 28;
    static final int MAX_HASH = 32;

    static final int RESPONSE_ID = BODY;
    static final int RESPONSE_DATA = BODY + 4;

    /** The longest request. */
    static final int MAX_REQUEST = PLACEMENT_DATA + MAX_HASH;

    /** The STag of the empty messages that no application posted. Some peers refuse 0. */
    static final int PRIVATE_STAG = 1;

    private Rdmap() {}

    /** Returns the untagged queue that an opcode travels on. */
    static int queueOf(int opcode) {
        return switch (opcode) {
            case SEND, SEND_INVALIDATE, SEND_SOLICITED, SEND_SOLICITED_INVALIDATE, IMMEDIATE, IMMEDIATE_SOLICITED ->
                SEND_QUEUE;
            case READ_REQUEST, ATOMIC_REQUEST, PLACEMENT_REQUEST -> REQUEST_QUEUE;
            case TERMINATE -> TERMINATE_QUEUE;
            case ATOMIC_RESPONSE, PLACEMENT_RESPONSE -> RESPONSE_QUEUE;
            default -> NO_QUEUE;
        };
    }

    /** Tells whether RFC 7306 defines an opcode. */
    static boolean isExtension(int opcode) {
        return opcode >= IMMEDIATE && opcode <= ATOMIC_RESPONSE;
    }

    static boolean invalidates(int opcode) {
        return opcode == SEND_INVALIDATE || opcode == SEND_SOLICITED_INVALIDATE;
    }

    static boolean solicits(int opcode) {
        return opcode == SEND_SOLICITED || opcode == SEND_SOLICITED_INVALIDATE || opcode == IMMEDIATE_SOLICITED;
    }
}
