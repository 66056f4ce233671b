package org.itapi;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A set of flags for a post. Immutable; combining them allocates nothing, and equal sets are the same object.
 *
 * <p>Manual: {@code it_post(3)}, {@code itapi-ordering(7)}.
 */
public final class PostFlags {
    private static final List<String> NAMES =
            List.of("UNSIGNALLED", "QUIET", "SOLICITED", "READ_FENCE", "UNLINK_FENCE", "UNLINK_SINK", "MORE");
    private static final PostFlags[] SETS =
            IntStream.range(0, 1 << NAMES.size()).mapToObj(PostFlags::new).toArray(PostFlags[]::new);

    /** No flag. */
    public static final PostFlags NONE = SETS[0];

    /** No completion unless the operation fails. Its buffer is free once a later operation has completed. */
    public static final PostFlags UNSIGNALLED = SETS[1];

    /** A successful completion is queued, but wakes nobody. */
    public static final PostFlags QUIET = SETS[2];

    /** Wakes a peer that waits for solicited events only. For a Send, or a Write with immediate data. */
    public static final PostFlags SOLICITED = SETS[4];

    /** Holds the operation until earlier Reads and atomics are complete. */
    public static final PostFlags READ_FENCE = SETS[8];

    /** Holds an unlink until everything before it is complete, and everything after it until the unlink is. */
    public static final PostFlags UNLINK_FENCE = SETS[16];

    /** Unlinks the sink of a Read, a window or a linked region, before the Read completes. */
    public static final PostFlags UNLINK_SINK = SETS[32];

    /** More posts follow at once, so the provider may send them together. If none does, this one leaves a little later. */
    public static final PostFlags MORE = SETS[64];

    private final int bits;

    private PostFlags(int bits) {
        this.bits = bits;
    }

    /** Returns this set plus the flags of another. */
    public PostFlags with(PostFlags other) {
        return SETS[bits | other.bits];
    }

    /** Returns this set less the flags of another. */
    public PostFlags without(PostFlags other) {
        return SETS[bits & ~other.bits];
    }

    /** Tells whether this set has any flag of another. */
    public boolean has(PostFlags other) {
        return (bits & other.bits) != 0;
    }

    @Override
    public String toString() {
        return IntStream.range(0, NAMES.size())
                .filter(bit -> (bits >> bit & 1) != 0)
                .mapToObj(NAMES::get)
                .toList()
                .toString();
    }
}
