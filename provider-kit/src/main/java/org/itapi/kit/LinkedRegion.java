package org.itapi.kit;

import org.itapi.spi.LinkableRegion;

/** A region that has memory while it is linked. */
final class LinkedRegion extends SoftRegion implements LinkableRegion {
    final WindowKey link;

    LinkedRegion(SoftZone zone) {
        link = new WindowKey(zone, false, this);
    }

    @Override
    public int newKey() {
        return link.newKey();
    }

    @Override
    public void close() {
        link.close();
    }
}
