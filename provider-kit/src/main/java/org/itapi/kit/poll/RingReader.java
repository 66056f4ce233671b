package org.itapi.kit.poll;

import org.itapi.runtime.ring.Immediate;
import org.itapi.runtime.ring.WorkRing;
import org.jspecify.annotations.Nullable;

/** A queue pair that handles runs of plain records on the runtime's rings itself, and leaves the rest to the kit. */
public interface RingReader {
    /** Hears which rings those are, before the connection starts. They are the pair's until it reports the end. */
    void ringsShared(WorkRing sends, WorkRing receives);

    /** Returns what can finish operations within their posts, or null. It is asked once sends may begin. */
    @Nullable
    Immediate immediate();
}
