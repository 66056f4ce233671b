package org.itapi.runtime.work;

import java.util.concurrent.atomic.AtomicLong;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.jspecify.annotations.Nullable;

/**
 * Moves the shared receives that one endpoint has used into its own ring, which completes them in order, and keeps its
 * high watermarks. The endpoint's lock guards it.
 */
public final class SharedIntake {
    public final SharedReceivePool pool;

    private final WorkQueue receives;
    private final EndpointRules rules;
    private final AtomicLong consumed = new AtomicLong();
    private long filled;
    private int softWatermark;
    private int hardWatermark;
    private boolean softPassed;

    /** How many receives the endpoint held when it passed its hard watermark, or 0. */
    private long heldAtBreak;

    SharedIntake(SharedReceivePool pool, WorkQueue receives, EndpointRules rules) {
        this.pool = pool;
        this.receives = receives;
        this.rules = rules;
    }

    public void setWatermarks(int soft, int hard) {
        softWatermark = soft;
        hardWatermark = hard;
    }

    /** Returns a new last record of the ring, for a receive that a provider reports; null if it has done so before. */
    @Nullable
    WorkRecord append(long id, boolean success) {
        WorkRing ring = receives.ring;
        ring.makeRoom(1);
        WorkRecord record = ring.get(ring.posted);
        if (!pool.claim(id, record)) {
            return null;
        }
        ring.posted++;
        ring.offered = ring.posted;
        ring.sent = ring.posted;
        long held = ++filled - consumed.get();
        if (success && softWatermark > 0 && held > softWatermark) {
            softWatermark = 0;
            softPassed = true;
        }
        if (success && hardWatermark > 0 && held > hardWatermark && !ring.paused) {
            ring.paused = true;
            heldAtBreak = held;
        }
        return record;
    }

    /** Flushes a receive that is reported after its connection has ended, so that its buffer is not lost. */
    void flushLate(long id) {
        WorkRecord record = receives.scratch();
        if (pool.claim(id, record)) {
            filled++;
            record.fail(Status.FLUSHED, 0);
            receives.completeAlone(record);
        }
    }

    /** Acts on the watermarks that were passed, once the receives that passed them have completed. */
    void applyWatermarks() {
        if (softPassed) {
            softPassed = false;
            rules.softWatermarkPassed();
        }
        long held = heldAtBreak;
        heldAtBreak = 0;
        if (held > 0 && receives.ring.paused) {
            rules.hardWatermarkPassed(Failure.of(
                    Status.HIGH_WATERMARK,
                    "The endpoint held %d shared receives, above its hard watermark of %d. Consume completions sooner, or raise it."
                            .formatted(held, hardWatermark)));
        }
    }

    /** Needs no lock. */
    void consumed() {
        consumed.incrementAndGet();
        pool.consumed();
    }
}
