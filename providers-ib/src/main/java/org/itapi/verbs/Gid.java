package org.itapi.verbs;

import java.util.HexFormat;

/** An InfiniBand global identifier, as its two big-endian halves. */
record Gid(long high, long low) {
    static Gid at(long address) {
        return new Gid(Mem.network64(Mem.getLong(address)), Mem.network64(Mem.getLong(address + Long.BYTES)));
    }

    void put(long address) {
        Mem.putLong(address, Mem.network64(high));
        Mem.putLong(address + Long.BYTES, Mem.network64(low));
    }

    boolean isZero() {
        return high == 0 && low == 0;
    }

    /** Writes all eight groups, as sysfs does. */
    @Override
    public String toString() {
        String digits = HexFormat.of().toHexDigits(high) + HexFormat.of().toHexDigits(low);
        var text = new StringBuilder(digits.substring(0, 4));
        for (int at = 4; at < digits.length(); at += 4) {
            text.append(':').append(digits, at, at + 4);
        }
        return text.toString();
    }
}
