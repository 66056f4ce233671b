package org.itapi.iwarp.rdmap;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Which bytes of one message have arrived. Segments may come in any order, and twice (RFC 5041, section 5.3), so a count
 * would let a hole pass the buffer's old contents off as the message. It allocates only for segments out of order.
 */
final class Coverage {
    static final int MOST_HOLES = 1024;

    private long whole;
    /** From the start to the end of each run of bytes that lies behind a hole. */
    private @Nullable TreeMap<Long, Long> runs;

    /** Notes a segment, or returns false if it makes one hole too many. */
    boolean add(long offset, long end) {
        if (offset <= whole && runs == null) {
            whole = Math.max(whole, end);
            return true;
        }
        return offset == end || merge(offset, end);
    }

    /** Returns how many bytes have arrived from the start, up to the first hole. */
    long whole() {
        return whole;
    }

    boolean isEmpty() {
        return whole == 0 && runs == null;
    }

    void clear() {
        whole = 0;
        runs = null;
    }

    private boolean merge(long offset, long end) {
        TreeMap<Long, Long> all = runs == null ? new TreeMap<>() : runs;
        long from = offset;
        long to = end;
        for (Map.Entry<Long, Long> run = all.floorEntry(to);
                run != null && run.getValue() >= from;
                run = all.floorEntry(to)) {
            from = Math.min(from, run.getKey());
            to = Math.max(to, run.getValue());
            all.remove(run.getKey());
        }
        if (from <= whole) {
            whole = Math.max(whole, to);
        } else {
            all.put(from, to);
        }
        runs = all.isEmpty() ? null : all;
        return all.size() <= MOST_HOLES;
    }
}
