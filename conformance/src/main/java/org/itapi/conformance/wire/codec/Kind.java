package org.itapi.conformance.wire.codec;

import java.util.Arrays;

/** The RDMAP messages of RFC 5040, section 4.1, and RFC 7306, section 4.1. */
public enum Kind {
    WRITE("Write", 0, -1),
    READ_REQUEST("Read Request", 1, 1),
    READ_RESPONSE("Read Response", 2, -1),
    SEND("Send", 3, 0),
    SEND_INV("Send+Inv", 4, 0),
    SEND_SE("Send+SE", 5, 0),
    SEND_SE_INV("Send+SE+Inv", 6, 0),
    TERMINATE("Terminate", 7, 2),
    IMMEDIATE("Immediate", 8, 0),
    IMMEDIATE_SE("Immediate+SE", 9, 0),
    ATOMIC_REQUEST("Atomic Request", 10, 1),
    ATOMIC_RESPONSE("Atomic Response", 11, 3);

    private final String label;
    private final int opcode;
    private final int queue;

    Kind(String label, int opcode, int queue) {
        this.label = label;
        this.opcode = opcode;
        this.queue = queue;
    }

    /** Returns the kind that the catalogue calls by a name. */
    public static Kind named(String label) {
        return Arrays.stream(values())
                .filter(kind -> kind.label.equals(label))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("No message kind is called " + label));
    }

    public int opcode() {
        return opcode;
    }

    /** Returns the queue number of an untagged kind. */
    public int queue() {
        return queue;
    }

    public boolean isTagged() {
        return queue < 0;
    }

    public boolean invalidates() {
        return this == SEND_INV || this == SEND_SE_INV;
    }

    public boolean solicits() {
        return this == SEND_SE || this == SEND_SE_INV || this == IMMEDIATE_SE;
    }

    @Override
    public String toString() {
        return label;
    }
}
