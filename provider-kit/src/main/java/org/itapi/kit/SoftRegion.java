package org.itapi.kit;

import org.itapi.spi.Region;
import org.jspecify.annotations.Nullable;

/** A region as local operations see it. */
abstract class SoftRegion implements Region {
    /** Null while the region is unlinked, and once it is closed. */
    volatile @Nullable Grant grant;

    @Override
    public final int key() {
        Grant live = grant;
        return live == null ? 0 : live.key;
    }
}
