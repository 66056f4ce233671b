package org.itapi.verbs;

import java.util.function.IntPredicate;
import org.itapi.ItException;

/** Finds out what a device can do by asking it to, where its attributes say nothing or too much. */
final class Trials implements AutoCloseable {
    private final Native c;
    private final Owned zone;
    private final Owned cq;

    Trials(Card card) {
        c = card.c;
        try (var undo = new Undo()) {
            zone = undo.add(card.createZone());
            cq = undo.add(c.own(
                    () -> c.call("make a completion queue", Call.IBV_CREATE_CQ, card.context.address(), 2, 0, 0, 0),
                    Call.IBV_DESTROY_CQ,
                    card.context));
            undo.keep();
        }
    }

    /** Returns the most inline data that a queue pair may have, up to what is wanted. */
    int inlineSize(int wanted) {
        return largest(0, wanted, size -> takes(Qp.Shape.smallest(size)));
    }

    /** Returns the most requests of this size that a queue holds. mlx5 counts its limit in blocks of 64 bytes. */
    int queueSize(int reported, int gather, int inline) {
        return largest(1, reported, size -> takes(new Qp.Shape(C.IBV_QPT_RC, size, size, gather, gather, inline)));
    }

    /** Tells whether there are windows of a type. bnxt_re's kernel driver reports some that its library lacks. */
    boolean hasWindows(int type) {
        Library.Result made = c.attempt(Call.IBV_ALLOC_MW, zone.address(), type);
        if (made.errno() == 0) {
            c.tidy(Call.IBV_DEALLOC_MW, made.value());
        }
        return isNoRefusal(made.errno());
    }

    private boolean takes(Qp.Shape shape) {
        try {
            new Qp(c, shape, zone, cq, cq, null).close();
            return true;
        } catch (ItException e) {
            return isNoRefusal(e.failure().vendorCode().orElse(0));
        }
    }

    /** A lack of memory says nothing about the device, and is reported to whoever meets it later. */
    private static boolean isNoRefusal(long errno) {
        return errno != C.EINVAL && errno != C.E2BIG && errno != C.EOPNOTSUPP && errno != C.ENOSYS;
    }

    private static int largest(int least, int most, IntPredicate works) {
        int low = least;
        int high = most;
        for (int tried = most; low < high; tried = (low + high + 1) >>> 1) {
            if (works.test(tried)) {
                low = tried;
            } else {
                high = tried - 1;
            }
        }
        return low;
    }

    @Override
    public void close() {
        cq.close();
        zone.close();
    }
}
