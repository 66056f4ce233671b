package org.itapi.roce.wire;

/** Partition keys: 15 bits name the partition, and the top bit makes a full member of it. */
public final class Partition {
    public static final int DEFAULT = 0xffff;

    private static final int FULL = 0x8000;
    private static final int NUMBER = 0x7fff;

    private Partition() {}

    /** Returns the key for a peer table's access key: its low 15 bits, of which 0 is no partition. */
    public static int of(int accessKey) {
        return (accessKey & NUMBER) == 0 ? DEFAULT : FULL | (accessKey & NUMBER);
    }

    public static int toAccessKey(int key) {
        return matches(key, DEFAULT) ? 0 : key & NUMBER;
    }

    public static boolean isValid(int key) {
        return (key & NUMBER) != 0;
    }

    /** Tells whether a packet's key is in the partition of a full member. */
    public static boolean matches(int key, int own) {
        return (key | FULL) == own;
    }

    public static int asFullMember(int key) {
        return key | FULL;
    }
}
